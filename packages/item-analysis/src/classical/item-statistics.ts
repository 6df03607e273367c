import { getRawScores, type ItemTally } from '@itemwise/responses';
import { dot } from '@itemwise/numerics';
import type { Item, ItemStatistics } from '@itemwise/schemas';
import { getOptionIndicators, getScoreRange } from '../indicators';
import { computeWeightedMoments, omitMissingFields } from '../moments';
import { suggestKey } from './miskey';
import type { RestScores } from './rest-scores';

export type UnflaggedItem = Omit<ItemStatistics, 'flags'>;

export function computeItemStatistics(item: Item, tally: ItemTally, restScores: RestScores): UnflaggedItem {
  const { counts, answers, blanks, invalid } = tally;
  const scores = getRawScores(item);
  const { total, mean, variance } = computeWeightedMoments(scores, restScores.weights);
  const markedItem = item.format === 'scored' ? undefined : item;
  const indicators = getOptionIndicators(item);
  const correlations = indicators.map(({ values }) => restScores.computeCorrelation(values));
  return {
    item: item.name,
    format: item.format,
    status: item.status,
    ...omitMissingFields({ key: markedItem?.key }),
    answers,
    omitted: blanks,
    invalid,
    ...omitMissingFields({
      meanScore: mean,
      sd: Math.sqrt((variance * answers) / (answers - 1)),
      difficulty: (mean - Math.min(...scores)) / getScoreRange(scores),
      itemRest: restScores.computeCorrelation(scores),
    }),
    options: indicators.map(({ label, keyed, values }, k) => ({
      label,
      keyed,
      count: dot(values, counts),
      ...omitMissingFields({
        share: dot(values, restScores.weights) / total,
        itemRest: correlations[k],
        meanRest: restScores.computeMean(values),
      }),
    })),
    ...omitMissingFields({ suggestedKey: markedItem && suggestKey(markedItem, restScores, answers, correlations) }),
  };
}
