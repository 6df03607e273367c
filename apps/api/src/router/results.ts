import {
  eraseExaminee,
  getExamineeHistory,
  getGroupDetail,
  getResult,
  getResultSummary,
  getSurveyEstimates,
  getTrend,
  identifyExaminee,
  listGroupNames,
  listGroupSummaries,
  listItemDifferences,
  listOwnGroups,
  listResultChanges,
  listResultFiles,
  listResults,
  scoreSingleExaminee,
} from '@itemwise/programme';
import {
  CHANGE_KINDS,
  createPageSchema,
  examineeResultSchema,
  groupDetailSchema,
  groupNameSchema,
  groupPathSchema,
  groupSummarySchema,
  historyEntrySchema,
  idSchema,
  itemDifferenceSchema,
  ownGroupsSchema,
  pagingSchema,
  responseRecordSchema,
  RESULT_STATUSES,
  resultChangeSchema,
  runSummarySchema,
  surveyViewSchema,
  textSchema,
  trendPointSchema,
} from '@itemwise/schemas';
import * as z from 'zod';
import { createRoleProcedure, createRouter } from './base';

/** One of the two: a window, for its released results, or a run. */
const sourceSchema = z.strictObject({ windowId: idSchema.optional(), runId: idSchema.optional() });
const pagedSourceSchema = sourceSchema.extend(pagingSchema.shape);
const groupFilterSchema = z.strictObject({ column: textSchema, value: textSchema });
const searchSchema = textSchema.max(200).optional();
const examineeInputSchema = z.strictObject({ examineeId: z.string(), assessmentId: idSchema.optional() });

export const resultsRouter = createRouter({
  summary: createRoleProcedure('viewer', 'The distribution, the levels, and the accuracy of each cut')
    .input(sourceSchema)
    .output(runSummarySchema.extend({ runId: idSchema }))
    .query(({ ctx, input }) => getResultSummary(ctx.serviceContext, ctx.actor, input)),
  page: createRoleProcedure('viewer', "Examinees' results, filtered and searched")
    .input(
      pagedSourceSchema.extend({
        search: searchSchema,
        within: groupPathSchema.optional(),
        group: groupFilterSchema.optional(),
        level: z.string().optional(),
        status: z.enum(RESULT_STATUSES).optional(),
      }),
    )
    .output(createPageSchema(examineeResultSchema))
    .query(({ ctx, input }) => listResults(ctx.serviceContext, ctx.actor, input)),
  get: createRoleProcedure('viewer', "One examinee's result")
    .input(sourceSchema.extend({ examineeId: z.string() }))
    .output(examineeResultSchema)
    .query(({ ctx, input }) => getResult(ctx.serviceContext, ctx.actor, input)),
  groups: createRoleProcedure('viewer', 'Figures for each value of a group column')
    .input(
      pagedSourceSchema.extend({
        column: textSchema,
        within: groupPathSchema.optional(),
        search: searchSchema,
        value: textSchema.optional(),
      }),
    )
    .output(createPageSchema(groupSummarySchema))
    .query(({ ctx, input }) => listGroupSummaries(ctx.serviceContext, ctx.actor, input)),
  groupNames: createRoleProcedure(
    'viewer',
    "The first 100 groups that match, in one source or in an assessment's released windows",
  )
    .input(
      sourceSchema.extend({
        assessmentId: idSchema.optional(),
        column: textSchema,
        within: groupPathSchema.optional(),
        search: searchSchema,
      }),
    )
    .output(z.object({ groups: z.array(groupNameSchema), complete: z.boolean() }))
    .query(({ ctx, input }) => listGroupNames(ctx.serviceContext, ctx.actor, input)),
  group: createRoleProcedure('viewer', 'One nested group, beside the groups that contain it and the whole window')
    .input(sourceSchema.extend({ within: groupPathSchema }))
    .output(groupDetailSchema)
    .query(({ ctx, input }) => getGroupDetail(ctx.serviceContext, ctx.actor, input)),
  estimates: createRoleProcedure('viewer', 'Population estimates from plausible values, with their errors')
    .input(sourceSchema)
    .output(surveyViewSchema)
    .query(({ ctx, input }) => getSurveyEstimates(ctx.serviceContext, ctx.actor, input)),
  itemDifferences: createRoleProcedure(
    'viewer',
    'The items and wrong options on which a class differs most from everyone',
  )
    .input(sourceSchema.extend({ within: groupPathSchema }))
    .output(z.array(itemDifferenceSchema))
    .query(({ ctx, input }) => listItemDifferences(ctx.serviceContext, ctx.actor, input)),
  ownGroups: createRoleProcedure('viewer', "The groups of the caller's scope, in each assessment's latest release")
    .output(z.array(ownGroupsSchema))
    .query(({ ctx }) => listOwnGroups(ctx.serviceContext, ctx.actor)),
  trend: createRoleProcedure('viewer', "An assessment's released windows, or one group in them")
    .input(
      z.strictObject({
        assessmentId: idSchema,
        within: groupPathSchema.optional(),
        group: groupFilterSchema.optional(),
      }),
    )
    .output(z.array(trendPointSchema))
    .query(({ ctx, input }) => getTrend(ctx.serviceContext, ctx.actor, input)),
  history: createRoleProcedure('viewer', "An examinee's released results in every window")
    .input(examineeInputSchema)
    .output(z.array(historyEntrySchema))
    .query(({ ctx, input }) => getExamineeHistory(ctx.serviceContext, ctx.actor, input)),
  files: createRoleProcedure('viewer', 'The files that can be downloaded, with their paths')
    .input(sourceSchema)
    .output(z.array(z.object({ name: z.string(), path: z.string() })))
    .query(({ ctx, input }) => listResultFiles(ctx.serviceContext, ctx.actor, input)),
  changes: createRoleProcedure('analyst', "Whose results differ from those of the run's baseline")
    .input(pagedSourceSchema.extend({ kind: z.enum(CHANGE_KINDS).optional() }))
    .output(createPageSchema(resultChangeSchema))
    .query(({ ctx, input }) => listResultChanges(ctx.serviceContext, ctx.actor, input)),
});

export const examineesRouter = createRouter({
  // Not for viewers, who could infer the answer key from the scores.
  score: createRoleProcedure('analyst', 'Score one examinee at once, and store nothing')
    .input(sourceSchema.extend({ responses: responseRecordSchema }))
    .output(examineeResultSchema)
    .mutation(({ ctx, input }) => scoreSingleExaminee(ctx.serviceContext, ctx.actor, input)),
  identify: createRoleProcedure('admin', 'The assessments that hold an id, with the names uploaded under it')
    .input(z.strictObject({ examineeId: z.string() }))
    .output(z.array(z.object({ assessmentId: idSchema, assessmentName: z.string(), names: z.array(z.string()) })))
    .query(({ ctx, input }) => identifyExaminee(ctx.serviceContext, ctx.actor, input.examineeId)),
  erase: createRoleProcedure('admin', "Erase one examinee's responses and results")
    .input(examineeInputSchema)
    .output(z.object({ windows: z.int(), runs: z.int() }))
    .mutation(({ ctx, input }) => eraseExaminee(ctx.serviceContext, ctx.actor, input)),
});
