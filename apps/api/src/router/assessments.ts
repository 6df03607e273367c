import {
  createAssessment,
  deleteAssessment,
  getAssessment,
  getVersion,
  listAssessments,
  listScheduledTimes,
  listVersions,
  loadExample,
  requireRole,
  reviseAssessment,
  updateAssessment,
} from '@itemwise/programme';
import {
  analysisSchema,
  assessmentDefinitionSchema,
  assessmentRevisionSchema,
  assessmentSchema,
  definitionFilesSchema,
  idSchema,
  instantSchema,
  nameSchema,
  revisionSchema,
  scheduleSchema,
  testDefinitionSchema,
  textSchema,
  versionDetailSchema,
  versionSchema,
} from '@itemwise/schemas';
import * as z from 'zod';
import { createRoleProcedure, createRouter, voidSchema } from './base';
import { checkDefinitionModel } from './stated-model';

const assessmentInputSchema = z.strictObject({ assessmentId: idSchema });
const assessmentWriteSchema = assessmentInputSchema.extend({ revision: revisionSchema });

export const assessmentsRouter = createRouter({
  list: createRoleProcedure('viewer', "The organisation's assessments, newest first")
    .output(z.array(assessmentSchema))
    .query(({ ctx }) => listAssessments(ctx.serviceContext, ctx.actor)),
  get: createRoleProcedure('viewer', 'One assessment')
    .input(assessmentInputSchema)
    .output(assessmentSchema)
    .query(({ ctx, input }) => getAssessment(ctx.serviceContext, ctx.actor, input.assessmentId)),
  readDefinition: createRoleProcedure('analyst', 'Read definition files, laid over `base`, and store nothing')
    .input(z.strictObject({ files: definitionFilesSchema, base: testDefinitionSchema.optional() }))
    .output(testDefinitionSchema)
    .mutation(({ ctx, input: { files, base } }) => {
      const sources = Object.entries(files).map(([part, file]) => [
        part,
        file && { name: file.name, bytes: Buffer.from(file.base64, 'base64') },
      ]);
      return ctx.serviceContext.threads.run('readDefinition', [Object.fromEntries(sources), base]);
    }),
  create: createRoleProcedure('analyst', 'Create an assessment, with its first version')
    .input(z.strictObject({ name: nameSchema, definition: assessmentDefinitionSchema.prefault({}) }))
    .use(checkDefinitionModel)
    .output(assessmentSchema)
    .mutation(({ ctx, input }) => createAssessment(ctx.serviceContext, ctx.actor, input.name, input.definition)),
  update: createRoleProcedure('analyst', 'Rename, schedule rescoring, or (admins only) choose automatic release')
    .input(
      assessmentWriteSchema.extend({
        name: nameSchema.optional(),
        autoRelease: z.boolean().optional(),
        schedule: scheduleSchema.nullish(),
      }),
    )
    .output(assessmentSchema)
    .mutation(({ ctx, input }) => {
      if (input.autoRelease !== undefined) requireRole(ctx.actor, 'admin');
      return updateAssessment(ctx.serviceContext, ctx.actor, input.assessmentId, input);
    }),
  previewSchedule: createRoleProcedure('analyst', "A schedule's next three times")
    .input(scheduleSchema)
    .output(z.array(instantSchema))
    .query(({ input }) => listScheduledTimes(input)),
  revise: createRoleProcedure('analyst', 'Make the version for new windows, and for those that have not closed')
    .input(assessmentWriteSchema.extend({ definition: assessmentDefinitionSchema, reason: textSchema.default('') }))
    .use(checkDefinitionModel)
    .output(assessmentRevisionSchema)
    .mutation(({ ctx, input }) => reviseAssessment(ctx.serviceContext, ctx.actor, input)),
  versions: createRoleProcedure('analyst', "The assessment's versions, newest first")
    .input(assessmentInputSchema)
    .output(z.array(versionSchema))
    .query(({ ctx, input }) => listVersions(ctx.serviceContext, ctx.actor, input.assessmentId)),
  version: createRoleProcedure('analyst', 'A version with its definition: by default, the one for new windows')
    .input(assessmentInputSchema.extend({ number: z.int32().optional() }))
    .output(versionDetailSchema)
    .query(({ ctx, input }) => getVersion(ctx.serviceContext, ctx.actor, input.assessmentId, input.number)),
  delete: createRoleProcedure('admin', 'Delete an assessment, with all its responses and results')
    .input(assessmentWriteSchema)
    .output(voidSchema)
    .mutation(({ ctx, input }) => deleteAssessment(ctx.serviceContext, ctx.actor, input.assessmentId, input.revision)),
  loadExample: createRoleProcedure('analyst', 'Load the simulated example, and start its run')
    .output(analysisSchema)
    .mutation(({ ctx }) => loadExample(ctx.serviceContext, ctx.actor)),
});
