import { existsSync } from 'node:fs';
import { join } from 'node:path';
import serveStatic from '@fastify/static';
import { resolvePackagePath } from '@itemwise/package-paths';
import type { FastifyInstance } from 'fastify';

/** Serves the portal's static files without authentication. Other HTML requests get index.html, for client-side routing. */
export async function registerPortalRoutes(server: FastifyInstance): Promise<void> {
  const root = resolvePackagePath('dist/portal');
  if (!existsSync(join(root, 'index.html'))) return;
  await server.register(serveStatic, { root, serve: false });
  // File names under assets/ contain a content hash.
  server.get<{ Params: { '*': string } }>('/assets/*', (request, reply) =>
    reply.sendFile(request.params['*'], join(root, 'assets'), { maxAge: '1y', immutable: true }),
  );
  server.get('/*', (request, reply) =>
    request.headers.accept?.includes('text/html') || request.url === '/'
      ? reply.sendFile('index.html')
      : reply.sendFile(request.url.split('?')[0]),
  );
}
