import {
  acknowledgeFlags,
  cancelRun,
  getFitArtefact,
  getRun,
  getSummaryArtefact,
  getTraces,
  listRuns,
  repeatRun,
  retryRun,
  startRun,
  streamRunEvents,
} from '@itemwise/programme';
import {
  calibrationSchema,
  createPageSchema,
  diagnosisModelSchema,
  diagnosisSummarySchema,
  idSchema,
  modelComparisonSchema,
  pagingSchema,
  revisionSchema,
  RUN_STATES,
  runEventSchema,
  runSchema,
  testReviewSchema,
  traceSchema,
} from '@itemwise/schemas';
import { tracked } from '@trpc/server';
import * as z from 'zod';
import { createRoleProcedure, createRouter, voidSchema } from './base';

const runInputSchema = z.strictObject({ runId: idSchema });

export const runsRouter = createRouter({
  list: createRoleProcedure('analyst', 'Runs, newest first')
    .input(
      pagingSchema
        .extend({
          assessmentId: idSchema.optional(),
          windowId: idSchema.optional(),
          states: z.array(z.enum(RUN_STATES)).optional(),
        })
        .prefault({}),
    )
    .output(createPageSchema(runSchema))
    .query(({ ctx, input }) => listRuns(ctx.serviceContext, ctx.actor, input)),
  get: createRoleProcedure('analyst', 'One run')
    .input(runInputSchema)
    .output(runSchema)
    .query(({ ctx, input }) => getRun(ctx.serviceContext, ctx.actor, input.runId)),
  progress: createRoleProcedure('analyst', "A run's events, until it ends")
    .meta({ event: runEventSchema })
    .input(
      runInputSchema.extend({
        lastEventId: z.coerce
          .number<string | number>()
          .int()
          .min(0)
          .max(2 ** 31 - 1)
          .nullish(),
      }),
    )
    .subscription(async ({ ctx, input, signal }) => {
      // Another organisation's run is refused here, before the stream begins.
      await getRun(ctx.serviceContext, ctx.actor, input.runId);
      return (async function* () {
        for await (const event of streamRunEvents(
          ctx.serviceContext,
          ctx.actor,
          input.runId,
          input.lastEventId ?? 0,
          signal,
        )) {
          yield tracked(String(event.number), runEventSchema.parse(event));
        }
      })();
    }),
  start: createRoleProcedure('analyst', "Run a window's pipeline now")
    .input(
      z.strictObject({
        windowId: idSchema,
        recalibrate: z.boolean().default(false),
        includeLate: z.boolean().default(false),
        revision: revisionSchema,
      }),
    )
    .output(runInputSchema)
    .mutation(({ ctx, input }) => startRun(ctx.serviceContext, ctx.actor, input.windowId, input)),
  cancel: createRoleProcedure('analyst', 'Stop a run')
    .input(runInputSchema)
    .output(voidSchema)
    .mutation(({ ctx, input }) => cancelRun(ctx.serviceContext, ctx.actor, input.runId)),
  retry: createRoleProcedure('analyst', 'Take up a failed or cancelled run where it stopped')
    .input(runInputSchema)
    .output(runInputSchema)
    .mutation(({ ctx, input }) => retryRun(ctx.serviceContext, ctx.actor, input.runId)),
  repeat: createRoleProcedure('analyst', 'Start a run on exactly the same inputs')
    .input(runInputSchema)
    .output(runInputSchema)
    .mutation(({ ctx, input }) => repeatRun(ctx.serviceContext, ctx.actor, input.runId)),
  acknowledge: createRoleProcedure('admin', "Accept some or all of a run's flags")
    .input(runInputSchema.extend({ keys: z.array(z.string()).optional() }))
    .output(voidSchema)
    .mutation(({ ctx, input }) => acknowledgeFlags(ctx.serviceContext, ctx.actor, input.runId, input.keys)),
  calibration: createRoleProcedure('analyst', "A run's calibration, once it has one")
    .input(runInputSchema)
    .output(calibrationSchema.nullable())
    .query(({ ctx, input }) => getFitArtefact(ctx.serviceContext, ctx.actor, input.runId, 'calibration')),
  review: createRoleProcedure('analyst', 'Item analysis, fit, DIF, curves, information and reliability')
    .input(runInputSchema)
    .output(testReviewSchema.nullable())
    .query(({ ctx, input }) => getFitArtefact(ctx.serviceContext, ctx.actor, input.runId, 'review')),
  comparison: createRoleProcedure('analyst', 'The comparison of models, if the definition asks for one')
    .input(runInputSchema)
    .output(modelComparisonSchema.nullable())
    .query(({ ctx, input }) => getFitArtefact(ctx.serviceContext, ctx.actor, input.runId, 'comparison')),
  diagnosis: createRoleProcedure('analyst', "A run's diagnosis model and summary, if it has a Q-matrix")
    .input(runInputSchema)
    .output(z.object({ model: diagnosisModelSchema, summary: diagnosisSummarySchema }).nullable())
    .query(async ({ ctx, input }) => {
      const summary = await getSummaryArtefact(ctx.serviceContext, ctx.actor, input.runId, 'diagnosisSummary');
      const model = await getFitArtefact(ctx.serviceContext, ctx.actor, input.runId, 'diagnosis');
      return model && summary && { model, summary };
    }),
  traces: createRoleProcedure('analyst', "Thinned MCMC draws of one item's parameters")
    .input(runInputSchema.extend({ item: z.string() }))
    .output(z.array(traceSchema))
    .query(({ ctx, input }) => getTraces(ctx.serviceContext, ctx.actor, input.runId, input.item)),
  description: createRoleProcedure('analyst', 'What a run found, in a few lines of text')
    .input(runInputSchema)
    .output(z.string().nullable())
    .query(({ ctx, input }) => getSummaryArtefact(ctx.serviceContext, ctx.actor, input.runId, 'description')),
});
