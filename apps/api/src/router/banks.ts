import { downloadItemBank, getItemBank, getRunLink, uploadItemBank } from '@itemwise/programme';
import {
  assessmentBankSchema,
  assessmentRevisionSchema,
  calibrationSettingsSchema,
  encodedFileSchema,
  idSchema,
  linkingConstantsSchema,
  revisionSchema,
} from '@itemwise/schemas';
import * as z from 'zod';
import { createRoleProcedure, createRouter } from './base';

const assessmentInputSchema = z.strictObject({ assessmentId: idSchema });
const tableInputSchema = assessmentInputSchema.extend({
  logisticConstant: calibrationSettingsSchema.shape.logisticConstant,
});

export const banksRouter = createRouter({
  get: createRoleProcedure('analyst', "An assessment's item bank, with each item's history and drift")
    .input(assessmentInputSchema)
    .output(assessmentBankSchema)
    .query(({ ctx, input }) => getItemBank(ctx.serviceContext, ctx.actor, input.assessmentId)),
  download: createRoleProcedure('analyst', 'The bank as the text of item-bank.csv, or null if there is none')
    .input(tableInputSchema)
    .output(z.string().nullable())
    .query(({ ctx, input }) => downloadItemBank(ctx.serviceContext, ctx.actor, input)),
  link: createRoleProcedure(
    'analyst',
    "A linked run's mean and SD, beside the linking constants of a separate calibration",
  )
    .input(z.strictObject({ runId: idSchema }))
    .output(linkingConstantsSchema.extend({ mean: z.number(), sd: z.number() }).nullable())
    .query(({ ctx, input }) => getRunLink(ctx.serviceContext, ctx.actor, input.runId)),
  upload: createRoleProcedure(
    'analyst',
    "Make a table of parameters or a calibration the assessment's anchors, or remove them",
  )
    .input(tableInputSchema.extend({ file: encodedFileSchema.nullable(), revision: revisionSchema }))
    .output(assessmentRevisionSchema)
    .mutation(({ ctx, input }) => uploadItemBank(ctx.serviceContext, ctx.actor, input)),
});
