// HTTP code that the API and a worker's probe server share.
import type { AddressInfo } from 'node:net';
import { settlesWithin } from '@itemwise/jobs';
import { type Actor, requireRole } from '@itemwise/programme';
import { InputError } from '@itemwise/schemas';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import type { Runtime } from './runtime';
import type { ServiceSettings } from './settings';
import { checkReadiness } from './status';

export interface HttpServer {
  url: string;
  /** Every route, as `METHOD /path`. */
  routes: string[];
  close(): Promise<void>;
}

export function readBearerToken({ headers }: FastifyRequest): string | undefined {
  return /^Bearer (\S+)$/i.exec(headers.authorization ?? '')?.[1];
}

/** Registers `/health`, and `/metrics` for analysts. */
export function registerProbeRoutes(
  server: FastifyInstance,
  runtime: Runtime,
  authenticate: (request: FastifyRequest, runtime: Runtime) => Promise<Actor | undefined>,
): void {
  server.get<{ Querystring: { live?: string } }>('/health', async (request, reply) => {
    if (request.query.live !== undefined) return { live: true };
    const checks = await checkReadiness(runtime);
    const ready = Object.values(checks).every(Boolean);
    return reply.code(ready ? 200 : 503).send({ ready, ...checks });
  });
  server.get('/metrics', async (request, reply) => {
    requireRole(await authenticate(request, runtime), 'analyst');
    const { registry } = runtime.metrics;
    return reply.type(registry.contentType).send(await registry.metrics());
  });
}

export function formatListeningUrl(host: string, port: number): string {
  const hostname = host === '0.0.0.0' || host === '::' ? 'localhost' : host.includes(':') ? `[${host}]` : host;
  return `http://${hostname}:${port}`;
}

/** Starts listening. The returned `close` destroys the connections that remain after `graceSeconds`. */
export async function startListening(
  server: FastifyInstance,
  { host, port, graceSeconds }: ServiceSettings,
): Promise<Omit<HttpServer, 'routes'>> {
  try {
    await server.listen({ host, port });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EADDRINUSE') throw error;
    throw new InputError({ code: 'port-in-use', parameters: { port } });
  }
  return {
    url: formatListeningUrl(host, (server.server.address() as AddressInfo).port),
    async close() {
      const closing = server.close();
      if (!(await settlesWithin(graceSeconds * 1000, closing))) server.server.closeAllConnections();
      await closing;
    },
  };
}
