import type { Random } from '@itemwise/numerics';
import { type Control, type Population, reportProgressAndYield } from '@itemwise/schemas';
import type { LatentRegression } from './latent-regression';

/** Converts a draw on the standard scale of `population` to θ. More than 5 decimals would only double a file's size. */
export function toPlausibleValue(draw: number, { mean, sd }: Population): number {
  return Math.round((mean + sd * draw) * 1e5) / 1e5;
}

export function drawStandardNormals(count: number, random: Random): Float64Array {
  return new Float64Array(count).map(() => random.normal());
}

/** Draws `count` sets, each under its own draw of the regression's parameters, on the θ scale of `population`. */
export async function drawPlausibleValues(
  regression: LatentRegression,
  population: Population,
  { count, random, control }: { count: number; random: Random; control: Control },
): Promise<Float64Array[]> {
  const { likelihoods, design } = regression.problem;
  const { indices } = design.groups;
  const sets: Float64Array[] = [];
  while (sets.length < count) {
    await reportProgressAndYield(control, 'Drawing plausible values', sets.length / count);
    const { means, sds } = regression.drawDistributions(drawStandardNormals(regression.countNoiseValues(), random));
    const values = new Float64Array(means.length);
    for (let i = 0; i < values.length; i++)
      values[i] = toPlausibleValue(likelihoods.drawAbility(i, means[i], sds[indices[i]], random), population);
    sets.push(values);
  }
  return sets;
}
