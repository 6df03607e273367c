import type { ModelSettings, ScoredItem } from '@itemwise/schemas';
import type { ItemModel } from '../item-model';
import { createLogLinearModel, createSparseDesign, type Term } from './log-linear';
import {
  createInterceptParameter,
  createSlopeParameter,
  listScoredKinds,
  MARGINAL_TO_INTERCEPT,
  reportScoredEstimates,
  SCORED_SLOPE_UNIT,
} from './parameters';

/**
 * P(c | θ) ∝ exp(x_c·a·θ + d_c) with d_0 = 0. In `pcm`, x is the real score and all items share the slope; otherwise
 * x_c = c. The parameters are a and the steps d_c − d_(c−1), on which a prior stays weak however many there are.
 */
export function createPartialCreditModel(
  item: ScoredItem,
  settings: ModelSettings,
  name: ItemModel['name'],
): ItemModel {
  const shared = name === 'pcm';
  const points = item.scores.map((score, c) => (shared ? score - item.scores[0] : c));
  const steps = points.slice(1).map((point, c): Term => [c + 1, point - points[c]]);
  const slopeScale = Math.sqrt(steps.length) / points[steps.length];
  const slope = { ...createSlopeParameter(settings, 'scored', SCORED_SLOPE_UNIT * slopeScale), shared };
  const step = createInterceptParameter(steps.length > 1 ? 'step' : 'scored', 1);
  return createLogLinearModel({
    name,
    item,
    settings,
    parameters: [slope, ...steps.map(() => step)],
    reportedKinds: listScoredKinds(steps.length),
    design: {
      slopes: createSparseDesign(points.map((point) => [[0, point]])),
      intercepts: createSparseDesign(points.map((_, c) => steps.slice(0, c).map(([p]) => [p, 1]))),
    },
    absorbedBy: new Map([[0, steps]]),
    computeStartingValues: (counts) =>
      Float64Array.of(
        slopeScale,
        ...steps.map(([c]) => MARGINAL_TO_INTERCEPT * Math.log((counts[c] + 0.5) / (counts[c - 1] + 0.5))),
      ),
    reportEstimates(values) {
      const intercepts = values.slice(1);
      for (let c = 0; c < intercepts.length; c++) intercepts[c] += intercepts[c - 1] ?? 0;
      return reportScoredEstimates(values[0], slope, intercepts);
    },
    restoreValues: (estimates) =>
      Float64Array.from(estimates, (estimate, p) => (p < 2 ? estimate : estimate - estimates[p - 1])),
  });
}
