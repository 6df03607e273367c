/** After waiting this long in all, the 429 response is returned. */
const MAX_TOTAL_DELAY_MS = 600_000;

function waitForDelay(delayMs: number, signal?: AbortSignal | null): Promise<unknown> {
  signal?.throwIfAborted();
  return new Promise((resolve, reject) => {
    const handleAbort = (): void => (clearTimeout(timer), reject(signal?.reason));
    const timer = setTimeout(() => resolve(signal?.removeEventListener('abort', handleAbort)), delayMs);
    signal?.addEventListener('abort', handleAbort);
  });
}

/** Calls `sendRequest` again after each 429 response that has `Retry-After` in seconds. Such a request has had no effect. */
export async function obeyRetryAfter(
  sendRequest: () => Promise<Response>,
  signal?: AbortSignal | null,
): Promise<Response> {
  for (let totalDelayMs = 0; ;) {
    const response = await sendRequest();
    const seconds = Number.parseInt(response.headers.get('retry-after') ?? '');
    // The jitter keeps clients that were refused together from returning together.
    const delayMs = 1000 * (seconds + Math.random());
    totalDelayMs += delayMs;
    if (response.status !== 429 || !(totalDelayMs <= MAX_TOTAL_DELAY_MS)) return response;
    await response.body?.cancel();
    await waitForDelay(delayMs, signal);
  }
}
