import { createItemModel } from '@itemwise/model';
import type { Random } from '@itemwise/numerics';
import {
  type CalibratedItem,
  type Item,
  itemSchema,
  type MarkedFormat,
  type MarkedItem,
  type ModelSettings,
  parseInput,
  SCORED_MODELS,
  type ScoredItem,
  type ScoredModel,
} from '@itemwise/schemas';
import type { ItemKind, SimulationSettings } from './settings';

/** Draws a log-normal slope. 95% of draws are between 0.6 and 1.6 times `median`. */
const drawSlope = (median: number, random: Random): number => median * Math.exp(0.25 * random.normal());

const isScoredModel = (kind: ItemKind): kind is ScoredModel => SCORED_MODELS.some((model) => model === kind);

function drawKey(format: MarkedFormat, options: string[], random: Random): string[] {
  const size = format === 'single' ? 1 : 1 + random.integer(options.length - 1);
  const ranks = random.permutation(options.length);
  return options.filter((_, k) => ranks[k] < size);
}

/** Draws parameters in `report` order. Thresholds span up to 3 units of θ, centred on the item's difficulty. */
function drawScoredParameters({ model, scores }: ScoredItem, random: Random): number[] {
  const steps = scores.length - 1;
  const difficulty = 0.8 * random.normal();
  const spacing = 3 / scores.length;
  const thresholds = scores
    .slice(1)
    .map((_, t) => difficulty + spacing * (t - (steps - 1) / 2 + 0.4 * (random.uniform() - 0.5)));
  // All `pcm` items share one slope. A `gpcm` slope applies per step, so it is scaled by 1/√steps.
  const slope = model === 'pcm' ? 1 : drawSlope(model === 'gpcm' ? 1.4 / Math.sqrt(steps) : 1.4, random);
  const intercepts = thresholds.map((threshold) => -slope * threshold);
  if (model === '3pl') return [slope, ...intercepts, 0.1 + 0.15 * random.uniform()];
  if (model !== 'graded') for (let t = 1; t < steps; t++) intercepts[t] += intercepts[t - 1];
  return [slope, ...intercepts];
}

/** Draws `size` parameters in `report` order. Option slopes vary widely. */
function drawMarkedParameters({ format, options, key }: MarkedItem, size: number, random: Random): number[] {
  const easiness = 0.6 + 0.5 * random.normal();
  const signs = options.map((option) => (key.includes(option) ? 1 : -1));
  const slopes = signs.map(
    (sign) => sign * (format === 'single' ? 0.5 + 1.3 * random.uniform() : 0.2 + random.uniform()),
  );
  const intercepts = signs.map((sign) => sign * easiness + 0.5 * random.normal());
  const pairs = Array.from(
    { length: size - 2 * options.length },
    () => (0.6 * random.normal()) / Math.sqrt(options.length),
  );
  return [...slopes, ...intercepts, ...pairs];
}

function drawItem({ items, model, categories, options }: SimulationSettings, j: number, random: Random): Item {
  const selectCyclically = <Value>(values: Value[]): Value => values[j % values.length];
  const name = `item${String(j + 1).padStart(String(items).length, '0')}`;
  const kind = selectCyclically(model);
  if (isScoredModel(kind)) {
    const scores = [...Array(kind === '3pl' ? 2 : selectCyclically(categories)).keys()];
    return { name, status: 'scored', format: 'scored', scores, model: kind };
  }
  const letters = Array.from({ length: selectCyclically(options) }, (_, k) => String.fromCharCode(65 + k));
  return parseInput(itemSchema, { name, format: kind, options: letters, key: drawKey(kind, letters, random) }, name);
}

/** Draws items with realistic parameters. The sign of each option's slope follows the key. */
export function drawItems(
  settings: SimulationSettings,
  modelSettings: ModelSettings,
  random: Random,
): CalibratedItem[] {
  return Array.from({ length: settings.items }, (_, j) => {
    const item = drawItem(settings, j, random);
    const model = createItemModel(item, modelSettings);
    const size = model.reportedKinds.length;
    const drawn =
      item.format === 'scored' ? drawScoredParameters(item, random) : drawMarkedParameters(item, size, random);
    const values = model.restoreValues(drawn);
    const guessIndex = model.parameters.findIndex(({ kind }) => kind === 'guess');
    if (guessIndex >= 0 && settings.guesses === 'prior') {
      const { priorMean, priorSd } = model.parameters[guessIndex];
      values[guessIndex] = priorMean + priorSd * random.normal();
    }
    // The round trip applies the model's own constraints, such as the key's zeros in `single`.
    return { ...item, answers: 0, parameters: model.reportEstimates(values) };
  });
}
