import { createHash } from 'node:crypto';
import { type DatabaseClient, splitIntoChunks, writeRoster } from '@itemwise/database';
import { type BatchPreview, formatCount, type receiptSchema } from '@itemwise/schemas';
import type * as z from 'zod';
import { recordAuditEntry } from '../access/audit';
import { reviseAssessment } from '../assessments/propagation';
import { type Actor, RequestError, type ServiceContext } from '../context';
import { checkRevision, findWindow, lockAssessment, type WindowWithRelations } from '../lookup';
import { getVersionKey } from '../runs/current-runs';
import { commitAndDispatchRuns } from '../runs/insert-run';
import { appendLateBatches } from '../runs/late-runs';
import { getWindowState } from '../windows/window-times';
import { LARGE_BATCH_FIELDS, toBatchDto } from './batch-queries';
import {
  type BatchSubmission,
  checkWindowAccepts,
  findCurrentLocations,
  findDuplicateId,
  prepareBatch,
  type PreparedBatch,
} from './prepare-batch';

type Receipt = z.input<typeof receiptSchema>;

/** How often a submission is read again because a concurrent change has invalidated its checks. */
const MAX_ATTEMPTS = 25;

/** Reads and checks a batch as `submitBatch` would, and stores nothing. */
export async function previewBatch(
  context: ServiceContext,
  actor: Actor,
  submission: BatchSubmission,
): Promise<BatchPreview> {
  const window = await findWindow(context.database.prisma, actor, submission.windowId);
  const { preview, duplicateOf } = await prepareBatch(context, window, submission, true);
  return { ...preview, duplicate: duplicateOf !== undefined, late: getWindowState(window) === 'closed' };
}

/** Whether the checks of `batch`, which were made on the window as it was `before`, still hold. */
async function isStillValid(
  db: DatabaseClient,
  batch: PreparedBatch,
  before: WindowWithRelations,
  window: WindowWithRelations,
): Promise<boolean> {
  const hasSameInputs =
    getVersionKey(window.version) === getVersionKey(before.version) &&
    window.withdrawnBatches.length === before.withdrawnBatches.length &&
    window.erasures === before.erasures &&
    getWindowState(window) === getWindowState(before);
  if (!hasSameInputs || window.batchCount === before.batchCount) return hasSameInputs;
  if (await findDuplicateId(db, window.id, batch.digest)) return false;
  return (await findCurrentLocations(db, window, batch.roster, before.batchCount)).size === 0;
}

/** Publishes a written batch by assigning its number. The caller must hold the assessment's lock. */
async function acceptBatch(
  tx: DatabaseClient,
  actor: Actor,
  window: WindowWithRelations,
  id: string,
  batch: PreparedBatch,
): Promise<Receipt> {
  const { name, examinees, correction, digest, replaces } = batch;
  checkWindowAccepts(window, name, examinees);
  const number = window.batchCount + 1;
  const late = getWindowState(window) === 'closed';
  const accepted = await tx.batch.update({
    where: { id },
    data: { number, digest, firstRow: window.rowCount, late, replaces },
    omit: LARGE_BATCH_FIELDS,
  });
  const counts = {
    batchCount: number,
    onTimeBatches: late ? window.onTimeBatches : number,
    rowCount: window.rowCount + examinees,
    examinees: window.examinees + examinees - replaces.length,
    revision: window.revision + Number(correction),
  };
  await tx.window.updateMany({ where: { id: window.id }, data: counts });
  const kind = `${late ? 'late ' : ''}${correction ? 'correction' : 'batch'}`;
  const message = `Accepted a ${kind} of ${formatCount(examinees, 'examinee')} into "${window.name}", as batch ${number}.`;
  await recordAuditEntry(tx, actor, 'batch.accept', message, { window, subjectId: id });
  return {
    batch: toBatchDto(accepted, window),
    duplicate: false,
    runId: await appendLateBatches(tx, actor, { ...window, ...counts }),
  };
}

/**
 * Stores a batch atomically: its rows are written in short transactions, and are invisible until it is accepted.
 * Returns undefined, and stores nothing, if the window has changed in a way that needs the batch to be checked again.
 */
export async function storeBatch(
  context: ServiceContext,
  actor: Actor,
  before: WindowWithRelations,
  batch: PreparedBatch,
  revision?: number,
): Promise<Receipt | undefined> {
  const { prisma } = context.database;
  const { name, examinees, correction } = batch;
  const layout = JSON.stringify(batch.layout);
  const layoutKey = createHash('md5').update(layout).digest('hex');
  const { id } = await prisma.batch.create({
    data: { windowId: before.id, name, examinees, correction, replaces: [], layout, layoutKey, createdBy: actor.name },
    select: { id: true },
  });
  let receipt: Receipt | undefined;
  try {
    // Write the roster first, so that erasure can find the responses of an interrupted upload.
    await writeRoster(prisma, before.id, id, batch.roster);
    for (const parts of splitIntoChunks(batch.parts, 8)) {
      await prisma.batchPart.createMany({ data: parts.map((part) => ({ ...part, batchId: id })) });
    }
    receipt = await commitAndDispatchRuns(context, async (tx) => {
      await lockAssessment(tx, actor, before.assessmentId);
      const window = checkRevision(await findWindow(tx, actor, before.id), revision);
      return (await isStillValid(tx, batch, before, window)) ? acceptBatch(tx, actor, window, id, batch) : undefined;
    });
    return receipt;
  } catch (error) {
    // Erasing one of its examinees, or deleting its window, deletes an unaccepted batch.
    if ((await prisma.batch.count({ where: { id } })) > 0) throw error;
    return undefined;
  } finally {
    // If the database is unreachable, `deleteExpiredRecords` deletes the unaccepted batch later.
    if (!receipt) await prisma.batch.deleteMany({ where: { id, number: null } }).catch(() => {});
  }
}

export async function submitBatch(
  context: ServiceContext,
  actor: Actor,
  submission: BatchSubmission,
): Promise<Receipt> {
  const { prisma } = context.database;
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    const window = await findWindow(prisma, actor, submission.windowId);
    const batch = await prepareBatch(context, window, submission);
    if (batch.duplicateOf) {
      const original = await prisma.batch.findUniqueOrThrow({
        where: { id: batch.duplicateOf },
        omit: LARGE_BATCH_FIELDS,
      });
      return { batch: toBatchDto(original, window), duplicate: true, runId: null };
    }
    if (batch.adoptedDefinition) {
      const reason = `The items of ${batch.name}`;
      await reviseAssessment(context, actor, {
        assessmentId: window.assessmentId,
        definition: batch.adoptedDefinition,
        reason,
      });
      continue;
    }
    const receipt = await storeBatch(context, actor, window, batch, submission.revision);
    if (receipt) return { ...receipt, notes: batch.preview.notes };
  }
  throw new RequestError('CONFLICT', { code: 'window-changed-during-upload' });
}
