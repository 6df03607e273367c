// Shares the event loop and the database connections between organisations.
import { settlesWithin } from '@itemwise/jobs';
import { Counter, FairSemaphore } from '@itemwise/parallel';

/** For each procedure, so that a slow one delays no other. */
const CALL_PERMITS = { sharedPermits: 4, reservedPermits: 32 };
/** An organisation with more calls in progress than this has a backlog. */
const MAX_PRIORITY_CALLS = 4;
const PRIORITY_DURATION_MS = 200;

export class CallScheduler {
  private readonly semaphores = new Map<string, FairSemaphore>();
  private readonly callCounts = new Counter();
  /** The owner of each call that has priority. Its promise settles when it ends, or after `PRIORITY_DURATION_MS`. */
  private readonly priorityCalls = new Map<Promise<unknown>, string>();

  /**
   * Runs `call` when `owner` has a permit for `procedure`. A call of an owner with a backlog also lets other owners'
   * recent calls finish first, because each of their queries would otherwise wait a turn of a busy event loop.
   */
  async schedule<Result>(
    owner: string,
    procedure: string,
    call: () => Promise<Result>,
    signal: AbortSignal,
  ): Promise<Result> {
    const semaphore = this.semaphores.getOrInsertComputed(procedure, () => new FairSemaphore(CALL_PERMITS));
    const startCall = async (): Promise<Result> => {
      if (this.callCounts.getCount(owner) <= MAX_PRIORITY_CALLS) return this.runWithPriority(owner, call);
      await Promise.all([...this.priorityCalls].flatMap(([ended, other]) => (other === owner ? [] : [ended])));
      return call();
    };
    this.callCounts.changeCount(owner, 1);
    return semaphore.run(owner, startCall, signal).finally(() => this.callCounts.changeCount(owner, -1));
  }

  private runWithPriority<Result>(owner: string, call: () => Promise<Result>): Promise<Result> {
    const result = call();
    const ended: Promise<unknown> = settlesWithin(PRIORITY_DURATION_MS, result).then(() =>
      this.priorityCalls.delete(ended),
    );
    this.priorityCalls.set(ended, owner);
    return result;
  }
}
