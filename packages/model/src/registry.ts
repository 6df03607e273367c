import {
  type CalibratedItem,
  type Calibration,
  InputError,
  type Item,
  type ModelName,
  type ModelSettings,
  type ScoredItem,
} from '@itemwise/schemas';
import type { FittedItem, ItemModel } from './item-model';
import { createGradedModel } from './models/graded';
import { collapseKeyedItem, createKeyedModel, isKeyedItem } from './models/keyed';
import { createOptionModel, EXACT_MATCH_SLOPE } from './models/option';
import { createPartialCreditModel } from './models/partial-credit';
import { createThreeParameterModel } from './models/three-parameter';

const SCORED_MODEL_FACTORIES: Record<ModelName, (item: ScoredItem, settings: ModelSettings) => ItemModel> = {
  graded: createGradedModel,
  gpcm: (item, settings) => createPartialCreditModel(item, settings, 'gpcm'),
  pcm: (item, settings) => createPartialCreditModel(item, settings, 'pcm'),
  rasch: (item, settings) => createPartialCreditModel(item, settings, 'pcm'),
  '2pl': (item, settings) => createPartialCreditModel(item, settings, 'gpcm'),
  '3pl': createThreeParameterModel,
};

/** The model of an item with at least two categories. */
export function createItemModel(item: Item, settings: ModelSettings): ItemModel {
  if (item.format === 'scored') return SCORED_MODEL_FACTORIES[item.model ?? settings.model](item, settings);
  return isKeyedItem(item)
    ? createKeyedModel(item, createItemModel(collapseKeyedItem(item), settings))
    : createOptionModel(item, settings);
}

/** Whether `item` was calibrated with pair terms, which follow its slope and its intercept for each option. */
export function hasPairTerms(item: CalibratedItem): boolean {
  return item.format !== 'scored' && item.parameters.length > 2 * item.options.length;
}

/** The slope for matching the key exactly, or undefined if `item` was calibrated without exact-match terms. */
export function getExactMatchSlope({ parameters }: CalibratedItem): number | undefined {
  return parameters.findLast(({ name }) => name === EXACT_MATCH_SLOPE)?.estimate;
}

/** The settings that give `item` the terms that it has stored, since an anchor may have been fitted under others. */
function getItemSettings(item: CalibratedItem, settings: ModelSettings): ModelSettings {
  const priors = getExactMatchSlope(item) === undefined ? 'weak' : 'hierarchical';
  return { ...settings, optionPairs: hasPairTerms(item), priors };
}

/** A calibrated item's model and values, or undefined if it has no parameters. */
export function restoreFittedItem(item: CalibratedItem, settings: ModelSettings): FittedItem | undefined {
  if (item.parameters.length === 0) return undefined;
  if (item.format === 'scored' && item.scores.length < 2) {
    throw new InputError({ code: 'calibrated-item-too-few-scores', parameters: { item: item.name } });
  }
  const model = createItemModel(item, getItemSettings(item, settings));
  const names = model.reportEstimates(new Float64Array(model.parameters.length)).map(({ name }) => name);
  if (names.length !== item.parameters.length || names.some((name, p) => name !== item.parameters[p].name)) {
    throw new InputError({
      code: 'calibrated-item-parameter-names',
      parameters: { item: item.name, expectedNames: names },
    });
  }
  const values = model.restoreValues(item.parameters.map(({ estimate }) => estimate));
  if (values.some(Number.isNaN)) {
    throw new InputError({ code: 'calibrated-item-parameter-range', parameters: { item: item.name } });
  }
  return { model, values };
}

/** In the order of `calibration.items`. */
export function restoreFittedItems(calibration: Calibration): (FittedItem | undefined)[] {
  return calibration.items.map((item) => restoreFittedItem(item, calibration.settings));
}
