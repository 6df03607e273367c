import type { Responses } from '@itemwise/responses';
import { scaleToEffectiveSampleSize, sum } from '@itemwise/numerics';
import { type Calibration, type CalibrationSettings, InputError } from '@itemwise/schemas';
import { isAnchor } from '../linking/anchors';
import {
  type CalibrationProblem,
  type CalibrationStage,
  createCalibrationProblem,
  hasPretestItems,
} from '../calibration/problem';

/** The chains' JSON-serializable input, apart from the responses. */
export interface ChainPlan {
  mode: Calibration;
  /** Call `runChain` for each index in [0, `chains`), in any order and on any thread or host. */
  chains: number;
}

/** A posterior that each chain samples. */
export interface SampledStage extends CalibrationProblem {
  /** The indices in `space.items` of the items whose draws are retained. */
  retainedItems: number[];
}

/** Draws take 8 bytes a value in memory, and some 20 in a file. */
const MAX_DRAW_VALUES = 100_000_000;

/** Throws on settings that MCMC does not support. It needs no data, so it can run before any fitting. */
export function checkSamplingSettings({ priors }: Pick<CalibrationSettings, 'priors'>): void {
  if (priors !== 'none') return;
  throw new InputError({ code: 'mcmc-needs-priors' });
}

/** Step 1 of 3. `mode` is the calibration at the posterior mode of the responses. */
export function planChains(mode: Calibration): ChainPlan {
  const { chains, draws } = mode.settings;
  checkSamplingSettings(mode.settings);
  const parameterCount = sum(mode.items.map((item) => (isAnchor(item) ? 0 : item.parameters.length)));
  if (chains * draws * parameterCount > MAX_DRAW_VALUES) {
    throw new InputError({
      code: 'mcmc-too-many-values',
      parameters: { chainCount: chains, drawCount: draws, parameterCount, maxValueCount: MAX_DRAW_VALUES },
    });
  }
  return { mode, chains };
}

/**
 * Scored items are sampled without the pretest items, which therefore affect no score. If there are pretest items,
 * a second stage samples all items together, and retains only the pretest items' draws.
 */
export function createSampledStages(responses: Responses, mode: Calibration): SampledStage[] {
  const stages: CalibrationStage[] = hasPretestItems(mode) ? ['scored', 'pretest'] : ['scored'];
  return stages.map((stage) => {
    const items = mode.items.map((item) => (item.status === stage ? { ...item, status: 'scored' as const } : item));
    const problem = createCalibrationProblem(responses, { ...mode, items }, 'scored');
    const { indices, answers } = problem;
    // Weights are scaled to sum to Kish's effective sample size, so that unequal ones widen the posterior.
    const weights = scaleToEffectiveSampleSize(answers.weights);
    return {
      ...problem,
      answers: { ...answers, weights },
      retainedItems: [...indices.keys()].filter(
        (k) => mode.items[indices[k]].status === stage && !isAnchor(mode.items[indices[k]]),
      ),
    };
  });
}
