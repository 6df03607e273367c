import * as z from 'zod';
import { BLANK_RULES } from './definition';
import { idSchema } from './programme/fields';
import { reportingRulesSchema } from './reporting-rules';
import { omissionRulesSchema } from './settings';

/** The column `scoring_rules` of `item-bank.csv`: what a score depends on, besides the parameters and the forms. */
export const bankRulesSchema = omissionRulesSchema.extend({
  blank: z.enum(BLANK_RULES).default('omitted'),
  missing: z.array(z.string()).default([]),
  reporting: reportingRulesSchema.optional(),
});
export type BankRules = z.output<typeof bankRulesSchema>;

export const LINKING_METHOD_NAMES = {
  'stocking-lord': 'Stocking-Lord',
  haebara: 'Haebara',
  'mean-sigma': 'Mean-sigma',
} as const;

/** θ on the old scale is `slope`·θ + `intercept`. Mean-sigma is absent unless the items have difficulties that vary. */
export const linkingConstantsSchema = z.object({
  items: z.array(z.string()),
  methods: z.array(
    z.object({ method: z.enum(['stocking-lord', 'haebara', 'mean-sigma']), slope: z.number(), intercept: z.number() }),
  ),
});
export type LinkingConstants = z.output<typeof linkingConstantsSchema>;

/** In the logistic metric. `b` has the difficulty, thresholds or steps. The option model has none of them. */
const traditionalFields = { a: z.number().optional(), b: z.array(z.number()).optional(), c: z.number().optional() };

/** What one released window did with an item, or what the uploaded bank says of it. */
const itemHistoryEntrySchema = z.object({
  /** Null for the uploaded bank. */
  windowId: idSchema.nullable(),
  windowName: z.string().nullable(),
  /**
   * `estimated`: with no anchor to hold it. `changed`: likewise, because its key, options or scores changed. `released`:
   * estimated anew after it drifted. `drifted`: held although it drifted. `unused`: dropped, credited or without parameters.
   */
  role: z.enum(['uploaded', 'estimated', 'changed', 'pretest', 'anchor', 'released', 'drifted', 'unused']),
  /** The change in its expected score since the parameters that the window started from, as a proportion of its range. */
  shift: z.number().optional(),
  /** Of the test of drift, if that was significant. */
  p: z.number().optional(),
  key: z.array(z.string()).optional(),
  ...traditionalFields,
});
export type ItemHistoryEntry = z.output<typeof itemHistoryEntrySchema>;

/** The items of an assessment's uploaded bank and released windows. */
export const assessmentBankSchema = z.object({
  hasUpload: z.boolean(),
  items: z.array(
    z.object({
      item: z.string(),
      /** Null if the item cannot anchor the next window. */
      model: z.string().nullable(),
      ...traditionalFields,
      /** Earliest first. */
      history: z.array(itemHistoryEntrySchema),
    }),
  ),
});
export type AssessmentBank = z.output<typeof assessmentBankSchema>;
