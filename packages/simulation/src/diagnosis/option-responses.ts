import { type DiagnosticItem, getOptionRows, requireMarkedItem } from '@itemwise/classification';
import type { Random } from '@itemwise/numerics';
import { listPermittedResponses } from '@itemwise/responses';

/** The probability of correctly judging an option whose row is not met. */
const UNMET_ACCURACY = 0.4;
/** The probability of choosing a distractor to which the class is drawn, as a proportion of 1 − the slip rate. */
const DISTRACTOR_ADHERENCE = 0.75;

/**
 * Returns a function that draws a category of an item with a Q row for each option.
 *
 * - `single`: the key with probability 1 − `slipRate` if its row is met. Otherwise a distractor to which the class is
 *   drawn, or else any option.
 * - Other formats: options are judged independently, wrongly with probability `slipRate`/2 if their row is met, given
 *   that the response is permitted.
 */
export function createOptionResponseGenerator(
  diagnosticItem: DiagnosticItem,
  random: Random,
): (itemClass: number, slipRate: number) => number {
  const { partition, idealScores } = diagnosticItem;
  const { format, options, key } = requireMarkedItem(diagnosticItem.item);
  const isKeyed = options.map((option) => key.includes(option));
  if (format === 'single') {
    return (itemClass, slipRate) => {
      const mask = partition.keys[itemClass];
      if (idealScores[itemClass] > 0) {
        const isCorrect = random.uniform() >= slipRate;
        return random.categorical(isKeyed.map((keyed) => Number(keyed === isCorrect)));
      }
      const isDrawn = mask > 0 && random.uniform() < DISTRACTOR_ADHERENCE * (1 - slipRate);
      return isDrawn ? random.categorical(options.map((_, n) => (mask >> n) & 1)) : random.integer(options.length);
    };
  }
  const responses = listPermittedResponses(requireMarkedItem(diagnosticItem.item));
  const hasZeroRow = getOptionRows(diagnosticItem).map((row) => !row.some(Boolean));
  return (itemClass, slipRate) => {
    const accuracies = options.map((_, n) =>
      hasZeroRow[n] || (partition.keys[itemClass] >> n) & 1 ? 1 - slipRate / 2 : UNMET_ACCURACY,
    );
    const computeWeight = (response: number): number =>
      accuracies.reduce(
        (weight, accuracy, n) => weight * (Boolean((response >> n) & 1) === isKeyed[n] ? accuracy : 1 - accuracy),
        1,
      );
    return random.categorical(responses.map(computeWeight));
  };
}
