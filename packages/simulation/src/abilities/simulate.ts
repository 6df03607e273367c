import { restoreFittedItem } from '@itemwise/model';
import { type Responses, tallyItems } from '@itemwise/responses';
import { createRandom, type Random } from '@itemwise/numerics';
import {
  type Calibration,
  CALIBRATION_FORMAT_VERSION,
  calibrationSettingsSchema,
  createWarningFields,
  itemSchema,
  parseInput,
  type TestDefinition,
} from '@itemwise/schemas';
import { assignForms, assignRandomItems, splitIntoForms } from './administration';
import { drawResponses, type SimulatedExaminees, STEPS_PER_UNIT } from './draw-responses';
import { type SimulationSettings, type SimulationSettingsInput, simulationSettingsSchema } from './settings';
import { drawItems } from './true-items';

export interface Simulation {
  /** With the carried columns `form` and `group`, where there are forms and groups. */
  responses: Responses;
  /** The test definition: items without parameters, forms, and the meaning of a blank. */
  definition: TestDefinition;
  /** Each examinee's true ability. */
  abilities: Float64Array;
  /** The true parameters, with all fit statistics set to 0. */
  calibration: Calibration;
}

function drawExaminees(settings: SimulationSettings, random: Random): SimulatedExaminees {
  const { examinees, groups = [{ name: '', share: 1, dif: [] }] } = settings;
  const proportions = groups.map(({ share }) => share);
  const steps = new Int32Array(examinees);
  const groupByExaminee = new Uint8Array(examinees);
  for (let i = 0; i < examinees; i++) {
    groupByExaminee[i] = random.categorical(proportions);
    const { mean = settings.mean, sd = settings.sd } = groups[groupByExaminee[i]];
    steps[i] = Math.round((mean + sd * random.normal()) * STEPS_PER_UNIT);
  }
  return { steps, groups, groupByExaminee };
}

/**
 * Simulates responses from known parameters, deterministically. Items, examinees and responses use separate random
 * streams, so a seed gives the same items for any examinee settings.
 */
export function simulate(input: SimulationSettingsInput = {}): Simulation {
  const settings = parseInput(simulationSettingsSchema, input, 'settings');
  const { seed, examinees, itemsEach, optionPairs, calibration: inputCalibration } = settings;
  const fitSettings =
    inputCalibration?.settings ?? calibrationSettingsSchema.parse({ optionPairs, seed, priors: 'weak' });
  const trueItems = inputCalibration?.items ?? drawItems(settings, fitSettings, createRandom(seed, 0));
  const items = trueItems.map((item) => itemSchema.parse(item));
  const names = items.map(({ name }) => name);

  const usesRandomItems = itemsEach !== undefined;
  const forms =
    settings.forms > 1 ? splitIntoForms(names, settings) : usesRandomItems ? undefined : inputCalibration?.forms;
  const administration = usesRandomItems
    ? assignRandomItems(examinees, items.length, itemsEach, createRandom(seed, 1))
    : assignForms(examinees, names, forms ?? [{ name: '', items: names }]);
  const simulatedExaminees = drawExaminees(settings, createRandom(seed, 2));
  const fitted = trueItems.map((item) => restoreFittedItem(item, fitSettings));
  const cells = drawResponses(
    names,
    fitted,
    simulatedExaminees,
    administration,
    settings.blanks,
    createRandom(seed, 3),
  );

  const createColumn = (getCell: (i: number) => string): string[] =>
    Array.from({ length: examinees }, (_, i) => getCell(i));
  const carried = new Map<string, string[]>();
  if (forms)
    carried.set(
      'form',
      createColumn((i) => forms[i % forms.length].name),
    );
  if (settings.groups)
    carried.set(
      'group',
      createColumn((i) => simulatedExaminees.groups[simulatedExaminees.groupByExaminee[i]].name),
    );
  const reading = { ...(forms && { forms }), blank: usesRandomItems ? 'not-administered' : 'omitted' } as const;
  const responses = { items, ids: createColumn((i) => String(i + 1)), ...administration, cells, carried, reading };

  const tallies = tallyItems(responses);
  return {
    responses,
    definition: { items, ...reading },
    abilities: new Float64Array(simulatedExaminees.steps).map((step) => step / STEPS_PER_UNIT),
    calibration: {
      formatVersion: CALIBRATION_FORMAT_VERSION,
      converged: true,
      logLikelihood: 0,
      iterations: 0,
      examinees,
      freeParameters: 0,
      settings: { ...fitSettings, method: 'em', group: undefined, weight: undefined },
      population: { mean: settings.mean, sd: settings.sd || 1 },
      ...reading,
      missing: [],
      items: trueItems.map((item, j) => ({
        ...item,
        answers: tallies[j].answers,
        parameters: item.parameters.map(({ name, estimate, held }) => ({
          name,
          estimate,
          ...(held === 'reference' && { held }),
        })),
      })),
      ...createWarningFields([{ code: 'simulated-true-parameters' }]),
    },
  };
}
