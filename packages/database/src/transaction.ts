import * as z from 'zod';
import type { Prisma, PrismaClient } from './generated/client';

const MAX_ATTEMPTS = 5;

/** Prisma's error for a deadlock or a serialization failure. Its `code` differs between raw and model queries. */
const conflictErrorSchema = z.object({
  meta: z.object({
    driverAdapterError: z.object({ cause: z.object({ kind: z.literal('TransactionWriteConflict') }) }),
  }),
});

/**
 * Runs `transaction`, and repeats it if Postgres aborts it to resolve a deadlock. Foreign key checks and cascades lock
 * rows in an order that callers do not control. `transaction` must have no effect outside the database.
 */
export async function runTransaction<Result>(
  prisma: PrismaClient,
  transaction: (tx: Prisma.TransactionClient) => Promise<Result>,
  options?: { isolationLevel: Prisma.TransactionIsolationLevel },
): Promise<Result> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await prisma.$transaction(transaction, options);
    } catch (error) {
      if (attempt === MAX_ATTEMPTS || !conflictErrorSchema.safeParse(error).success) throw error;
    }
  }
}
