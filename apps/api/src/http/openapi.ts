import { SOFTWARE_VERSION } from '@itemwise/package-paths';
import { codedMessageSchema, faultSchema } from '@itemwise/schemas';
import type { AnyTRPCProcedure } from '@trpc/server';
import * as z from 'zod';
import { appRouter } from '../router/app-router';
import type { ProcedureMeta } from '../router/base';

const errorSchema = z.object({
  error: z.object({
    message: z.string(),
    code: z.int().describe('The JSON-RPC number of data.code'),
    data: z.object({
      code: z.string(),
      httpStatus: z.int(),
      path: z.string().optional().describe('The procedure'),
      reason: codedMessageSchema,
      faults: z.array(faultSchema).nullable(),
    }),
  }),
});
const BINARY_CONTENT = { 'application/octet-stream': { schema: { type: 'string', format: 'binary' } } };
const FAILURE_RESPONSE = { default: { $ref: '#/components/responses/Failure' } };

function toJsonSchema(schema: z.ZodType, io: 'input' | 'output'): z.core.JSONSchema.BaseSchema {
  const { $schema, ...rest } = z.toJSONSchema(schema, { io, unrepresentable: 'any' });
  return rest;
}

function toJsonContent(schema: z.ZodType, io: 'input' | 'output'): object {
  return { 'application/json': { schema: toJsonSchema(schema, io) } };
}

function toQueryParameters(query: z.ZodObject): object[] {
  const { properties = {}, required = [] } = toJsonSchema(query, 'input');
  return Object.entries(properties).map(([name, schema]) => ({
    name,
    in: 'query',
    required: required.includes(name),
    schema,
  }));
}

function describeOperation(path: string, procedure: AnyTRPCProcedure): object {
  const { type, inputs, meta, output } = procedure._def as AnyTRPCProcedure['_def'] & {
    meta: ProcedureMeta;
    output: z.ZodType;
  };
  const [input = z.object({})] = inputs as z.ZodType[];
  const common = {
    operationId: path.replace('.', '_'),
    tags: [path.split('.')[0]],
    summary: meta.summary,
    ...(meta.role ? { description: `Needs the role ${meta.role}, or a higher one.` } : { security: [] }),
  };
  if (type === 'subscription') {
    const parameters = [{ name: 'input', in: 'query', required: true, content: toJsonContent(input, 'input') }];
    const content = { 'text/event-stream': { schema: meta.event && toJsonSchema(meta.event, 'output') } };
    const events = { description: "Server-sent events. The schema is that of each unnamed event's data.", content };
    return { get: { ...common, parameters, responses: { 200: events, ...FAILURE_RESPONSE } } };
  }
  const responseSchema = z.object({ result: z.object(output instanceof z.ZodVoid ? {} : { data: output }) });
  return {
    post: {
      ...common,
      parameters: meta.query && toQueryParameters(meta.query),
      requestBody: { required: true, content: meta.query ? BINARY_CONTENT : toJsonContent(input, 'input') },
      responses: {
        200: { description: 'Done', content: toJsonContent(responseSchema, 'output') },
        ...FAILURE_RESPONSE,
      },
    },
  };
}

/** Builds an OpenAPI document from the tRPC router, with each query and mutation as a POST. */
export function buildOpenApiDocument(): object {
  const procedures = Object.entries(appRouter._def.procedures) as unknown as [string, AnyTRPCProcedure][];
  const describeDownload = (operationId: string, idField: string): object => ({
    operationId,
    tags: ['results'],
    summary: 'Download a file that results.files lists',
    parameters: [idField, 'name'].map((name) => ({ name, in: 'path', required: true, schema: { type: 'string' } })),
    responses: { 200: { description: 'The file', content: BINARY_CONTENT }, ...FAILURE_RESPONSE },
  });
  return {
    openapi: '3.1.0',
    info: { title: 'Itemwise', version: SOFTWARE_VERSION },
    security: [{ token: [] }],
    components: {
      securitySchemes: { token: { type: 'http', scheme: 'bearer' } },
      responses: {
        Failure: {
          description: 'Refused, or failed',
          headers: { 'Retry-After': { description: 'With 429: the seconds to wait', schema: { type: 'integer' } } },
          content: toJsonContent(errorSchema, 'output'),
        },
      },
    },
    paths: {
      ...Object.fromEntries(
        procedures.map(([path, procedure]) => [`/trpc/${path}`, describeOperation(path, procedure)]),
      ),
      '/files/{runId}/{name}': { get: describeDownload('files_get', 'runId') },
      '/files/windows/{windowId}/{name}': { get: describeDownload('files_getReleased', 'windowId') },
    },
  };
}
