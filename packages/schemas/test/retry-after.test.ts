import { fetchFromService } from '@itemwise/schemas';
import { expect, onTestFinished, test, vi } from 'vitest';

/** Answers the first request with 429 and `headers`, and later ones with 200. Returns the bodies that it received. */
function mockService(headers: Record<string, string>) {
  const bodies: string[] = [];
  const spy = vi.spyOn(globalThis, 'fetch').mockImplementation(async (_, init) => {
    bodies.push(await new Response(init.body).text());
    return Response.json({}, bodies.length === 1 ? { status: 429, headers } : {});
  });
  onTestFinished(() => spy.mockRestore());
  return bodies;
}

async function* streamBody() {
  yield Buffer.from('body');
}

test.each([
  ['text', 'body', { 'retry-after': '0' }, 200],
  ['an iterable', { [Symbol.asyncIterator]: streamBody }, { 'retry-after': '0' }, 200],
  ['an iterator', streamBody(), { 'retry-after': '0' }, 429],
  ['text, without Retry-After', 'body', {}, 429],
  ['text, with a delay of an hour', 'body', { 'retry-after': '3600' }, 429],
])('after a 429, %s is sent again only if that can succeed', async (_, body, headers, status) => {
  const bodies = mockService(headers);
  expect((await fetchFromService('/trpc', { method: 'POST', body })).status).toBe(status);
  expect(bodies).toEqual(status === 200 ? ['body', 'body'] : ['body']);
});

test('aborting ends the wait', async () => {
  const bodies = mockService({ 'retry-after': '500' });
  const controller = new AbortController();
  const response = fetchFromService('/trpc', controller);
  await vi.waitUntil(() => bodies.length > 0);
  controller.abort();
  await expect(response).rejects.toMatchObject({ name: 'AbortError' });
});
