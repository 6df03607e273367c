import { type Actor, findActorByToken, RequestError } from '@itemwise/programme';
import { type HttpServer, readBearerToken, registerProbeRoutes, type Runtime, startListening } from '@itemwise/service';
import Fastify, { type FastifyRequest } from 'fastify';

async function authenticateBearer(request: FastifyRequest, { serviceContext }: Runtime): Promise<Actor | undefined> {
  const token = readBearerToken(request);
  return token ? findActorByToken(serviceContext.database, token) : undefined;
}

/** Starts a worker's HTTP server, which has only `/health` and `/metrics`. */
export async function startProbes(runtime: Runtime): Promise<HttpServer> {
  const server = Fastify();
  server.setErrorHandler((error, _request, reply) => {
    if (error instanceof RequestError) {
      return reply.code(error.code === 'UNAUTHORIZED' ? 401 : 403).send({ error: { message: error.message } });
    }
    runtime.warn(error);
    return reply.code(500).send();
  });
  registerProbeRoutes(server, runtime, authenticateBearer);
  return { ...(await startListening(server, runtime.settings)), routes: ['GET /health', 'GET /metrics'] };
}
