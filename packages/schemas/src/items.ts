import * as z from 'zod';
import { LIMITS } from './limits';

export const MARKED_FORMATS = ['single', 'subset', 'elimination', 'choose', 'true-false'] as const;
export const SCORED_MODELS = ['graded', 'gpcm', 'pcm', '3pl'] as const;
/** Models of right and wrong answers, which also apply to marked items. On scored items, `rasch` is `pcm` and `2pl` is `gpcm`. */
export const DICHOTOMOUS_MODELS = ['rasch', '2pl', '3pl'] as const;
export const MODEL_NAMES = [...SCORED_MODELS, 'rasch', '2pl'] as const;
export const MARKED_MODELS = ['option', ...DICHOTOMOUS_MODELS] as const;
/**
 * `pretest` items are calibrated but move nobody's score. `dropped` items are ignored. `credited` items add their top
 * score to the raw score of everyone who was given them, and are otherwise ignored.
 */
export const ITEM_STATUSES = ['scored', 'pretest', 'dropped', 'credited'] as const;

export type MarkedFormat = (typeof MARKED_FORMATS)[number];
export type ScoredModel = (typeof SCORED_MODELS)[number];
export type ModelName = (typeof MODEL_NAMES)[number];

export function isDichotomousModel(model: string | undefined): model is (typeof DICHOTOMOUS_MODELS)[number] {
  return DICHOTOMOUS_MODELS.some((name) => name === model);
}

const commonItemFields = {
  name: z.string().min(1),
  status: z.enum(ITEM_STATUSES).default('scored'),
  /** The subscore that the item counts in. */
  domain: z.string().trim().min(1).max(100).optional(),
};

const scoresSchema = z
  .array(z.number())
  .max(LIMITS.scoresPerItem)
  .refine(
    (scores) => scores.every((score, c) => c === 0 || score > scores[c - 1]),
    'scores must rise, with no repeats',
  );

export const scoredItemSchema = z.object({
  ...commonItemFields,
  format: z.literal('scored'),
  /** The possible scores in rising order. Category c is `scores[c]`. */
  scores: scoresSchema,
  /** Overrides the calibration's model for this item. */
  model: z.enum(MODEL_NAMES).optional(),
});

export const markedItemSchema = z
  .object({
    ...commonItemFields,
    format: z.enum(MARKED_FORMATS),
    options: z.array(z.string().min(1)).min(2, 'an item needs at least two options'),
    /** The right options. On a `single` item, any one of them is accepted. */
    key: z.array(z.string()),
    /** Overrides the calibration's model for this item. A calibrated item without it has the option model. */
    model: z.enum(MARKED_MODELS).optional(),
  })
  .superRefine(({ format, options, key }, context) => {
    const addIssue = (field: string, message: string): void =>
      context.addIssue({ code: 'custom', path: [field], message });
    const maxOptionCount = format === 'single' ? LIMITS.singleChoiceOptions : LIMITS.multiMarkOptions;
    if (options.length > maxOptionCount)
      addIssue('options', `a ${format} item may have at most ${maxOptionCount} options`);
    if (new Set(options.map((option) => option.toLowerCase())).size < options.length)
      addIssue('options', 'an option is repeated');
    if (new Set(key).size < key.length) addIssue('key', 'an option is repeated');
    for (const mark of key) if (!options.includes(mark)) addIssue('key', `"${mark}" is not one of the options`);
    if (key.length === 0 && format !== 'true-false') addIssue('key', 'the key needs at least one option');
    if (key.length === options.length && (format === 'single' || format === 'choose')) {
      addIssue(
        'key',
        `the key of a ${format} item cannot be every option; give the item the status "credited" instead`,
      );
    }
  });

export const itemSchema = z.discriminatedUnion('format', [scoredItemSchema, markedItemSchema]);

/** An item as users declare it. Without `scores`, a scored item's are those seen in the responses. */
export const itemDeclarationSchema = z.discriminatedUnion('format', [
  scoredItemSchema.extend({ scores: scoresSchema.optional() }),
  markedItemSchema,
]);

const [scoredDeclarationSchema, markedDeclarationSchema] = itemDeclarationSchema.options;

/** Item declarations from a request, in which an unknown field is an error. */
export const strictItemDeclarationsSchema = z
  .array(z.discriminatedUnion('format', [scoredDeclarationSchema.strict(), markedDeclarationSchema.strict()]))
  .max(LIMITS.items);

/** How a scrambled form presents an item. */
const printedItemSchema = z.strictObject({
  /** The item's number on the form, from 1. */
  position: z.int().min(1).optional(),
  /** The column that holds its answers, if no column is numbered `position`. */
  column: z.string().optional(),
  /** The item's options in the form's order: the form's first label stands for the first of them. */
  options: z.array(z.string()).optional(),
});

export const formSchema = z
  .strictObject({
    name: z.string().min(1),
    items: z.array(z.string()).min(1),
    /** For a scrambled form, an entry for each of `items`. */
    printed: z.array(printedItemSchema).optional(),
    /** Whether the form may be calibrated with others that it shares no items with, on a scale of its own. */
    unmapped: z.boolean().optional(),
  })
  .refine(({ items, printed = items }) => printed.length === items.length, {
    path: ['printed'],
    error: 'must have an entry for each item',
  });

export type ScoredItem = z.output<typeof scoredItemSchema>;
export type MarkedItem = z.output<typeof markedItemSchema>;
export type Item = ScoredItem | MarkedItem;
export type ItemDeclaration = z.output<typeof itemDeclarationSchema>;
export type FormDeclaration = z.output<typeof formSchema>;
