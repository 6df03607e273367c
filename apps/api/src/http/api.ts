import { extname } from 'node:path';
import { Readable } from 'node:stream';
import cors from '@fastify/cors';
import { startPeriodicTask } from '@itemwise/jobs';
import { openResultFile, RequestError, requireRole } from '@itemwise/programme';
import { idSchema, parseInput } from '@itemwise/schemas';
import { getServiceStatus, type Runtime } from '@itemwise/service';
import { fastifyTRPCPlugin, type FastifyTRPCPluginOptions } from '@trpc/server/adapters/fastify';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { SERVER_ERROR_CODES } from '../errors';
import { appRouter } from '../router/app-router';
import type { RequestContext } from '../router/base';
import { deleteStaleUploads } from '../router/upload';
import { type Admission, type AdmitRequest, createAdmissionControl } from './admission';
import { authenticateRequest, isCrossOrigin, readSessionCookie, setSessionCookie } from './authentication';
import { buildOpenApiDocument } from './openapi';
import { registerProviderRoutes } from './openid';
import { readJsonBody, readUploadChunks, reserveCalls } from './request-body';
import { createSignInLimiter, type SignInLimiter } from './sign-in-limits';

/** Large enough for a sign-in request. */
const MAX_ANONYMOUS_BODY_BYTES = 16 * 1024;
const UPLOAD_CLEANUP_INTERVAL_MS = 3_600_000;

const MEDIA_TYPES: Record<string, string> = {
  '.csv': 'text/csv; charset=utf-8',
  '.json': 'application/json; charset=utf-8',
  '.html': 'text/html; charset=utf-8',
  '.xlsx': 'application/vnd.openxmlformats-officedocument.spreadsheetml.sheet',
};

/** Each download route, with the parameter that names its source of results. */
const FILE_ROUTES = { '/files/:runId/:name': 'runId', '/files/windows/:windowId/:name': 'windowId' };

type Caller = Admission & Pick<RequestContext, 'recordsPaths'>;

function createRequestContext(
  runtime: Runtime,
  request: FastifyRequest,
  reply: FastifyReply,
  caller: Caller,
  limitSignIn: SignInLimiter,
): RequestContext {
  const { metrics, log, settings } = runtime;
  const { actor, serviceContext, recordsPaths, scheduleCall } = caller;
  return {
    serviceContext,
    actor,
    upload: { query: request.query, readChunks: (headBytes) => readUploadChunks(request, caller, headBytes) },
    recordsPaths,
    scheduleCall,
    session: readSessionCookie(request, runtime),
    hasProvider: settings.provider !== undefined,
    limitSignIn: (attempt, account) => limitSignIn(request, attempt, account),
    setSession: (session) => setSessionCookie(request, reply, runtime, session),
    requireSameOrigin() {
      if (isCrossOrigin(request, settings.publicUrl))
        throw new RequestError('FORBIDDEN', { code: 'cross-origin-session' });
    },
    getStatus: (caller) => getServiceStatus(runtime, caller),
    observeCall(procedure) {
      const timer = metrics.calls.startTimer();
      return (error) => {
        const outcome = error?.code ?? 'OK';
        const entry = {
          procedure,
          outcome,
          tokenId: actor?.tokenId,
          userId: actor?.userId,
          seconds: timer({ procedure, outcome }),
        };
        if (SERVER_ERROR_CODES.includes(outcome)) log.error({ ...entry, err: error?.cause ?? error }, 'call');
        else log[request.method === 'GET' && !error ? 'debug' : 'info'](entry, 'call');
      };
    },
  };
}

async function registerTrpcRoutes(
  server: FastifyInstance,
  runtime: Runtime,
  limitSignIn: SignInLimiter,
  admitRequest: AdmitRequest,
): Promise<void> {
  server.decorateRequest('caller');
  server.addHook('preParsing', async (request, reply, payload) => {
    const caller: Caller = await admitRequest(request, reply);
    request.setDecorator('caller', caller);
    // Reject unauthenticated requests that are chunked or exceed `MAX_ANONYMOUS_BODY_BYTES` before buffering the body.
    const { 'content-length': length = 0, 'transfer-encoding': chunked } = request.headers;
    if (chunked || Number(length) > MAX_ANONYMOUS_BODY_BYTES) requireRole(caller.actor, 'viewer');
    reserveCalls(request, caller);
    const isUpload = request.headers['content-type']?.startsWith('application/octet-stream');
    if (isUpload || !(chunked || Number(length) > 0)) return payload;
    const { stream, recordsPaths } = await readJsonBody(request, reply, caller);
    caller.recordsPaths = recordsPaths;
    return stream;
  });
  // tRPC buffers bodies without backpressure. It gets an empty body, and `withUpload` streams the real one.
  server.addContentTypeParser('application/octet-stream', (_request, _body, done) => done(null, ''));
  await server.register(fastifyTRPCPlugin, {
    prefix: '/trpc',
    trpcOptions: {
      router: appRouter,
      allowMethodOverride: true,
      // Only a multipart form, which no procedure takes, reaches tRPC unread.
      maxBodySize: MAX_ANONYMOUS_BODY_BYTES,
      createContext: ({ req, res }) =>
        createRequestContext(runtime, req, res, req.getDecorator<Caller>('caller'), limitSignIn),
    } satisfies FastifyTRPCPluginOptions<typeof appRouter>['trpcOptions'],
  });
}

/** Without the mark, Excel reads a CSV file in the system's code page. */
async function* prependByteOrderMark(content: Readable | Buffer): AsyncGenerator<Buffer | string> {
  yield '\ufeff';
  yield* Buffer.isBuffer(content) ? [content] : content;
}

/** Generates each chunk of a download as a call of its own, so that it takes turns with other organisations' calls. */
async function* scheduleChunks(content: Readable, { scheduleCall }: Admission): AsyncGenerator<Buffer> {
  try {
    const chunks = content[Symbol.asyncIterator]();
    for (;;) {
      const { done, value } = await scheduleCall('download', () => chunks.next());
      if (done) return;
      yield value;
    }
  } finally {
    content.destroy();
  }
}

export async function registerApiRoutes(server: FastifyInstance, runtime: Runtime): Promise<void> {
  // Other origins use bearer tokens, and are never sent cookies.
  await server.register(cors, {
    origin: runtime.settings.corsOrigins,
    exposedHeaders: ['content-disposition', 'retry-after'],
    maxAge: 600,
  });
  const limitSignIn = await createSignInLimiter(server);
  registerProviderRoutes(server, runtime, limitSignIn);
  const admitRequest = createAdmissionControl(runtime);
  await server.register((scope) => registerTrpcRoutes(scope, runtime, limitSignIn, admitRequest));
  let stopUploadCleanup: (() => Promise<void>) | undefined;
  server.addHook(
    'onListen',
    async () =>
      void (stopUploadCleanup = startPeriodicTask(UPLOAD_CLEANUP_INTERVAL_MS, deleteStaleUploads, runtime.warn)),
  );
  server.addHook('onClose', async () => stopUploadCleanup?.());

  for (const [url, idField] of Object.entries(FILE_ROUTES)) {
    server.get<{ Params: Record<string, string> }>(url, async (request, reply) => {
      const admission = await admitRequest(request, reply);
      const actor = requireRole(admission.actor, 'viewer');
      admission.reserveQuota('streams', 1);
      const { [idField]: id, name } = request.params;
      const source = { [idField]: parseInput(idSchema, id, idField) };
      const file = await admission.scheduleCall('files', () =>
        openResultFile(admission.serviceContext, actor, source, name),
      );
      const content = Buffer.isBuffer(file)
        ? file
        : Readable.from(scheduleChunks(file, admission), { objectMode: false });
      const isBrowserCsv = extname(name) === '.csv' && request.headers.authorization === undefined;
      // `openResultFile` accepts only generated file names, so `name` is safe in a header.
      return reply
        .type(MEDIA_TYPES[extname(name)] ?? 'text/plain')
        .header('content-disposition', `attachment; filename="${name}"`)
        .send(isBrowserCsv ? Readable.from(prependByteOrderMark(content), { objectMode: false }) : content);
    });
  }

  let document: object | undefined;
  server.get('/openapi.json', async (request) => {
    requireRole(await authenticateRequest(request, runtime), 'viewer');
    return (document ??= buildOpenApiDocument());
  });
}
