import { basename } from 'node:path';
import { readJson } from '@itemwise/io';
import {
  type BatchSubmission,
  discardAnalysis,
  getWindow,
  listBatches,
  previewAnalysis,
  previewBatch,
  submitAnalysis,
  submitBatch,
  withdrawBatch,
} from '@itemwise/programme';
import {
  analysisSchema,
  type AssessmentDefinition,
  assessmentDefinitionSchema,
  batchPreviewSchema,
  batchSchema,
  createPageSchema,
  idSchema,
  nameSchema,
  pagingSchema,
  parseInput,
  receiptSchema,
  responseRecordSchema,
  revisionSchema,
  textSchema,
} from '@itemwise/schemas';
import { octetInputParser } from '@trpc/server/http';
import * as z from 'zod';
import { createRoleProcedure, createRouter, MAX_JSON_BYTES, type RequestContext, voidSchema } from './base';
import { withUpload } from './upload';

const fileNameSchema = textSchema.min(1).default('responses');
const batchQuerySchema = z.strictObject({
  windowId: idSchema,
  name: fileNameSchema,
  correction: z.stringbool().default(false),
  revision: z.coerce.number().int().optional(),
});
const analysisQuerySchema = z.strictObject({
  name: fileNameSchema,
  /** Of the assessment and its reports. By default, the file's name. */
  title: nameSchema.optional(),
  /** The body starts with this many bytes of JSON, the definition. */
  definitionBytes: z.coerce.number().int().min(2).max(MAX_JSON_BYTES),
});

async function withSubmission<Result>(
  { serviceContext, actor, upload }: Required<Pick<RequestContext, 'serviceContext' | 'actor' | 'upload'>>,
  callback: (submission: BatchSubmission) => Promise<Result>,
): Promise<Result> {
  const { name, ...query } = parseInput(batchQuerySchema, upload.query, 'query');
  // Check access to the window before reading the body.
  await getWindow(serviceContext, actor, query.windowId);
  return withUpload(upload, 0, ({ path }) => callback({ ...query, source: { name, path } }));
}

function withAnalysisUpload<Result>(
  { upload }: Required<Pick<RequestContext, 'upload'>>,
  callback: (input: {
    name: string;
    definition: AssessmentDefinition;
    source: BatchSubmission['source'];
  }) => Promise<Result>,
): Promise<Result> {
  const { name, title = basename(name), definitionBytes } = parseInput(analysisQuerySchema, upload.query, 'query');
  return withUpload(upload, definitionBytes, async ({ head, path }) => {
    const definition = await readJson({ name: 'definition', bytes: head }, assessmentDefinitionSchema);
    return callback({ name: title, definition, source: { name, path } });
  });
}

export const batchesRouter = createRouter({
  list: createRoleProcedure('analyst', "A window's batches, newest first")
    .input(pagingSchema.extend({ windowId: idSchema }))
    .output(createPageSchema(batchSchema))
    .query(({ ctx, input }) => listBatches(ctx.serviceContext, ctx.actor, input)),
  submit: createRoleProcedure('analyst', 'Add a batch of records')
    .input(
      z.strictObject({
        windowId: idSchema,
        name: fileNameSchema,
        correction: z.boolean().default(false),
        revision: revisionSchema,
        records: z.array(responseRecordSchema),
      }),
    )
    .output(receiptSchema)
    .mutation(({ ctx, batchIndex = 0, input: { name, records, ...input } }) => {
      const recordsPath = ctx.recordsPaths?.get(batchIndex);
      const source = recordsPath ? { name, recordsPath } : { name, records };
      return submitBatch(ctx.serviceContext, ctx.actor, { ...input, source });
    }),
  upload: createRoleProcedure('analyst', 'Add a batch from a file')
    .meta({ query: batchQuerySchema })
    .input(octetInputParser)
    .output(receiptSchema)
    .mutation(({ ctx }) => withSubmission(ctx, (submission) => submitBatch(ctx.serviceContext, ctx.actor, submission))),
  withdraw: createRoleProcedure('analyst', "Take a batch out of its window's inputs")
    .input(z.strictObject({ batchId: idSchema, revision: revisionSchema }))
    .output(receiptSchema.omit({ duplicate: true }))
    .mutation(({ ctx, input }) => withdrawBatch(ctx.serviceContext, ctx.actor, input)),
  preview: createRoleProcedure('analyst', 'Say how a file would be read, and store nothing')
    .meta({ query: batchQuerySchema })
    .input(octetInputParser)
    .output(batchPreviewSchema)
    .mutation(({ ctx }) =>
      withSubmission(ctx, (submission) => previewBatch(ctx.serviceContext, ctx.actor, submission)),
    ),
});

export const analysesRouter = createRouter({
  submit: createRoleProcedure('analyst', 'Analyse one file, as an assessment of its own')
    .meta({ query: analysisQuerySchema })
    .input(octetInputParser)
    .output(analysisSchema.extend({ notes: batchPreviewSchema.shape.notes }))
    .mutation(({ ctx }) =>
      withAnalysisUpload(ctx, (input) =>
        submitAnalysis(ctx.serviceContext, ctx.actor, { ...input, windowName: 'Analysis', trigger: 'analysis' }),
      ),
    ),
  preview: createRoleProcedure('analyst', 'Say how a file or an export would be analysed, and store nothing')
    .meta({ query: analysisQuerySchema })
    .input(octetInputParser)
    .output(
      batchPreviewSchema.extend({
        definition: assessmentDefinitionSchema,
        idName: z.string().optional(),
        isExport: z.boolean(),
      }),
    )
    .mutation(({ ctx }) => withAnalysisUpload(ctx, (input) => previewAnalysis(ctx.serviceContext, input))),
  discard: createRoleProcedure('analyst', 'Remove an analysis that has not succeeded')
    .input(z.strictObject({ runId: idSchema }))
    .output(voidSchema)
    .mutation(({ ctx, input }) => discardAnalysis(ctx.serviceContext, ctx.actor, input.runId)),
});
