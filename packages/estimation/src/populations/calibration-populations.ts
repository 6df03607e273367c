// Converts between a calibration's populations, on the reporting scale, and the distribution that EM updates.
import type { Calibration, Population } from '@itemwise/schemas';
import type { ParameterSpace } from '../calibration/parameter-space';
import { type Answers, listPopulations } from '../e-step/answers';
import { AdaptivePopulations } from './adaptive-populations';
import { createUniformShrinkage, NEGLIGIBLE_PRECISION, NormalPopulations, type Shrinkage } from './normal-populations';
import { measurePopulations } from './sample-sizes';

/**
 * Returns the distribution that estimates the priors of `answers`, if they have any, with mean 0 and SD 1 overall.
 * Without `shrinkage`, it estimates that too, unless the items have no priors either.
 */
export function createPopulationDistribution(
  answers: Answers,
  space: ParameterSpace,
  shrinkage?: Shrinkage,
): AdaptivePopulations | NormalPopulations | undefined {
  const { priors } = answers;
  if (!priors) return undefined;
  const { proportions } = measurePopulations(answers);
  if (!shrinkage && space.priors !== 'none') return new AdaptivePopulations({ ...answers, priors }, space, proportions);
  const { populations } = priors;
  return new NormalPopulations(
    populations,
    shrinkage ?? createUniformShrinkage(populations.length, NEGLIGIBLE_PRECISION),
    proportions,
  );
}

/** Returns `populations` with the estimates in `answers`, on the scale where everyone together is `overall`. */
export function rescalePopulations(
  populations: Calibration['populations'],
  answers: Answers,
  overall: Population,
): Calibration['populations'] {
  return populations?.map(({ name, examinees }, g) => {
    const { mean, sd } = listPopulations(answers)[g];
    return { name, examinees, mean: overall.mean + overall.sd * mean, sd: overall.sd * sd };
  });
}
