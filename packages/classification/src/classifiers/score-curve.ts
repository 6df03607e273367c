import type { FittedItem } from '@itemwise/model';
import type { DiagnosticItem } from '../models/diagnostic-test';
import { getDiagnosticItemModel } from '../models/registry';

/** The probability of each of an item's `scores` at an ability, in a buffer that the next call overwrites. */
export type ScoreCurve = (theta: number) => Float64Array;

export function createScoreCurve({ scores, rule }: DiagnosticItem, { model, values }: FittedItem): ScoreCurve {
  const scoreIndices = getDiagnosticItemModel(rule)
    .mapCategories(model.item, rule)
    .map((score) => scores.indexOf(score));
  const out = new Float64Array(scores.length);
  const categories = new Float64Array(model.categories);
  return (theta) => {
    model.computeProbabilities(values, theta, categories);
    out.fill(0);
    for (let c = 0; c < scoreIndices.length; c++) if (scoreIndices[c] >= 0) out[scoreIndices[c]] += categories[c];
    return out;
  };
}
