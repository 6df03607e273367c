import type { Random } from '../random';
import { AdaptiveMetric } from './adaptive-metric';
import { applyTransforms, type CoordinateBlock, type LogDensity, pullBackDensity, type Transform } from './log-density';
import { NutsSampler, type NutsTransition } from './nuts';
import { StepSizeAdapter } from './step-size';

/** A log density, with transforms that map a standard normal to an approximation of it. */
export interface SamplingTarget {
  size: number;
  density: LogDensity;
  transforms: Transform[];
  /** The blocks of the block-diagonal metric that warm-up adapts. */
  blocks: CoordinateBlock[];
  /** The mean acceptance that warm-up tunes the step size to. */
  acceptance?: number;
}

export interface NutsDraw extends NutsTransition {
  point: Float64Array;
  stepSize: number;
}

/** Every window adapts the step size. Warm-up is short because the transforms already precondition the density. */
const ADAPTATION_WINDOWS = [
  { length: 20, adaptsMetric: false },
  { length: 40, adaptsMetric: true },
  { length: 80, adaptsMetric: true },
  { length: 60, adaptsMetric: false },
];
export const WARMUP_ITERATIONS = ADAPTATION_WINDOWS.reduce((total, { length }) => total + length, 0);

/** Draws an overdispersed initial position, as R-hat requires: uniform within two approximate SDs of the center. */
function drawInitialPosition(density: LogDensity, size: number, random: Random): Float64Array {
  const gradient = new Float64Array(size);
  for (let radius = 2; radius > 1e-3; radius /= 2) {
    const start = gradient.map(() => radius * (2 * random.uniform() - 1));
    if (Number.isFinite(density(start, gradient)) && gradient.every(Number.isFinite)) return start;
  }
  throw new Error(`Expected a finite log density and gradient near the mode; none was found in ${size} dimensions.`);
}

/** An infinite chain. Yields undefined for each of the first `WARMUP_ITERATIONS` transitions, and then draws. */
export function* sampleChain(target: SamplingTarget, random: Random): Generator<NutsDraw | undefined, never> {
  const { size } = target;
  const metric = new AdaptiveMetric(target.blocks);
  const transforms = [metric, ...target.transforms];
  const density = pullBackDensity(target.density, transforms, size);
  let nuts = new NutsSampler(density, drawInitialPosition(density, size, random), random);
  let stepSize = size ** -0.25;

  for (const { length, adaptsMetric } of ADAPTATION_WINDOWS) {
    const stepSizeAdapter = new StepSizeAdapter(stepSize, target.acceptance);
    for (let n = 0; n < length; n++) {
      stepSizeAdapter.observe(nuts.step(stepSizeAdapter.currentStepSize).acceptance);
      if (adaptsMetric) metric.observe(nuts.current.position, nuts.current.gradient);
      yield undefined;
    }
    stepSize = stepSizeAdapter.averagedStepSize;
    if (adaptsMetric) nuts = new NutsSampler(density, metric.update(nuts.current.position), random);
  }
  for (;;) yield { ...nuts.step(stepSize), point: applyTransforms(nuts.current.position, transforms), stepSize };
}
