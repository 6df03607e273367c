import type { Batch, Window } from '@itemwise/database';
import type { batchSchema, Page, Paging } from '@itemwise/schemas';
import type * as z from 'zod';
import type { Actor, ServiceContext } from '../context';
import { findWindow } from '../lookup';

export type BatchDto = z.input<typeof batchSchema>;

export const LARGE_BATCH_FIELDS = { layout: true, replaces: true } as const;

export function toBatchDto(batch: Omit<Batch, 'layout' | 'replaces'>, { withdrawnBatches }: Window): BatchDto {
  const number = batch.number ?? 0;
  return { ...batch, number, withdrawn: withdrawnBatches.includes(number) };
}

/** Newest first. */
export async function listBatches(
  { database: { prisma } }: ServiceContext,
  actor: Actor,
  { windowId, cursor, limit }: Paging & { windowId: string },
): Promise<Page<BatchDto>> {
  const window = await findWindow(prisma, actor, windowId);
  const batches = await prisma.batch.findMany({
    where: { windowId, number: { lte: cursor ?? window.batchCount } },
    omit: LARGE_BATCH_FIELDS,
    orderBy: { number: 'desc' },
    take: limit + 1,
  });
  return {
    entries: batches.slice(0, limit).map((batch) => toBatchDto(batch, window)),
    nextCursor: batches.at(limit)?.number ?? null,
  };
}
