import { addInto, dot, type Objective } from '@itemwise/numerics';
import type { ParameterSpace } from '../parameter-space';
import type { RescalingGradient } from './prior-hierarchy';

/**
 * The terms of parameter expansion other than the abilities' density, as a function of the mean and SD of θ: the log
 * prior of the rescaled point, and the change in the likelihood from leaving coordinates at their bounds.
 * `likelihoodGradient` is the gradient at `point`. `priorGradient`, if given, replaces the prior by a linear function.
 */
export function createRescaledPrior(
  space: ParameterSpace,
  point: Float64Array,
  likelihoodGradient: Float64Array,
  priorGradient?: RescalingGradient,
): Objective {
  const { byMean, bySd } = space.computeRescalingBasis(point);
  let boundGradient = 0;
  for (let p = 0; p < space.size; p++) {
    if (!space.isAtBound(point, p)) continue;
    boundGradient -= bySd[p] * likelihoodGradient[p];
    bySd[p] = 0;
  }
  const directions = [byMean, bySd];
  const pointGradient = new Float64Array(space.size);
  space.prior.computeLogDensity(point, pointGradient);
  // Plain arrays would make `dot` and `addInto` polymorphic, and so slower for every other caller.
  const gradient = Float64Array.from(priorGradient ?? directions.map((direction) => dot(direction, pointGradient)));
  gradient[1] += boundGradient;
  const curvature = Float64Array.from(
    directions.flatMap((direction) => {
      if (priorGradient) return [0, 0];
      const product = space.prior.precision.multiply(direction);
      return directions.map((other) => dot(other, product));
    }),
  );
  return ([mean, sd], derivatives) => {
    const step = Float64Array.of(mean, sd - 1);
    const product = Float64Array.of(dot(step, curvature), dot(step, curvature.slice(2)));
    for (let k = 0; derivatives && k < 2; k++) derivatives.gradient[k] += gradient[k] - product[k];
    if (derivatives?.curvature) addInto(derivatives.curvature, curvature);
    return dot(step, gradient) - dot(step, product) / 2;
  };
}
