import {
  adoptAssessmentChanges,
  closeWindow,
  createAdjudication,
  createWindow,
  deleteWindow,
  getWindow,
  getWindowStatus,
  hideReleaseNote,
  listReleases,
  listWindows,
  previewAdjudication,
  previewRelease,
  previewRollback,
  releaseRun,
  reviseWindow,
  rollBackRelease,
  updateWindow,
} from '@itemwise/programme';
import {
  adjudicationSchema,
  assessmentDefinitionSchema,
  assessmentRevisionSchema,
  idSchema,
  nameSchema,
  releasePreviewSchema,
  releaseSchema,
  revisionSchema,
  rollbackPreviewSchema,
  textSchema,
  timeZoneSchema,
  windowSchema,
  windowStatusSchema,
  windowTimeSchema,
} from '@itemwise/schemas';
import * as z from 'zod';
import { createRoleProcedure, createRouter, voidSchema } from './base';
import { checkDefinitionModel } from './stated-model';

const windowInputSchema = z.strictObject({ windowId: idSchema });
const windowWriteSchema = windowInputSchema.extend({ revision: revisionSchema });
const timeFields = { opensAt: windowTimeSchema.nullish(), closesAt: windowTimeSchema.nullish() };
const proposalSchema = windowWriteSchema.extend({
  changes: z.array(adjudicationSchema).min(1).max(1_000),
  holdHarmless: z.boolean().default(false),
});
const rescoringSchema = z.object({ version: z.int(), runId: idSchema.nullable() });

export const windowsRouter = createRouter({
  list: createRoleProcedure('viewer', "An assessment's windows, earliest first")
    .input(z.strictObject({ assessmentId: idSchema }))
    .output(z.array(windowSchema))
    .query(async ({ ctx, input }) =>
      (await listWindows(ctx.serviceContext, ctx.actor, input.assessmentId)).map((window) =>
        hideReleaseNote(ctx.actor, window),
      ),
    ),
  get: createRoleProcedure('viewer', 'One window')
    .input(windowInputSchema)
    .output(windowSchema)
    .query(async ({ ctx, input }) =>
      hideReleaseNote(ctx.actor, await getWindow(ctx.serviceContext, ctx.actor, input.windowId)),
    ),
  status: createRoleProcedure('analyst', "A window's state, its pending changes and the next action")
    .input(windowInputSchema)
    .output(windowStatusSchema)
    .query(({ ctx, input }) => getWindowStatus(ctx.serviceContext, ctx.actor, input.windowId)),
  create: createRoleProcedure('analyst', 'Create a window')
    .input(
      z.strictObject({
        assessmentId: idSchema,
        name: nameSchema,
        timeZone: timeZoneSchema.default('UTC'),
        ...timeFields,
      }),
    )
    .output(windowSchema)
    .mutation(({ ctx, input }) => createWindow(ctx.serviceContext, ctx.actor, input.assessmentId, input)),
  update: createRoleProcedure('analyst', "Change a window's name or times")
    .input(
      windowWriteSchema.extend({ name: nameSchema.optional(), timeZone: timeZoneSchema.optional(), ...timeFields }),
    )
    .output(windowSchema)
    .mutation(({ ctx, input }) => updateWindow(ctx.serviceContext, ctx.actor, input.windowId, input)),
  revise: createRoleProcedure('analyst', 'Give one window a new definition, such as other cut scores, and rescore it')
    .input(windowWriteSchema.extend({ definition: assessmentDefinitionSchema, reason: textSchema.default('') }))
    .use(checkDefinitionModel)
    .output(rescoringSchema)
    .mutation(({ ctx, input }) => reviseWindow(ctx.serviceContext, ctx.actor, input)),
  adoptChanges: createRoleProcedure('analyst', "Apply the assessment's changes that the window lacks, and rescore it")
    .input(windowWriteSchema)
    .output(rescoringSchema)
    .mutation(({ ctx, input }) => adoptAssessmentChanges(ctx.serviceContext, ctx.actor, input)),
  delete: createRoleProcedure('admin', 'Delete a window that has no release, with its responses and runs')
    .input(windowWriteSchema)
    .output(voidSchema)
    .mutation(({ ctx, input }) => deleteWindow(ctx.serviceContext, ctx.actor, input)),
  close: createRoleProcedure('analyst', 'Close a window now, and start its pipeline')
    .input(windowWriteSchema)
    .output(z.object({ runId: idSchema.nullable() }))
    .mutation(({ ctx, input }) => closeWindow(ctx.serviceContext, ctx.actor, input.windowId, input)),
});

export const adjudicationsRouter = createRouter({
  preview: createRoleProcedure('analyst', 'Start a run that shows what the changes would do')
    .input(proposalSchema)
    .output(z.object({ runId: idSchema }))
    .mutation(({ ctx, input }) => previewAdjudication(ctx.serviceContext, ctx.actor, input)),
  create: createRoleProcedure('analyst', 'Make the changes a new version of one window, and rescore it')
    .input(
      proposalSchema.extend({
        reason: textSchema.trim().min(1),
        carryForward: z.boolean().default(true),
      }),
    )
    .output(rescoringSchema.extend({ skippedWindows: assessmentRevisionSchema.shape.skippedWindows }))
    .mutation(({ ctx, input }) => createAdjudication(ctx.serviceContext, ctx.actor, input)),
});

export const releasesRouter = createRouter({
  list: createRoleProcedure('analyst', "A window's releases, newest first")
    .input(windowInputSchema)
    .output(z.array(releaseSchema))
    .query(({ ctx, input }) => listReleases(ctx.serviceContext, ctx.actor, input.windowId)),
  preview: createRoleProcedure('analyst', 'What releasing a run would change for viewers')
    .input(z.strictObject({ runId: idSchema }))
    .output(releasePreviewSchema)
    .query(({ ctx, input }) => previewRelease(ctx.serviceContext, ctx.actor, input.runId)),
  previewRollBack: createRoleProcedure('analyst', 'What rolling back the release in force would change and revert')
    .input(z.strictObject({ releaseId: idSchema }))
    .output(rollbackPreviewSchema)
    .query(({ ctx, input }) => previewRollback(ctx.serviceContext, ctx.actor, input.releaseId)),
  create: createRoleProcedure('admin', "Make a run's results the official ones")
    .input(
      z.strictObject({
        runId: idSchema,
        note: textSchema.default(''),
        despiteNoConvergence: z.boolean().default(false),
        comparable: z.boolean().optional(),
        revision: revisionSchema,
      }),
    )
    .output(releaseSchema)
    .mutation(({ ctx, input }) => releaseRun(ctx.serviceContext, ctx.actor, input)),
  rollBack: createRoleProcedure('admin', 'Withdraw the release in force, and return the one that takes its place')
    .input(z.strictObject({ releaseId: idSchema, keepChanges: z.boolean().default(false), revision: revisionSchema }))
    .output(releaseSchema.nullable())
    .mutation(({ ctx, input }) => rollBackRelease(ctx.serviceContext, ctx.actor, input)),
});
