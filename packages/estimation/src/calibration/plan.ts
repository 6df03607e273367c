import {
  countRespondents,
  getRawScores,
  type ItemTally,
  recodeResponses,
  type Responses,
  tallyItems,
} from '@itemwise/responses';
import { createItemModel, isKeyedItem } from '@itemwise/model';
import {
  type CalibratedItem,
  type Calibration,
  type CalibrationSettings,
  InputError,
  isDichotomousModel,
  type Item,
  type Message,
} from '@itemwise/schemas';
import { isAnchor, matchAnchors } from '../linking/anchors';
import { isModelOverridden } from '../linking/item-bank';
import {
  checkBlanks,
  checkConnectivity,
  checkSampleSize,
  listUnmappedForms,
  MIN_CALIBRATION_EXAMINEES,
} from './design-checks';

/** What a calibration will estimate. */
export interface CalibrationPlan {
  /** The responses, recoded to `items`. */
  responses: Responses;
  /** Anchors have their fixed parameters, items to estimate have starting values, and other items have none. */
  items: CalibratedItem[];
  tallies: ItemTally[];
  warnings: Message[];
}

/** Below this number of responses per parameter, the prior strongly influences the estimates. */
const MIN_ANSWERS_PER_PARAMETER = 10;

/** Returns the item's definition without the fields that a previous calibration added. */
function extractItemDefinition(item: Item): Item {
  const { answers, parameters, difficultySe, modalScore, ...definition } = item as CalibratedItem;
  return definition;
}

function addStartingValues(item: Item, { counts, answers }: ItemTally, settings: CalibrationSettings): CalibratedItem {
  const uncalibrated = { ...extractItemDefinition(item), answers, parameters: [] };
  if (answers === 0 || item.status === 'dropped' || item.status === 'credited') return uncalibrated;
  const scores = getRawScores(item);
  const modalScore = scores[counts.indexOf(Math.max(...counts))];
  const hasVariance = isKeyedItem(item)
    ? counts.some((count, c) => count > 0 && scores[c] !== modalScore)
    : counts.every((count) => count < answers);
  if (!hasVariance || answers < MIN_CALIBRATION_EXAMINEES) return { ...uncalibrated, modalScore };
  const model = createItemModel(item, settings);
  const parameters = model.reportEstimates(model.computeStartingValues(Float64Array.from(counts)));
  if (uncalibrated.format !== 'scored' || model.name === 'option') return { ...uncalibrated, parameters };
  const keepsName = isDichotomousModel(item.model) && model.name !== 'graded';
  return { ...uncalibrated, model: keepsName ? uncalibrated.model : model.name, parameters };
}

function collectPlanWarnings(
  items: readonly CalibratedItem[],
  tallies: readonly ItemTally[],
  changed: readonly string[],
  settings: CalibrationSettings,
): Message[] {
  const listItems = (predicate: (item: CalibratedItem, tally: ItemTally) => boolean): { items: string[] } => ({
    items: items
      .filter((item, j) => item.status !== 'dropped' && item.status !== 'credited' && predicate(item, tallies[j]))
      .map(({ name }) => name),
  });
  const isUncalibrated = (item: CalibratedItem): boolean => item.parameters.length === 0;
  const isEstimated = (item: CalibratedItem): boolean => !isUncalibrated(item) && !isAnchor(item);
  const warnings = [
    {
      code: 'uncalibrated-no-answers',
      parameters: listItems((item, { answers }) => isUncalibrated(item) && answers === 0),
    },
    {
      code: 'uncalibrated-few-answers',
      parameters: {
        ...listItems((item, { answers }) => isUncalibrated(item) && answers > 0 && answers < MIN_CALIBRATION_EXAMINEES),
        minimum: MIN_CALIBRATION_EXAMINEES,
      },
    },
    {
      code: 'uncalibrated-constant-answers',
      parameters: listItems((item, { answers }) => isUncalibrated(item) && answers >= MIN_CALIBRATION_EXAMINEES),
    },
    { code: 'anchors-unanswered', parameters: listItems((item, { answers }) => isAnchor(item) && answers === 0) },
    { code: 'anchors-changed', parameters: listItems(({ name }) => changed.includes(name)) },
    {
      code: 'few-answers-per-parameter',
      parameters: {
        ...listItems(
          (item, { answers }) => isEstimated(item) && answers < MIN_ANSWERS_PER_PARAMETER * item.parameters.length,
        ),
        minimum: MIN_ANSWERS_PER_PARAMETER,
      },
    },
    {
      code: 'empty-category-without-priors',
      parameters: listItems(
        (item, { counts }) =>
          settings.priors === 'none' &&
          isEstimated(item) &&
          counts.includes(0) &&
          (item.format === 'scored' || (item.format === 'single' && !isKeyedItem(item))),
      ),
    },
    {
      code: 'calibration-invalid-marks',
      parameters: {
        ...listItems((_, { invalid }) => invalid > 0),
        responseCount: tallies.reduce((total, { invalid }) => total + invalid, 0),
      },
    },
  ] satisfies Message[];
  return warnings.filter(({ parameters }) => parameters.items.length > 0);
}

/** Determines which items are anchored, estimated or skipped. Throws if the design cannot be calibrated. */
export function planCalibration(
  inputResponses: Responses,
  settings: CalibrationSettings,
  previousCalibration?: Calibration,
): CalibrationPlan {
  const anchorSetting = (['anchorItems', 'drift'] as const).find((name) => settings[name] !== undefined);
  if (anchorSetting && !previousCalibration)
    throw new InputError({ code: 'setting-needs-anchors', parameters: { name: anchorSetting } });
  const { anchors, changed } = matchAnchors(inputResponses.items, previousCalibration, settings.anchorItems);
  const responses = recodeResponses(
    inputResponses,
    inputResponses.items.map((item, j) => anchors[j] ?? item),
  );
  const tallies = tallyItems(responses);
  const respondentCount = countRespondents(responses);
  checkBlanks(responses, tallies, respondentCount);

  const items = responses.items.map((item, j) => anchors[j] ?? addStartingValues(item, tallies[j], settings));
  const inFit = items.map(
    (item, j) => item.status === 'scored' && item.parameters.length > 0 && tallies[j].answers > 0,
  );
  const anchored = items.map((item, j) => inFit[j] && isAnchor(item));
  if (previousCalibration && !anchored.includes(true)) {
    const unansweredItems = previousCalibration.items.map(({ name }) => name).filter((name) => !changed.includes(name));
    throw new InputError({ code: 'no-usable-anchors', parameters: { unansweredItems, changedItems: changed } });
  }
  checkSampleSize(inFit.filter(Boolean).length, respondentCount);
  const unmappedForms = listUnmappedForms(responses);
  if (unmappedForms.length === 0) checkConnectivity(responses, inFit, anchored);
  const warnings = collectPlanWarnings(items, tallies, changed, settings);
  if (settings.model !== 'graded' && settings.markedModel === undefined && isModelOverridden(items, anchors, settings))
    warnings.push({ code: 'model-overridden-by-anchors', parameters: { model: settings.model } });
  if (unmappedForms.length > 1)
    warnings.unshift({ code: 'calibration-unmapped-versions', parameters: { forms: unmappedForms } });
  return { responses, items, tallies, warnings };
}
