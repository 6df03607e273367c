import type { Estimate, ModelSettings } from '@itemwise/schemas';
import type { Parameter, ParameterKind, PriorClassMembership } from '../item-model';

/** The typical slope of a scored item. */
export const SCORED_SLOPE_UNIT = 1.2;
/** The smallest keyed slope under hierarchical priors, as a fraction of a typical one. */
const MIN_RELATIVE_SLOPE = 0.05;

export function createFreeParameter(
  kind: ParameterKind,
  priorMean: number,
  priorSd: number,
  priorClass: PriorClassMembership = { name: kind, unit: 1 },
): Parameter {
  return { kind, priorMean, priorSd, lower: -Infinity, upper: Infinity, priorClass };
}

export function createInterceptParameter(className: string, easinessLoading: number): Parameter {
  return createFreeParameter('intercept', 0, 3, { name: `${className} intercept`, unit: 1, easinessLoading });
}

export function createPairParameter(className: string): Parameter {
  return createFreeParameter('pair', 0, 3, { name: `${className} pair`, unit: 1 });
}

/** A slope whose typical value is `unit`. With keyed slopes, it is constrained to have the sign of `unit`, or be 0. */
export function createSlopeParameter({ slopes }: ModelSettings, className: string, unit: number): Parameter {
  const free = createFreeParameter('slope', 0, 2, { name: `${className} slope`, unit });
  if (slopes === 'free') return free;
  return { ...free, ...(unit > 0 ? { lower: 0 } : { upper: 0 }), minMagnitude: MIN_RELATIVE_SLOPE * Math.abs(unit) };
}

export function reportSlope(name: string, estimate: number, { lower, upper }: Parameter): Estimate {
  return estimate === lower || estimate === upper ? { name, estimate: 0, held: 'key' } : { name, estimate };
}

/** The scored models' `a`, `d1`, `d2`, … */
export function reportScoredEstimates(slope: number, parameter: Parameter, intercepts: ArrayLike<number>): Estimate[] {
  return [
    reportSlope('a', slope, parameter),
    ...Array.from(intercepts, (estimate, c) => ({ name: `d${c + 1}`, estimate })),
  ];
}

/** The kinds of the estimates from `reportScoredEstimates`. */
export function listScoredKinds(interceptCount: number): ParameterKind[] {
  return ['slope', ...new Array<ParameterKind>(interceptCount).fill('intercept')];
}

/** Converts a marginal logit to an intercept at slope 1: √(1 + π/8), from the probit approximation. */
export const MARGINAL_TO_INTERCEPT = 1.18;
