// Classical item statistics and DIF, as plain JSON. A statistic that does not apply, or that the data leave undefined, is
// absent. Shares and means are weighted if a weight is named; counts never are.
import * as z from 'zod';
import { ITEM_STATUSES, MARKED_FORMATS } from './items';
import { codedMessageSchema } from './messages/types';
import { itemFlagSchema, testFlagSchema } from './review-flags';
import { statisticSchema } from './statistic';

/** A row of an item's option table: an option of a marked item, or a score of a scored one. */
const optionStatisticsSchema = z.object({
  label: z.string(),
  /** Whether it is in the key, or is the top score. */
  keyed: z.boolean(),
  /** How many chose it. In `elimination`, to choose an option is to leave it standing. */
  count: statisticSchema,
  /** Of those who answered. */
  share: statisticSchema.optional(),
  /** The correlation of choosing it with the rest score. */
  itemRest: statisticSchema.optional(),
  /** The mean rest score of those who chose it, in SDs from the mean of all who answered. */
  meanRest: statisticSchema.optional(),
});

export const chiSquareTestSchema = z.object({
  chiSquare: statisticSchema,
  df: statisticSchema,
  p: statisticSchema,
});
export type ChiSquareTest = z.output<typeof chiSquareTestSchema>;

/** Negligible, moderate and large. */
const ETS_CLASSES = ['A', 'B', 'C'] as const;
export type EtsClass = (typeof ETS_CLASSES)[number];

/** One group against the reference group, on one item. Effects are positive where the item favours `group`. */
const groupDifSchema = z.object({
  group: z.string(),
  /** Among examinees with the same raw score. With more than two scores, it is Mantel's test. */
  mantelHaenszel: chiSquareTestSchema
    .extend({
      etsClass: z.enum(ETS_CLASSES),
      /** The standardised mean difference in the item's score, over the item's SD. */
      effectSize: statisticSchema,
      /** Of a right/wrong item: the reference group's odds over this group's, and MH D-DIF = −2.35·ln of that. */
      oddsRatio: statisticSchema.optional(),
      delta: statisticSchema.optional(),
      deltaSe: statisticSchema.optional(),
    })
    .optional(),
  /** Among examinees of the same ability. */
  model: chiSquareTestSchema
    .extend({
      /** In the mean score, as a share of the item's range. */
      difference: statisticSchema,
      /** The size of all that the test looks at, without a sign. ETS class B begins at about 0.17. */
      effectSize: statisticSchema,
    })
    .optional(),
});
export type GroupDif = z.output<typeof groupDifSchema>;

export const itemStatisticsSchema = z.object({
  item: z.string(),
  format: z.enum(['scored', ...MARKED_FORMATS]),
  status: z.enum(ITEM_STATUSES),
  /** Of a marked item. */
  key: z.array(z.string()).optional(),
  answers: statisticSchema,
  /** Blanks on the examinee's own form, and marks that the format does not permit. */
  omitted: statisticSchema,
  invalid: statisticSchema,
  /** Of those who answered. A marked item scores 1 for its key, and otherwise 0. */
  meanScore: statisticSchema.optional(),
  sd: statisticSchema.optional(),
  /** The mean score as a share of the item's range, so the share right on a right/wrong item. High is easy. */
  difficulty: statisticSchema.optional(),
  /** The correlation of the item's score with the rest score. */
  itemRest: statisticSchema.optional(),
  options: z.array(optionStatisticsSchema),
  /** With the flag `likely-miskey`: the likelier key, as an item's `key` takes it. */
  suggestedKey: z.array(z.string()).optional(),
  /** An entry for each group but the reference group. */
  dif: z.array(groupDifSchema).optional(),
  /** Most serious first. */
  flags: z.array(itemFlagSchema),
});
export type ItemStatistics = z.output<typeof itemStatisticsSchema>;

const difGroupsSchema = z.object({
  column: z.string(),
  /** The largest group, unless `referenceGroup` names another. */
  reference: z.string(),
  /** The reference group first, each with the mean and SD of its abilities. */
  groups: z.array(
    z.object({
      group: z.string(),
      examinees: statisticSchema,
      mean: statisticSchema.optional(),
      sd: statisticSchema.optional(),
      /** The items that purification excluded from the matching of this group with the reference group, if any. */
      excludedItems: z.array(z.string()).optional(),
    }),
  ),
});
export type DifGroups = z.output<typeof difGroupsSchema>;

export const itemAnalysisSchema = z.object({
  /** Those who answered anything. */
  examinees: statisticSchema,
  /** Cronbach's alpha of the raw score, if everyone had the same scored items. */
  alpha: statisticSchema.optional(),
  /** If a group column is named, and has two groups large enough to compare. */
  dif: difGroupsSchema.optional(),
  /** The flags of the whole test. Absent if there are none. */
  flags: z.array(testFlagSchema).optional(),
  /** In the order of the calibration. `flaggedFirst` sorts them for review. */
  items: z.array(itemStatisticsSchema),
  /** What was left out, and why, in plain words. */
  notes: z.array(z.string()),
  /** The code and parameters of each of `notes`. Absent in a review stored in format 1. */
  codedNotes: z.array(codedMessageSchema).optional(),
});
export type ItemAnalysis = z.output<typeof itemAnalysisSchema>;
