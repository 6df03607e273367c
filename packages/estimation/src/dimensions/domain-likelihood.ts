import type { Expectations } from '../e-step/expectations';

/**
 * Each examinee's likelihood on one domain, as a function of that domain's θ on a grid. The tilted distribution is the
 * likelihood times a normal cavity distribution, exp(shift·θ − precision·θ²/2).
 */
export interface DomainLikelihood {
  /** Of the last tilted distribution. The sum of its density over the nodes is `total`·exp(`logScale`). */
  readonly mean: number;
  readonly variance: number;
  readonly total: number;
  readonly logScale: number;
  /** Selects examinee i. Returns false if they answered none of the domain's items. */
  selectExaminee(i: number): boolean;
  computeTiltedMoments(precision: number, shift: number): void;
  /** Adds the last tilted distribution, times `weight`, to the items' expected statistics. */
  accumulate(weight: number): void;
  /** Writes the accumulated statistics. `expectations.items` are the domain's, with their omission categories. */
  writeExpectations(expectations: Expectations): void;
}
