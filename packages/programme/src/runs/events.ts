import { setTimeout as sleep } from 'node:timers/promises';
import type { Prisma } from '@itemwise/database';
import { hasEnded } from '@itemwise/schemas';
import { type Actor, RequestError, type ServiceContext } from '../context';

const POLL_INTERVAL_MS = 100;

/** Yields the events with numbers above `after` until the run ends. The caller must have authorized access to the run. */
export async function* streamRunEvents(
  { database: { prisma } }: ServiceContext,
  actor: Actor,
  runId: string,
  after: number,
  signal?: AbortSignal,
): AsyncGenerator<Prisma.RunEventGetPayload<object>> {
  for (let lastNumber = after; !signal?.aborted; await sleep(POLL_INTERVAL_MS)) {
    const run = await prisma.run.findUnique({ where: { id: runId }, select: { state: true, eventCount: true } });
    if (run && run.eventCount > lastNumber) {
      if (actor.tokenId && (await prisma.token.count({ where: { id: actor.tokenId, revokedAt: null } })) === 0) {
        throw new RequestError('UNAUTHORIZED', { code: 'token-revoked' });
      }
      const number = { gt: lastNumber, lte: run.eventCount };
      yield* await prisma.runEvent.findMany({ where: { runId, number }, orderBy: { number: 'asc' } });
      lastNumber = run.eventCount;
    }
    if (!run || hasEnded(run.state)) return;
  }
}
