import { maxHeaderSize } from 'node:http';
import cookie from '@fastify/cookie';
import { type HttpServer, registerProbeRoutes, type Runtime, startListening } from '@itemwise/service';
import { getHTTPStatusCodeFromError } from '@trpc/server/http';
import { TRPC_ERROR_CODES_BY_KEY } from '@trpc/server/rpc';
import Fastify, { type FastifyError, type FastifyReply } from 'fastify';
import { ApiError, SERVER_ERROR_CODES, toApiError } from '../errors';
import { MAX_JSON_BYTES } from '../router/base';
import { registerApiRoutes } from './api';
import { authenticateRequest, getPublicOrigin } from './authentication';
import { registerPortalRoutes } from './portal';

const SECURITY_HEADERS = {
  // Plots use inline styles. There are no inline scripts or third-party resources.
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; font-src 'self'; " +
    "connect-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'same-origin',
  'x-frame-options': 'DENY',
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'permissions-policy': 'camera=(), geolocation=(), microphone=()',
  'cache-control': 'no-store',
};

/** Converts a Fastify 4xx error to a tRPC error. */
function convertFastifyError({ statusCode = 500, message }: FastifyError): ApiError | undefined {
  if (statusCode >= 500) return undefined;
  if (statusCode === 413)
    return new ApiError('PAYLOAD_TOO_LARGE', { code: 'json-body-too-large', parameters: { maxBytes: MAX_JSON_BYTES } });
  return new ApiError(statusCode === 415 ? 'UNSUPPORTED_MEDIA_TYPE' : 'BAD_REQUEST', {
    code: 'malformed-request',
    parameters: { detail: message },
  });
}

/** Sends `error` in the format of a procedure's error, so that clients handle one format. */
function sendError(reply: FastifyReply, error: ApiError): FastifyReply {
  const { code, message } = error;
  const httpStatus = getHTTPStatusCodeFromError(error);
  const data = { code, httpStatus, ...error.details };
  return reply
    .code(httpStatus)
    .type('application/json')
    .send({ error: { message, code: TRPC_ERROR_CODES_BY_KEY[code], data } });
}

/** Starts the HTTP server of the API and the portal. */
export async function startApi(runtime: Runtime): Promise<HttpServer> {
  const { settings, log, stopping } = runtime;
  const server = Fastify({
    bodyLimit: MAX_JSON_BYTES,
    // A batch names its calls in the path. One with too many gets tRPC's error, not the router's.
    routerOptions: { maxParamLength: maxHeaderSize },
    trustProxy: settings.trustedProxies,
  });
  const routes: string[] = [];
  server.addHook(
    'onRoute',
    ({ method, url }) => void routes.push(...[method].flat().map((methodName) => `${methodName} ${url}`)),
  );
  server.addHook('onRequest', async (request, reply) => {
    reply.headers(SECURITY_HEADERS);
    if (getPublicOrigin(request, settings).startsWith('https:'))
      reply.header('strict-transport-security', 'max-age=31536000');
    // Close event streams on shutdown. Their clients reconnect, to this process or another.
    if (!request.headers.accept?.includes('text/event-stream')) return;
    const destroyConnection = (): void => void request.raw.destroy();
    stopping.signal.addEventListener('abort', destroyConnection);
    reply.raw.once('close', () => stopping.signal.removeEventListener('abort', destroyConnection));
  });
  server.addHook('onResponse', async () => {
    if (stopping.signal.aborted) setImmediate(() => server.server.closeIdleConnections());
  });
  server.setNotFoundHandler((_request, reply) =>
    sendError(reply, new ApiError('NOT_FOUND', { code: 'not-found', parameters: { entity: 'path' } })),
  );
  server.setErrorHandler((error: FastifyError, request, reply) => {
    const apiError = convertFastifyError(error) ?? toApiError(error);
    if (SERVER_ERROR_CODES.includes(apiError.code))
      log.error({ err: error, route: request.routeOptions.url }, 'request');
    return sendError(reply, apiError);
  });
  await server.register(cookie);
  registerProbeRoutes(server, runtime, authenticateRequest);
  await registerApiRoutes(server, runtime);
  await registerPortalRoutes(server);
  return { ...(await startListening(server, settings)), routes };
}
