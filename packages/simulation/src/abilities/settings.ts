import { calibrationSchema, calibrationSettingsSchema, LIMITS, MARKED_FORMATS, SCORED_MODELS } from '@itemwise/schemas';
import * as z from 'zod';

/** A model for scored items, or a format of the option model. */
export const ITEM_KINDS = [...SCORED_MODELS, ...MARKED_FORMATS] as const;
export type ItemKind = (typeof ITEM_KINDS)[number];

/** Accepts one value for all items, or a list that is assigned to the items cyclically. */
function createCyclicListSchema<Value extends z.ZodType>(
  value: Value,
): z.ZodType<z.output<Value>[], z.input<Value> | z.input<Value>[]> {
  const list = z.preprocess((input) => (Array.isArray(input) ? input : [input]), z.array(value).min(1));
  return list as z.ZodType<z.output<Value>[], z.input<Value> | z.input<Value>[]>;
}

const createCountSchema = (minimum: number, maximum: number): z.ZodNumber => z.number().int().min(minimum).max(maximum);
const meanSchema = z.number().min(-10).max(10);
const sdSchema = z.number().min(0).max(10);

const groupSchema = z.strictObject({
  name: z.string().min(1),
  /** The group's size, relative to the others'. */
  share: z.number().positive().default(1),
  /** `mean` and `sd` default to the simulation's settings. */
  mean: meanSchema.optional(),
  sd: sdSchema.optional(),
  /** On these items, a member of ability θ answers as others do at `stretch`·θ − `shift`. */
  dif: z
    .array(z.strictObject({ item: z.string(), shift: z.number().default(0), stretch: z.number().default(1) }))
    .default([]),
});

export const simulationSettingsSchema = z
  .strictObject({
    seed: calibrationSettingsSchema.shape.seed,
    examinees: createCountSchema(1, LIMITS.examinees).default(1000),
    items: createCountSchema(1, LIMITS.items).default(20),
    model: createCyclicListSchema(z.enum(ITEM_KINDS)).default(['graded']),
    /** Of scored items. A `3pl` item always has two. */
    categories: createCyclicListSchema(createCountSchema(2, LIMITS.scoresPerItem)).default([4]),
    options: createCyclicListSchema(createCountSchema(2, LIMITS.singleChoiceOptions)).default([4]),
    optionPairs: z.boolean().default(true),
    /** Distribution of `3pl` guessing parameters: uniform on [0.10, 0.25], or the calibration prior. */
    guesses: z.enum(['usual', 'prior']).default('usual'),
    /** Its items, parameters and forms override the six settings above. */
    calibration: calibrationSchema.optional(),
    mean: meanSchema.default(0),
    sd: sdSchema.default(1),
    groups: z.array(groupSchema).min(1).max(100).optional(),
    /** Omission probability, independent of ability. */
    blanks: z.number().min(0).max(1).default(0),
    forms: createCountSchema(1, LIMITS.items).default(1),
    /** Number of items on every form. Defaults to a fifth of the items. */
    commonItems: createCountSchema(0, LIMITS.items).optional(),
    /** Number of randomly selected items per examinee. */
    itemsEach: createCountSchema(1, LIMITS.items).optional(),
  })
  .superRefine(({ groups = [], itemsEach, forms, blanks }, context) => {
    const addIssue = (field: string, message: string): void =>
      context.addIssue({ code: 'custom', path: [field], message });
    if (new Set(groups.map(({ name }) => name)).size < groups.length) addIssue('groups', 'a name is repeated');
    if (itemsEach !== undefined && forms > 1) addIssue('itemsEach', 'examinees get random items or forms, not both');
    if (itemsEach !== undefined && blanks > 0)
      addIssue('blanks', 'with random items, a file could not tell omissions from items that were not given');
  });

export type SimulationSettings = z.output<typeof simulationSettingsSchema>;
export type SimulationSettingsInput = z.input<typeof simulationSettingsSchema>;
export type SimulatedGroup = z.output<typeof groupSchema>;
