import * as z from 'zod';
import { codedMessageSchema } from './messages/types';

/** Most serious first. A `problem` calls for a decision before scores are released. */
export const FLAG_SEVERITIES = ['problem', 'warning', 'note'] as const;
export type FlagSeverity = (typeof FLAG_SEVERITIES)[number];

/** Each flag's stable code, with a short title. Only `reviewTest` raises `misfit` and `local-dependence`. */
export const FLAG_TITLES = {
  'likely-miskey': 'Likely miskey',
  'likely-reversed': 'Scores likely reversed',
  'negative-discrimination': 'Abler examinees do worse',
  dif: 'Differs by group',
  'nobody-answered': 'Nobody answered',
  'few-answers': 'Few answers',
  'everyone-right': 'Everyone right',
  'nobody-right': 'Nobody right',
  'same-answer': 'All answers the same',
  'low-discrimination': 'Low discrimination',
  'doubtful-option': 'Doubtful option',
  misfit: 'Poor fit',
  'local-dependence': 'Tied to another item',
  'often-omitted': 'Often omitted',
  'invalid-marks': 'Marks not permitted',
  'very-easy': 'Very easy',
  'very-hard': 'Very hard',
  'unused-option': 'Unused option or score',
} as const;
export type FlagCode = keyof typeof FLAG_TITLES;

export const itemFlagSchema = z.object({
  code: z.enum(Object.keys(FLAG_TITLES) as FlagCode[]),
  severity: z.enum(FLAG_SEVERITIES),
  /** The values in `message`, which differ by `code`. Absent in a review stored in format 1. */
  parameters: codedMessageSchema.shape.parameters.unwrap().optional(),
  /** A whole sentence, which does not repeat the item's name. */
  message: z.string(),
});
export type ItemFlag = z.output<typeof itemFlagSchema>;

/** The flags that concern the whole test, each with a short title. */
export const TEST_FLAG_TITLES = {
  'all-zero-examinees': 'A block of zero scores',
  'speeded-blanks': 'Speeded test',
  'speeded-zeros': 'Speeded test, coded as zeros',
} as const;
export type TestFlagCode = keyof typeof TEST_FLAG_TITLES;

export const testFlagSchema = itemFlagSchema
  .required()
  .extend({ code: z.enum(Object.keys(TEST_FLAG_TITLES) as TestFlagCode[]) });
export type TestFlag = z.output<typeof testFlagSchema>;

/** The items with the most serious flags first, and otherwise in their own order. */
export function flaggedFirst<Flagged extends { flags: ItemFlag[] }>(items: readonly Flagged[]): Flagged[] {
  const getSeverityRank = ({ flags }: Flagged): number =>
    flags.length > 0 ? FLAG_SEVERITIES.indexOf(flags[0].severity) : FLAG_SEVERITIES.length;
  return items.toSorted((left, right) => getSeverityRank(left) - getSeverityRank(right));
}
