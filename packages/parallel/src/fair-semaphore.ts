import { addAbortListener } from 'node:events';
import { Counter } from './counter';

export interface FairSemaphoreOptions {
  /** Permits that any key may hold. */
  sharedPermits: number;
  /** Further permits, for keys that hold none. */
  reservedPermits: number;
}

interface Waiter {
  key: string;
  grant(): void;
}

/** A semaphore that no key can exhaust. A free permit goes to the key that holds fewest, and then to the oldest waiter. */
export class FairSemaphore {
  private readonly heldCounts = new Counter();
  private readonly waiters = new Set<Waiter>();
  private totalHeldCount = 0;

  constructor(private readonly options: FairSemaphoreOptions) {}

  /** Runs `operation` with a permit. Aborting `signal` rejects a call that is still waiting for one. */
  async run<Result>(key: string, operation: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    await this.acquirePermit(key, signal);
    try {
      return await operation();
    } finally {
      this.changeHeldCount(key, -1);
      this.grantPermits();
    }
  }

  private async acquirePermit(key: string, signal?: AbortSignal): Promise<void> {
    signal?.throwIfAborted();
    const { promise, resolve, reject } = Promise.withResolvers<undefined>();
    const waiter = { key, grant: () => resolve(undefined) };
    const subscription = signal && addAbortListener(signal, () => this.waiters.delete(waiter) && reject(signal.reason));
    this.waiters.add(waiter);
    this.grantPermits();
    await promise.finally(() => subscription?.[Symbol.dispose]());
  }

  private changeHeldCount(key: string, change: number): void {
    this.heldCounts.changeCount(key, change);
    this.totalHeldCount += change;
  }

  private grantPermits(): void {
    const { sharedPermits, reservedPermits } = this.options;
    const getHeldCount = (waiter: Waiter): number => this.heldCounts.getCount(waiter.key);
    while (this.waiters.size > 0) {
      const next = this.waiters
        .values()
        .reduce((first, waiter) => (getHeldCount(waiter) < getHeldCount(first) ? waiter : first));
      if (this.totalHeldCount >= sharedPermits + (getHeldCount(next) > 0 ? 0 : reservedPermits)) return;
      this.waiters.delete(next);
      this.changeHeldCount(next.key, 1);
      next.grant();
    }
  }
}
