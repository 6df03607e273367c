import { computeCategoryProbabilities, createItemModel, type FittedItem } from '@itemwise/model';
import type { Responses } from '@itemwise/responses';
import type { Random } from '@itemwise/numerics';
import {
  type Item,
  MARKED_FORMATS,
  type MarkedFormat,
  type ModelSettings,
  SCORED_MODELS,
  type ScoredModel,
} from '@itemwise/schemas';
import { createResponses } from './responses';

export type ItemKind = ScoredModel | MarkedFormat;
export const ITEM_KINDS: ItemKind[] = [...SCORED_MODELS, ...MARKED_FORMATS];
export const DEFAULT_MODEL_SETTINGS: ModelSettings = {
  model: 'graded',
  priors: 'weak',
  slopes: 'keyed',
  optionPairs: true,
};

/** An item of the given kind with `size` scores or options, and plausible parameters that follow its key. */
export function createRandomItem(
  random: Random,
  name: string,
  kind: ItemKind,
  size: number = 2 + random.integer(4),
): FittedItem {
  const options = [...'ABCDEFGHIJ'.slice(0, size)];
  const keySize = kind === 'single' ? 1 : 1 + random.integer(size - 1);
  const key = [...random.permutation(size).slice(0, keySize).sort()].map((k) => options[k]);
  const scored = SCORED_MODELS.find((model) => model === kind);
  const item: Item = scored
    ? { name, status: 'scored', format: 'scored', model: scored, scores: [...Array(kind === '3pl' ? 2 : size).keys()] }
    : { name, status: 'scored', format: kind as MarkedFormat, options, key };
  const model = createItemModel(item, DEFAULT_MODEL_SETTINGS);
  const values = Float64Array.from(model.parameters, ({ lower, upper, priorMean, shared }) => {
    if (shared) return 0.9;
    const slopeMagnitude = 0.6 + random.uniform();
    return lower === 0 ? slopeMagnitude : upper === 0 ? -slopeMagnitude : priorMean + 0.5 * random.normal();
  });
  return { model, values };
}

export function createRandomItems(
  random: Random,
  count: number,
  kinds: readonly ItemKind[],
  size?: number,
): FittedItem[] {
  return Array.from({ length: count }, (_, j) => createRandomItem(random, `i${j + 1}`, kinds[j % kinds.length], size));
}

export interface ResponseSamplingOptions {
  mean?: number;
  sd?: number;
  /** The probability that a cell is omitted. */
  omitted?: number;
  /** Whether item j is administered to examinee i. */
  given?: (i: number, j: number) => boolean;
}

export function createRandomResponses(
  random: Random,
  items: readonly FittedItem[],
  examineeCount: number,
  sampling: ResponseSamplingOptions = {},
): Responses {
  const { mean = 0, sd = 1, omitted = 0, given = () => true } = sampling;
  const rows = Array.from({ length: examineeCount }, (_, i) => {
    const theta = mean + sd * random.normal();
    return items.map((item, j) => {
      if (!given(i, j)) return undefined;
      return random.uniform() < omitted ? null : random.categorical(computeCategoryProbabilities(item, theta));
    });
  });
  return createResponses(
    items.map(({ model }) => model.item),
    rows,
  );
}
