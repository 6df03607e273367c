// Loopback servers for the sign-in tests: an OpenID provider, and a reverse proxy that terminates TLS.
import { execFileSync } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempDisposableSync, readFileSync } from 'node:fs';
import { createServer, request as sendRequest, type Server } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Provider from 'oidc-provider';

async function listenOnLoopback(server: Server, resources: AsyncDisposableStack) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  resources.defer(() => void server.close().closeAllConnections());
  return (server.address() as AddressInfo).port;
}

function createCertificate() {
  using directory = mkdtempDisposableSync(join(tmpdir(), 'itemwise-tls-'));
  const path = join(directory.path, 'localhost.pem');
  const keyArgs = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', path];
  execFileSync('openssl', ['req', '-x509', '-subj', '/CN=localhost', ...keyArgs, '-out', path], { stdio: 'ignore' });
  return readFileSync(path);
}

/** Returns the proxy's origin. Its host is `localhost`, so that the provider at 127.0.0.1 is another site. */
export async function startTlsProxy(resources: AsyncDisposableStack, getTargetUrl: () => string) {
  const pem = createCertificate();
  const server = createTlsServer({ key: pem, cert: pem }, (request, response) => {
    const headers = { ...request.headers, 'x-forwarded-proto': 'https', 'x-forwarded-for': '192.0.2.1' };
    const upstream = sendRequest(getTargetUrl() + request.url, { method: request.method, headers }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode ?? 502, reply.headers)),
    );
    request.pipe(upstream).on('error', () => response.destroy());
  });
  return `https://localhost:${await listenOnLoopback(server, resources)}`;
}

/** Returns the service's variables for a provider whose login page has a link for each of `accounts`. */
export async function startProvider(resources: AsyncDisposableStack, origin: string, accounts: Record<string, object>) {
  const server = createServer();
  const issuer = `http://127.0.0.1:${await listenOnLoopback(server, resources)}`;
  const client = { client_id: 'itemwise', client_secret: 'test-secret', redirect_uris: [`${origin}/auth/callback`] };
  const provider = new Provider(issuer, {
    clients: [client],
    jwks: { keys: [generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ format: 'jwk' })] },
    claims: { email: ['email', 'email_verified'], profile: ['name', 'groups', 'itemwise_scope'] },
    // The built-in pages load fonts from another host.
    features: { devInteractions: { enabled: false } },
    ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
    renderError: (context, output) => void (context.body = JSON.stringify(output)),
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...accounts[sub] }) }),
  });
  const handleRequest = provider.callback();
  server.on('request', async (request, response) => {
    const { pathname, searchParams } = new URL(request.url ?? '', issuer);
    if (!pathname.startsWith('/interaction/')) return handleRequest(request, response);
    const accountId = searchParams.get('account');
    if (!accountId) {
      const links = Object.keys(accounts).map((account) => `<a href="?account=${account}">${account}</a>`);
      return response.setHeader('content-type', 'text/html').end(links.join(' '));
    }
    const grant = new provider.Grant({ accountId, clientId: client.client_id });
    grant.addOIDCScope('openid email profile');
    await provider.interactionFinished(request, response, {
      login: { accountId },
      consent: { grantId: await grant.save() },
    });
  });
  return {
    ITEMWISE_OIDC_ISSUER: issuer,
    ITEMWISE_OIDC_CLIENT_ID: client.client_id,
    ITEMWISE_OIDC_CLIENT_SECRET: client.client_secret,
  };
}
