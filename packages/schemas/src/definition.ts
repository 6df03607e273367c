import * as z from 'zod';
import { formSchema, itemDeclarationSchema } from './items';
import { LIMITS } from './limits';
import { fileReadingFields } from './reading';

const levelsSchema = z.array(z.number().int().min(0));

/** An item has one row, or a row for each option or step. */
export const MAX_Q_ROWS = 4 * LIMITS.items;

const qRowSchema = z.strictObject({
  item: z.string().min(1),
  option: z.string().min(1).optional(),
  /** Step n leads from the item's nth score to the next. */
  step: z.number().int().min(1).optional(),
  levels: levelsSchema,
  /** The wrong idea that choosing `option` points to. */
  misconception: z.string().min(1).max(500).optional(),
});

/** For each item, option or step, the level that it needs of each attribute, in the order of `attributes`. */
export const qMatrixSchema = z.object({
  attributes: z.array(z.string().min(1)).min(1),
  rows: z.array(qRowSchema).min(1).max(MAX_Q_ROWS),
});

export const hierarchySchema = z.array(z.object({ prerequisite: z.string(), attribute: z.string() }));

/** User-supplied ideal responses: for each profile, a level per attribute and a score per item. */
export const idealResponseTableSchema = z.object({
  attributes: z.array(z.string()),
  items: z.array(z.string()),
  rows: z
    .array(z.object({ levels: levelsSchema, scores: z.array(z.number()) }))
    .min(1)
    .max(LIMITS.profiles),
});

export const BLANK_RULES = ['omitted', 'not-administered'] as const;

/** A test's items, forms, Q-matrix and missing-response rules. A calibration is also a valid definition. */
export const testDefinitionSchema = z.object({
  items: z.array(itemDeclarationSchema).max(LIMITS.items).optional(),
  forms: z.array(formSchema).optional(),
  qMatrix: qMatrixSchema.optional(),
  hierarchy: hierarchySchema.optional(),
  idealResponses: idealResponseTableSchema.optional(),
  /** The meaning of a blank on an item of the examinee's form. The default is `omitted`. */
  blank: z.enum(BLANK_RULES).optional(),
  /** Further codes that mean a blank. */
  missing: z.array(z.string()).optional(),
  /** The column that identifies examinees, if it is not `id`. */
  id: z.string().optional(),
  ...fileReadingFields,
});

export type QMatrix = z.output<typeof qMatrixSchema>;
export type Hierarchy = z.output<typeof hierarchySchema>;
export type IdealResponseTable = z.output<typeof idealResponseTableSchema>;
export type BlankRule = (typeof BLANK_RULES)[number];
export type TestDefinition = z.output<typeof testDefinitionSchema>;
export type TestDefinitionInput = z.input<typeof testDefinitionSchema>;
