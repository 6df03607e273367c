import * as z from 'zod';
import { groupSteps } from '@itemwise/classification';
import { checkDefinition, type Responses } from '@itemwise/responses';
import { createRandom, type Random } from '@itemwise/numerics';
import {
  calibrationSettingsSchema,
  hierarchySchema,
  InputError,
  LIMITS,
  type OutputTable,
  parseInput,
  type QMatrix,
  qMatrixSchema,
  type Item,
  strictItemDeclarationsSchema,
  hasOptionOrStepRows,
  type TestDefinition,
} from '@itemwise/schemas';
import { createGeneratingTest, GENERATING_RULES, type GeneratingTest } from './generating-model';
import { expandQRows, Q_ROW_KINDS } from './row-expansion';
import { createResponseGenerator, NOISE_RULES } from './noise';
import { drawProfiles, POPULATIONS } from './populations';
import { createAttributeNames, createHierarchy, drawQMatrix, STRUCTURES } from './structures';

const MAX_CELLS = 2 ** 30;

/** The defaults are a condition of the paper's Study 2. */
export const diagnosisSimulationSchema = z.object({
  examinees: z.number().int().min(1).max(LIMITS.examinees).default(1000),
  items: z.number().int().min(1).max(LIMITS.items).default(35),
  /** Each attribute's top level. */
  topLevels: z.array(z.number().int().min(1).max(20)).min(1).max(100).default([1, 2, 4]),
  structure: z.enum(STRUCTURES).default('independent'),
  /** Maximum number of attributes that a generated item requires. */
  mostNeeds: z.number().int().min(1).optional(),
  /** A custom design, which overrides the four settings above. */
  qMatrix: qMatrixSchema.optional(),
  hierarchy: hierarchySchema.optional(),
  /** The format, options and key of the items that have option rows in `qMatrix`. By default they are single-choice. */
  itemDefinitions: strictItemDeclarationsSchema.optional(),
  /** Splits each item's row into a row for each of four options, or for each step. */
  qRows: z.enum(Q_ROW_KINDS).default('item'),
  /** `conjunctive` makes DINA data, and `disjunctive` DINO data. Under every rule but `additive`, items are dichotomous. */
  rule: z.enum(GENERATING_RULES).default('additive'),
  population: z.enum(POPULATIONS).default('normal'),
  /** The probability that a response is not the ideal one. */
  slippage: z.number().min(0).max(1).default(0.2),
  noise: z.enum(NOISE_RULES).default('near'),
  seed: calibrationSettingsSchema.shape.seed,
});

export type DiagnosisSimulationInput = z.input<typeof diagnosisSimulationSchema>;

export interface DiagnosisSimulation {
  responses: Responses;
  definition: TestDefinition & { qMatrix: QMatrix };
  /** The true levels, `[attribute][examinee]`. */
  levels: Uint8Array[];
  /** The same as a table: `id`, and a column per attribute. */
  truth: OutputTable;
}

/** A simulation, with what generated it. */
export interface GeneratedData extends DiagnosisSimulation {
  settings: z.output<typeof diagnosisSimulationSchema>;
  test: GeneratingTest;
  profiles: Uint16Array;
  proportions: Float64Array;
}

/** The validated Q-matrix and hierarchy, and the items that have option rows. */
function createDesign(settings: GeneratedData['settings'], random: Random): DiagnosisSimulation['definition'] {
  const names = settings.qMatrix?.attributes ?? createAttributeNames(settings.topLevels.length);
  const hierarchy = settings.hierarchy ?? createHierarchy(settings.structure, names);
  const stated = settings.qMatrix ?? drawQMatrix(settings, hierarchy, random);
  if (settings.qRows !== 'item' && (hasOptionOrStepRows(stated) || settings.itemDefinitions))
    throw new InputError({ code: 'q-rows-already-split' });
  const expanded = expandQRows(stated, settings.qRows, random);
  const { qMatrix = expanded.qMatrix, items } = checkDefinition({
    qMatrix: expanded.qMatrix,
    items: expanded.items ?? settings.itemDefinitions,
  });
  const optionItemNames = new Set(qMatrix.rows.flatMap(({ item, option }) => (option === undefined ? [] : item)));
  return {
    qMatrix,
    ...checkDefinition({ qMatrix, ...(hierarchy.length > 0 && { hierarchy }) }),
    items: items?.filter(({ name }) => optionItemNames.has(name)).map((item) => ({ ...item, status: 'scored' })),
  };
}

export function generateData(input: DiagnosisSimulationInput, random?: Random): GeneratedData {
  const settings = parseInput(diagnosisSimulationSchema, input, 'settings');
  const { examinees } = settings;
  const generator = random ?? createRandom(settings.seed);
  const design = createDesign(settings, generator);
  const names = design.qMatrix.attributes;
  const test = createGeneratingTest(design, settings.rule, generator);
  const groups = groupSteps(test.items);
  const itemCount = groups.length;
  if (examinees * itemCount > MAX_CELLS)
    throw new InputError({
      code: 'simulation-too-large',
      parameters: { responseCount: examinees * itemCount, limit: MAX_CELLS },
    });

  const items = groups.map(([{ item, rule, scores }]): Item =>
    item.format === 'scored' && rule.step === undefined ? { ...item, scores } : item,
  );
  const { profiles, proportions } = drawProfiles(test, settings.population, examinees, generator);
  const drawOutcomes = createResponseGenerator(test, settings.noise, settings.slippage, generator);
  const outcomes = new Uint16Array(test.items.length);
  const cells = new Uint16Array(examinees * itemCount);
  profiles.forEach((t, i) => {
    drawOutcomes(t, outcomes);
    for (let j = 0, first = 0; j < itemCount; first += groups[j++].length) {
      // The category of an item with steps is the number that are passed before the first failure.
      for (let n = first; n < first + groups[j].length && outcomes[n] > 0; n++) cells[i * itemCount + j] += outcomes[n];
    }
  });

  const ids = Array.from(profiles, (_, i) => String(i + 1));
  const levels = names.map((_, k) =>
    new Uint8Array(examinees).map((_, i) => test.space.levels[profiles[i] * names.length + k]),
  );
  return {
    responses: {
      items,
      ids,
      forms: [Uint16Array.from(items.keys())],
      examineeForms: new Uint32Array(examinees),
      offsets: new Uint32Array(examinees + 1).map((_, i) => i * itemCount),
      cells,
      carried: new Map(),
      reading: {},
    },
    definition: { ...design, items },
    levels,
    truth: [{ name: 'id', values: ids }, ...names.map((name, k) => ({ name, values: levels[k] }))],
    settings,
    test,
    profiles,
    proportions,
  };
}

/** Simulates responses from known profiles, as in Sun et al. (2013). `random` overrides the `seed` setting. */
export function simulateDiagnosis(input: DiagnosisSimulationInput = {}, random?: Random): DiagnosisSimulation {
  const { responses, definition, levels, truth } = generateData(input, random);
  return { responses, definition, levels, truth };
}
