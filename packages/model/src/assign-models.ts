import {
  type CalibrationSettings,
  type CalibrationSettingsInput,
  InputError,
  isDichotomousModel,
  type Item,
  type ItemDeclaration,
  type ModelName,
} from '@itemwise/schemas';

type ModelChoice = Pick<CalibrationSettings, 'model' | 'markedModel'>;

/** Whether `item` is fitted with `model`, by that setting or by its own declaration. */
function usesModel(item: ItemDeclaration, { model, markedModel }: ModelChoice): boolean {
  if (item.model !== undefined) return item.model === model;
  if (item.format !== 'scored') return isDichotomousModel(model) && markedModel === undefined;
  return model !== '3pl' || (item.scores?.length ?? 0) <= 2;
}

/** Throws an `InputError` if `choice.model` applies to none of `items`. */
export function checkModelApplies(items: readonly ItemDeclaration[], choice: ModelChoice): void {
  if (items.some((item) => usesModel(item, choice))) return;
  const hasMarkedItems = items.some(({ format, model }) => format !== 'scored' && model === undefined);
  throw new InputError({ code: 'model-fits-no-item', parameters: { model: choice.model, hasMarkedItems } });
}

/**
 * Throws an `InputError` if unparsed `settings` state `graded`, and it applies to none of `items`. In settings that were
 * parsed before, as a saved calibration's are, `graded` may be the default.
 */
export function checkStatedModel(
  items: readonly ItemDeclaration[] | undefined,
  settings: CalibrationSettingsInput = {},
): void {
  if (!items || settings.model !== 'graded' || settings.markedModel !== undefined) return;
  const wereParsed = ['priors', 'method', 'maxIterations', 'chains', 'seed'].every((name) => name in settings);
  if (!wereParsed) checkModelApplies(items, { model: 'graded' });
}

/** The models that need no item to apply to: the default, and under `markedModel` the others that format 1 has. */
function isExemptModel(model: ModelName, markedModel: ModelChoice['markedModel']): boolean {
  return model === 'graded' || (markedModel !== undefined && model !== 'rasch' && model !== '2pl');
}

/** Gives a dichotomous `model` to each item that it applies to. Throws an `InputError` if a model applies to none. */
export function assignModels(items: Item[], choice: ModelChoice): Item[] {
  const { model, markedModel } = choice;
  if (!isExemptModel(model, markedModel)) checkModelApplies(items, choice);
  return isDichotomousModel(model) ? items.map((item) => (usesModel(item, choice) ? { ...item, model } : item)) : items;
}
