import * as z from 'zod';
import { idSchema } from './fields';
import { groupSummarySchema, reportingSchema } from './results';

export const groupNameSchema = groupSummarySchema.pick({ value: true, parents: true });

/** One nested group, with the totals of the levels above it. */
export const groupDetailSchema = z.object({
  /** The run's nested columns, outermost first. */
  columns: z.array(z.string()),
  group: groupSummarySchema,
  /** False for a level above the caller's scope. */
  inScope: z.boolean(),
  /** The groups that contain it, outermost first. */
  enclosing: z.array(groupSummarySchema),
  whole: groupSummarySchema.omit({ value: true, parents: true }),
  reporting: reportingSchema,
});

/** The groups of the caller's scope in an assessment's latest release that has any. */
export const ownGroupsSchema = z.object({
  assessmentId: idSchema,
  assessmentName: z.string(),
  windowId: idSchema,
  windowName: z.string(),
  columns: z.array(z.string()),
  groups: z.array(groupSummarySchema),
  reporting: reportingSchema,
});

const proportionFields = { proportion: z.number(), overallProportion: z.number() };

/** A group's and everyone's mean score on an item, as a proportion of its range, among those who answered. */
export const itemDifferenceSchema = z.object({
  item: z.string(),
  answers: z.int(),
  ...proportionFields,
  /** The wrong option that the group chose most in excess of everyone. */
  wrongOption: z.object({ label: z.string(), ...proportionFields }).nullable(),
});

export type GroupName = z.output<typeof groupNameSchema>;
export type GroupDetail = z.output<typeof groupDetailSchema>;
export type OwnGroups = z.output<typeof ownGroupsSchema>;
export type ItemDifference = z.output<typeof itemDifferenceSchema>;
