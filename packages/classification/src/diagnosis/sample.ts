import { type Responses, selectExaminees } from '@itemwise/responses';
import { createRandom } from '@itemwise/numerics';

/** Sample size for auxiliary estimates (accuracy, consistency, Q-matrix validation), which affect no classification. */
const MAX_SAMPLE_SIZE = 10_000;

/** Returns a seeded simple random sample of at most `MAX_SAMPLE_SIZE` examinees, in input order. */
export function sampleExaminees(responses: Responses, seed: number): Responses {
  if (responses.ids.length <= MAX_SAMPLE_SIZE) return responses;
  return selectExaminees(
    responses,
    createRandom(seed).permutation(responses.ids.length).slice(0, MAX_SAMPLE_SIZE).sort(),
  );
}
