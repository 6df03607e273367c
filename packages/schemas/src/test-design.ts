import * as z from 'zod';
import { idealResponseTableSchema, qMatrixSchema } from './definition';
import { attributeSchema, itemRuleSchema } from './diagnosis';

/** A profile or a Q row: a level per attribute. */
const levelsSchema = z.array(z.int());

/** Whether one form distinguishes all profiles. */
const formDesignSchema = z.object({
  /** Absent for a test without forms. */
  form: z.string().optional(),
  identifiable: z.boolean(),
  distinctPatterns: z.int(),
  /** Sets of profiles with the same ideal responses. Only the first are listed; `confusedSets` counts them all. */
  confused: z.array(z.array(levelsSchema)),
  confusedSets: z.int(),
  /** Items to add that would distinguish them: a Q row, and the item of another form that has it, if there is one. */
  remedies: z.array(z.object({ levels: levelsSchema, item: z.string().optional() })),
});

/** The identifiability and ideal responses of a Q-matrix, which need no response data. */
export const testDesignSchema = z.object({
  /** Whether profiles and ideal responses are one to one on every form. */
  identifiable: z.boolean(),
  attributes: z.array(attributeSchema),
  profileCount: z.int(),
  rules: z.array(itemRuleSchema),
  forms: z.array(formDesignSchema),
  /** `reachability[k][l]` is 1 where attribute k is l itself, or a direct or indirect prerequisite of it. */
  reachability: z.array(z.array(z.int())),
  /** The paper's matrix R, as a Q row per item. */
  matrixR: z.array(levelsSchema),
  /** The first of the paper's matrices G_R. Each is R with the row at index `replaces` changed to `levels`. */
  matricesGR: z.array(z.object({ replaces: z.int(), levels: levelsSchema })),
  idealResponses: idealResponseTableSchema,
  /** For a polytomous Q-matrix: its reduction to 0 and 1, and ideal responses that keep the items' scores. */
  dichotomous: z.object({ qMatrix: qMatrixSchema, idealResponses: idealResponseTableSchema }).optional(),
});

export type FormDesign = z.output<typeof formDesignSchema>;
export type TestDesign = z.output<typeof testDesignSchema>;
