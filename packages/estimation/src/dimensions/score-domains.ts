import type { Responses } from '@itemwise/responses';
import { type Calibration, type Control, type DomainAbilities, reportProgressAndYield } from '@itemwise/schemas';
import { sliceAnswers } from '../e-step/answers';
import { DomainPosteriors, type DomainScoringSettings, requireDomainModel } from './domain-posteriors';
import type { DomainPosterior } from './expectation-propagation';

/** Examinees per batch. Batching bounds memory, and progress and cancellation are handled between batches. */
const BATCH_SIZE = 20_000;

/** Writes examinee i's estimates in the domains that they answered. */
function writeAbilities(
  { mean, covariance, isAnswered }: DomainPosterior,
  abilities: DomainAbilities[],
  i: number,
): void {
  const size = mean.length;
  let otherCount = -1;
  let meanSum = 0;
  let covarianceSum = 0;
  for (let d = 0; d < size; d++) {
    otherCount += isAnswered[d];
    meanSum += isAnswered[d] * mean[d];
    for (let e = 0; e < size; e++) covarianceSum += isAnswered[d] * isAnswered[e] * covariance[d * size + e];
  }
  for (let d = 0; d < size; d++) {
    if (isAnswered[d] === 0) continue;
    const { theta, se, difference, differenceSe } = abilities[d];
    const variance = covariance[d * (size + 1)];
    theta[i] = mean[d];
    se[i] = Math.sqrt(variance);
    if (otherCount === 0) continue;
    // With n answered domains, the difference is (n·θ_d − Σθ) / (n − 1).
    const count = otherCount + 1;
    let rowSum = 0;
    for (let e = 0; e < size; e++) rowSum += isAnswered[e] * covariance[d * size + e];
    difference[i] = (count * mean[d] - meanSum) / otherCount;
    differenceSe[i] = Math.sqrt(count * count * variance - 2 * count * rowSum + covarianceSum) / otherCount;
  }
}

/** The examinees in [`start`, `end`), with only their own cells and no carried columns. */
function sliceResponses(responses: Responses, start: number, end: number): Responses {
  const { examineeForms, offsets } = sliceAnswers(responses, start, end);
  return {
    ...responses,
    ids: responses.ids.slice(start, end),
    examineeForms,
    offsets: offsets.map((offset) => offset - offsets[0]),
    cells: responses.cells.subarray(offsets[0], offsets[end - start]),
    carried: new Map(),
  };
}

/**
 * Scores examinees on each domain of `calibration.domainModel`, with its distribution over everyone as the prior. An
 * examinee's result is independent of the rest of the batch.
 */
export async function scoreDomains(
  responses: Responses,
  calibration: Calibration,
  options: DomainScoringSettings & Control = {},
): Promise<DomainAbilities[]> {
  const { domains, means } = requireDomainModel(calibration);
  const examineeCount = responses.examineeForms.length;
  const createColumn = (): Float64Array => new Float64Array(examineeCount).fill(NaN);
  const abilities = domains.map(({ name }) => ({
    name,
    theta: createColumn(),
    se: createColumn(),
    difference: createColumn(),
    differenceSe: createColumn(),
  }));
  for (let start = 0; start < examineeCount; start += BATCH_SIZE) {
    await reportProgressAndYield(options, 'Scoring domains', start / examineeCount);
    const end = Math.min(examineeCount, start + BATCH_SIZE);
    const posteriors = new DomainPosteriors(sliceResponses(responses, start, end), calibration, options);
    for (let i = start; i < end; i++) writeAbilities(posteriors.computePosterior(i - start, means), abilities, i);
  }
  return abilities;
}
