// Observed and expected correlations of item scores, as in Chen, de la Torre and Zhang (2013). The expectation for a pair
// is over the posteriors of the examinees who answered both items. Sums are taken over a whole form, and the terms of
// each examinee's missing responses are subtracted, which costs far less than a sum for each examinee.
import type { Answers } from '@itemwise/estimation';
import { chiSquareSurvival, dot, mean } from '@itemwise/numerics';
import { INVALID } from '@itemwise/responses';
import type { DiagnosisFit } from '@itemwise/schemas';
import type { LatentValues } from '../latent/latent-values';
import type { DiagnosticTest } from '../models/diagnostic-test';
import type { SparsePosterior } from './sparse-posterior';

/** Only the first items are paired, which bounds the memory. */
const MAX_ITEMS = 500;
const MAX_LISTED_PAIRS = 500;
/** With fewer common examinees, a correlation is too noisy to include. */
const MIN_PAIR_SIZE = 10;
/** An item's moments are its weight, Σx, Σx², ΣE[x] and ΣE[x²], in that order. */
const MOMENT_COUNT = 5;

type PairStatistics = Pick<DiagnosisFit, 'srmsr' | 'madCor' | 'pairCount' | 'pairs'>;

export class ItemPairAccumulator {
  private readonly size: number;
  /** At `(j·size + k)·MOMENT_COUNT`: item j's moments among those who answered both j and k. */
  private readonly moments: Float64Array;
  /** At `j·size + k`, for j < k. */
  private readonly observedProducts: Float64Array;
  private readonly expectedProducts: Float64Array;
  /** `[component][item][class]`: E[x] and E[x²]. */
  private readonly means: number[][][];
  private readonly meanSquares: number[][][];
  private formIndex = -1;
  private form: Uint16Array = new Uint16Array();
  /** The current form's totals: posterior mass by state, and moments by position. */
  private readonly formMasses: Float64Array;
  private readonly formMoments: Float64Array;
  private readonly examineeMoments: Float64Array;
  private readonly stateMeans: Float64Array;

  constructor(
    private readonly test: DiagnosticTest,
    private readonly answers: Answers,
    components: LatentValues[],
  ) {
    const size = Math.min(test.items.length, MAX_ITEMS);
    const computeMoments = (power: number): number[][][] =>
      components.map(({ items }) =>
        items.map((rows, j) => {
          const values = test.items[j].scores.map((score) => score ** power);
          return rows.map((row) => dot(row, values));
        }),
      );
    this.size = size;
    this.moments = new Float64Array(size * size * MOMENT_COUNT);
    this.observedProducts = new Float64Array(size * size);
    this.expectedProducts = new Float64Array(size * size);
    this.means = computeMoments(1);
    this.meanSquares = computeMoments(2);
    this.formMasses = new Float64Array(components.length * test.space.count);
    this.formMoments = new Float64Array(size * MOMENT_COUNT);
    this.examineeMoments = new Float64Array(size * MOMENT_COUNT);
    this.stateMeans = new Float64Array(size);
  }

  /** Examinees must be ordered by form. */
  add(examinee: number, weight: number, { states, masses, length }: SparsePosterior): void {
    const { forms, examineeForms, offsets, cells } = this.answers;
    if (examineeForms[examinee] !== this.formIndex) {
      this.flushForm();
      this.formIndex = examineeForms[examinee];
      this.form = forms[this.formIndex].filter((j) => j < this.size);
    }
    const { form, size, examineeMoments, formMoments, moments, observedProducts } = this;
    const missingPositions: number[] = [];
    examineeMoments.fill(0);
    for (let n = 0; n < form.length; n++) {
      const cell = cells[offsets[examinee] + n];
      if (cell >= INVALID) {
        missingPositions.push(n);
        continue;
      }
      const score = this.test.items[form[n]].scores[cell];
      examineeMoments[n * MOMENT_COUNT] = weight;
      examineeMoments[n * MOMENT_COUNT + 1] = weight * score;
      examineeMoments[n * MOMENT_COUNT + 2] = weight * score * score;
      for (let e = n * MOMENT_COUNT; e < n * MOMENT_COUNT + 3; e++) formMoments[e] += examineeMoments[e];
      if (score === 0) continue;
      for (let m = 0; m < n; m++)
        observedProducts[form[m] * size + form[n]] += score * examineeMoments[m * MOMENT_COUNT + 1];
    }
    for (let e = 0; e < length; e++) this.formMasses[states[e]] += weight * masses[e];
    if (missingPositions.length === 0) return;

    const isAnswered = (n: number): boolean => cells[offsets[examinee] + n] < INVALID;
    for (let e = 0; e < length; e++) {
      const mass = weight * masses[e];
      this.addExpectedMoments(states[e], mass, examineeMoments);
      for (const m of missingPositions) {
        const factor = mass * this.stateMeans[m];
        for (let n = 0; n < m; n++) this.expectedProducts[form[n] * size + form[m]] -= factor * this.stateMeans[n];
        for (let n = m + 1; n < form.length; n++)
          if (isAnswered(n)) this.expectedProducts[form[m] * size + form[n]] -= factor * this.stateMeans[n];
      }
    }
    for (const m of missingPositions) {
      for (let e = m * MOMENT_COUNT + 3; e < (m + 1) * MOMENT_COUNT; e++) formMoments[e] -= examineeMoments[e];
      for (let n = 0; n < form.length; n++) {
        if (!isAnswered(n)) continue;
        for (let e = 0; e < MOMENT_COUNT; e++)
          moments[(form[n] * size + form[m]) * MOMENT_COUNT + e] -= examineeMoments[n * MOMENT_COUNT + e];
      }
    }
  }

  /** The summary statistics, and the pairs with the largest standardised residuals. */
  finish(): PairStatistics {
    this.flushForm();
    const pairs: PairStatistics['pairs'] = [];
    for (let j = 0; j < this.size; j++) {
      for (let k = j + 1; k < this.size; k++) {
        const examinees = this.moments[(j * this.size + k) * MOMENT_COUNT];
        const rules = [j, k].map((index) => this.test.items[index].rule);
        if (examinees < MIN_PAIR_SIZE - 1e-6 || rules[0].item === rules[1].item) continue;
        const observed = this.computeCorrelation(j, k, 1, this.observedProducts);
        const expected = this.computeCorrelation(j, k, 3, this.expectedProducts);
        const [observedZ, expectedZ] = [observed, expected].map((r) => Math.atanh(r * (1 - 1e-9)));
        const z = (observedZ - expectedZ) * Math.sqrt(examinees - 3);
        const [first, second] = rules.map(({ item, step }) => ({ item, ...(step && { step }) }));
        if (Number.isFinite(z)) pairs.push({ first, second, examinees, observed, expected, z, p: 1 });
      }
    }
    const residuals = pairs.map(({ observed, expected }) => Math.abs(observed - expected));
    const listedPairs = pairs.toSorted((a, b) => Math.abs(b.z) - Math.abs(a.z)).slice(0, MAX_LISTED_PAIRS);
    // Holm's adjustment.
    listedPairs.forEach((pair, rank) => {
      const adjusted = Math.min(1, (pairs.length - rank) * chiSquareSurvival(pair.z ** 2, 1));
      pair.p = Math.max(adjusted, listedPairs[rank - 1]?.p ?? 0);
    });
    return {
      ...(pairs.length > 0 && {
        srmsr: Math.sqrt(dot(residuals, residuals) / pairs.length),
        madCor: mean(residuals),
      }),
      pairCount: pairs.length,
      pairs: listedPairs,
    };
  }

  /** `firstMoment` is the index of Σx or ΣE[x]. Returns NaN if either item is constant. */
  private computeCorrelation(j: number, k: number, firstMoment: number, products: Float64Array): number {
    const [left, right] = [j * this.size + k, k * this.size + j].map((pair) => {
      const offset = pair * MOMENT_COUNT;
      const average = this.moments[offset + firstMoment] / this.moments[offset];
      const variance = this.moments[offset + firstMoment + 1] / this.moments[offset] - average ** 2;
      return { weight: this.moments[offset], average, sd: variance > 1e-9 ? Math.sqrt(variance) : NaN };
    });
    return (products[j * this.size + k] / left.weight - left.average * right.average) / (left.sd * right.sd);
  }

  /** Adds `mass` × the state's E[x] and E[x²] to `totals`, and writes E[x] to `stateMeans`. */
  private addExpectedMoments(state: number, mass: number, totals: Float64Array): void {
    const { form, test } = this;
    const component = Math.floor(state / test.space.count);
    const profile = state % test.space.count;
    for (let n = 0; n < form.length; n++) {
      const itemClass = test.items[form[n]].partition.profileClasses[profile];
      this.stateMeans[n] = this.means[component][form[n]][itemClass];
      totals[n * MOMENT_COUNT + 3] += mass * this.stateMeans[n];
      totals[n * MOMENT_COUNT + 4] += mass * this.meanSquares[component][form[n]][itemClass];
    }
  }

  private flushForm(): void {
    const { form, size, formMasses, formMoments, stateMeans, expectedProducts } = this;
    formMasses.forEach((mass, state) => {
      if (mass === 0) return;
      this.addExpectedMoments(state, mass, formMoments);
      for (let n = 0; n < form.length; n++) {
        const factor = mass * stateMeans[n];
        for (let m = n + 1; m < form.length; m++) expectedProducts[form[n] * size + form[m]] += factor * stateMeans[m];
      }
    });
    form.forEach((j, n) => {
      for (const k of form) {
        for (let e = 0; e < MOMENT_COUNT; e++)
          this.moments[(j * size + k) * MOMENT_COUNT + e] += formMoments[n * MOMENT_COUNT + e];
      }
    });
    formMasses.fill(0);
    formMoments.fill(0);
  }
}
