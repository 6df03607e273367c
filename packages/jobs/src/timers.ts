import { setTimeout as sleep } from 'node:timers/promises';

/** Resolves to whether `work` settles within `timeoutMs`. Does not cancel it. */
export async function settlesWithin(timeoutMs: number, work: Promise<unknown>): Promise<boolean> {
  const timer = new AbortController();
  const onSettled = (): boolean => true;
  try {
    return await Promise.race([work.then(onSettled, onSettled), sleep(timeoutMs, false, { signal: timer.signal })]);
  } finally {
    timer.abort();
  }
}

/** Runs `work` now and `intervalMs` after each completion. The returned function stops it and awaits the current call. */
export function startPeriodicTask(
  intervalMs: number,
  work: () => Promise<void>,
  onError: (error: unknown) => void,
): () => Promise<void> {
  const stop = new AbortController();
  const loop = (async () => {
    while (!stop.signal.aborted) {
      await work().catch(onError);
      await sleep(intervalMs, undefined, { signal: stop.signal }).catch(() => {});
    }
  })();
  return () => (stop.abort(), loop);
}
