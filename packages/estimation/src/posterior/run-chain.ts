import { createPosteriorTarget } from './posterior-target';
import { createRandom, dot, sampleChain, WARMUP_ITERATIONS } from '@itemwise/numerics';
import type { Responses } from '@itemwise/responses';
import { type Control, reportProgressAndYield } from '@itemwise/schemas';
import { type ChainPlan, createSampledStages, type SampledStage } from './plan';

export interface StageDraws {
  /** `points[n·P + p]` is coordinate p of draw n, in the stage's space of P coordinates. */
  points: Float64Array;
  divergences: number;
  stepSize: number;
  /** The number of leapfrog steps after warm-up. */
  steps: number;
}

/** One chain's draws. It holds typed arrays, so store it with `v8.serialize` and not as JSON. */
export interface ChainDraws {
  chain: number;
  stages: StageDraws[];
}

export const SAMPLING_STAGE = 'Sampling';

/**
 * With free slopes and no anchors, the posterior is invariant to negating every slope, and on small samples a chain
 * can switch between the two modes. The returned function reflects a draw to the sign of the stage's mode.
 */
function createSignAligner({ space, point: mode }: SampledStage): (point: Float64Array) => Float64Array {
  if (space.linked) return (point) => point;
  const interceptsOnly = space.rescalePoint(mode, 0, 0);
  const slopes = mode.map((value, p) => value - interceptsOnly[p]);
  return (point) => (dot(point, slopes) < 0 ? space.rescalePoint(point, 0, -1) : point);
}

/** Step 2 of 3, on the calling thread. The draws depend only on the responses, the plan and the index `chain`. */
export async function runChain(
  responses: Responses,
  { mode }: ChainPlan,
  chain: number,
  control: Control = {},
): Promise<ChainDraws> {
  const { draws, seed } = mode.settings;
  const random = createRandom(seed, chain + 1);
  const problems = createSampledStages(responses, mode);
  const stages: StageDraws[] = [];
  for (const problem of problems) {
    const { size } = problem.space;
    const stageDraws = { points: new Float64Array(draws * size), divergences: 0, stepSize: 0, steps: 0 };
    const alignSign = createSignAligner(problem);
    const sampler = sampleChain(createPosteriorTarget(problem), random);
    for (let n = -WARMUP_ITERATIONS; n < draws; n++) {
      await reportProgressAndYield(
        control,
        SAMPLING_STAGE,
        (stages.length + (WARMUP_ITERATIONS + n) / (WARMUP_ITERATIONS + draws)) / problems.length,
      );
      const draw = sampler.next().value;
      if (!draw) continue;
      stageDraws.points.set(alignSign(draw.point), n * size);
      stageDraws.divergences += Number(draw.divergent);
      stageDraws.stepSize = draw.stepSize;
      stageDraws.steps += draw.steps;
    }
    stages.push(stageDraws);
  }
  return { chain, stages };
}
