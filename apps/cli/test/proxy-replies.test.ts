import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { createTemporaryDirectory, runItemwise } from '@itemwise/testing';
import { createTRPCClient, httpLink } from '@trpc/client';
import { expect, onTestFinished, test } from 'vitest';
import { type AppRouter, fetchFromService } from '../../api/src/router-type';

const HTML = { 'content-type': 'text/html' };
const JSON_TYPE = { 'content-type': 'application/json' };

async function startProxy(respond: (request: IncomingMessage, response: ServerResponse) => void) {
  const server = createServer(respond).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

test.each([
  [413, HTML, 'PAYLOAD_TOO_LARGE', 'proxy-body-too-large'],
  [413, JSON_TYPE, 'PAYLOAD_TOO_LARGE', 'proxy-body-too-large'],
  [401, HTML, 'FORBIDDEN', 'proxy-denied'],
  [502, HTML, 'BAD_GATEWAY', 'proxy-service-unreachable'],
  [503, {}, 'BAD_GATEWAY', 'proxy-service-unreachable'],
  [504, HTML, 'GATEWAY_TIMEOUT', 'proxy-timeout'],
  [200, HTML, 'FORBIDDEN', 'proxy-web-page'],
  [302, { location: '/sign-in?state=secret' }, 'FORBIDDEN', 'proxy-redirect'],
  [404, HTML, 'BAD_GATEWAY', 'foreign-reply'],
])('the library reads HTTP %i with %o as %s', async (status, headers, code, reasonCode) => {
  const body = headers === JSON_TYPE ? '{"error":"too large"}' : '<html></html>';
  const url = await startProxy((_request, response) => response.writeHead(status, headers).end(body));
  const api = createTRPCClient<AppRouter>({ links: [httpLink({ url: `${url}/trpc`, fetch: fetchFromService })] });
  await expect(api.session.me.query()).rejects.toMatchObject({ data: { code, reason: { code: reasonCode } } });
});

test.each([
  { action: 'answers 413', exitCode: 2, text: /proxy .* too large \(HTTP 413\)/ },
  { action: 'closes the connection', exitCode: 1, text: /closed during the upload/ },
])('the command says so if a proxy $action during an upload', async ({ action, exitCode, text }) => {
  const url = await startProxy((request, response) => {
    if (request.method === 'GET') response.writeHead(200, JSON_TYPE).end('{"result":{"data":{}}}');
    else if (action === 'answers 413') response.writeHead(413, HTML).end('<h1>Request Entity Too Large</h1>');
    else request.destroy();
  });
  const args = ['run', 'examples/responses.csv', '--items', 'examples/items.csv', '--out', createTemporaryDirectory()];
  const { code, stderr } = await runItemwise([...args, '--server', url], { ITEMWISE_TOKEN: 'token' });
  expect(stderr).toMatch(text);
  expect(code).toBe(exitCode);
});
