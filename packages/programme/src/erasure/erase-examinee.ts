import {
  type DatabaseClient,
  deleteUnacceptedBatches,
  findExamineeLocations,
  packResults,
  parseAdjudications,
  parseBatchLayout,
  PART_ROWS,
  type Prisma,
  removeFromRoster,
  removeResponseRow,
  type RosterLocation,
  type Run,
  selectResults,
  unpackResponses,
  unpackResults,
  type Window,
} from '@itemwise/database';
import { recordRunEvent } from '@itemwise/jobs';
import type { Responses } from '@itemwise/responses';
import { type Adjudication, formatCount, isSameColumn, renderMessage, UNCODED } from '@itemwise/schemas';
import { eraseAuditReferences, recordAuditEntry } from '../access/audit';
import { getActiveBatches, includesBatch, isEmptyBatchSet } from '../batches/batch-sets';
import { type Actor, RequestError, type ServiceContext } from '../context';
import { findAssessment, getVersionById, lockWindow, type WindowWithRelations } from '../lookup';
import { buildSearchTerms, foldSearchText } from '../results/search-terms';
import { parseRunFailure } from '../runs/failure';
import { commitAndDispatchRuns } from '../runs/insert-run';
import { addHoldRun, appendLateBatches } from '../runs/late-runs';
import { addRun } from '../runs/planning';
import { deleteRunSummaries } from '../runs/summarization';

/** Failures whose text can name an examinee without a parameter that holds the id. */
const FREE_TEXT_CODES = [UNCODED, 'computation-failed'];
const ERASED_PLACEHOLDER = '(erased)';
const MIN_MENTION_LENGTH = 3;

/** Whether a file name has a word of the examinee's id, or of a carried value other than their groups. */
function namesExaminee(fileName: string, { ids, carried }: Responses, i: number, groupColumns: string[]): boolean {
  const splitWords = (text: string): string[] => foldSearchText(text).split(/[^\p{L}\p{N}]+/u);
  const values = [...carried].flatMap(([name, column]) =>
    groupColumns.some((group) => isSameColumn(group, name)) ? [] : column[i],
  );
  const words = [ids[i], ...values].flatMap(splitWords).filter((word) => word.length >= MIN_MENTION_LENGTH);
  return words.some((word) => foldSearchText(fileName).includes(word));
}

async function eraseResponses(tx: DatabaseClient, location: RosterLocation, groupColumns: string[]): Promise<void> {
  const { batchId, rowInBatch } = location;
  const batch = await tx.batch.findUniqueOrThrow({ where: { id: batchId }, omit: { replaces: true } });
  const layout = parseBatchLayout(batch.layout);
  const { start, bytes } = await tx.batchPart.findFirstOrThrow({
    where: { batchId, start: { lte: rowInBatch }, end: { gt: rowInBatch } },
  });
  const { responses, rows } = unpackResponses(bytes, layout);
  const erasesName =
    batch.examinees === 1 || namesExaminee(batch.name, responses, rows.indexOf(rowInBatch), groupColumns);
  await tx.batch.updateMany({
    where: { id: batchId },
    data: { erased: { increment: 1 }, name: erasesName ? ERASED_PLACEHOLDER : undefined },
  });
  await tx.batchPart.updateMany({
    where: { batchId, start },
    data: { bytes: removeResponseRow(bytes, layout, rowInBatch) },
  });
  await removeFromRoster(tx, location);
}

async function eraseResults(tx: DatabaseClient, { windowId, row }: RosterLocation): Promise<void> {
  const index = Math.floor(row / PART_ROWS);
  for (const part of await tx.resultPart.findMany({ where: { index, run: { windowId } } })) {
    const results = unpackResults(part.bytes);
    const i = results.rows.indexOf(row);
    if (i < 0) continue;
    const remaining = selectResults(results, [...results.rows.keys()].toSpliced(i, 1));
    const data = { bytes: packResults(remaining), terms: buildSearchTerms(remaining) };
    await tx.resultPart.updateMany({ where: { runId: part.runId, index }, data });
  }
}

/** Replaces `id` where it stands as a whole word. An id shorter than `MIN_MENTION_LENGTH` could be any number. */
function replaceMentions(text: string, id: string): string {
  if (id.length < MIN_MENTION_LENGTH) return text;
  return text.replace(
    new RegExp(`(?<![\\p{L}\\p{N}])${RegExp.escape(id)}(?![\\p{L}\\p{N}])`, 'giu'),
    ERASED_PLACEHOLDER,
  );
}

/** Removes `id` from the versions and release notes, and the reason for each adjudication of the examinee. */
async function eraseMentions(tx: DatabaseClient, { id: windowId, assessmentId }: Window, id: string): Promise<void> {
  const where = { assessmentId, OR: [{ windowId }, { windowId: null }] };
  for (const version of await tx.version.findMany({ where, omit: { definition: true } })) {
    const isSubject = (change: Adjudication): boolean => 'examinee' in change && change.examinee === id;
    const changes = parseAdjudications(version.changes);
    const data = {
      changes: changes.map((change) => (isSubject(change) ? { ...change, examinee: ERASED_PLACEHOLDER } : change)),
      withheld: version.withheld.filter((other) => other !== id),
      reason: changes.some(isSubject) ? ERASED_PLACEHOLDER : replaceMentions(version.reason, id),
    };
    await tx.version.updateMany({ where: { id: version.id }, data });
  }
  for (const release of await tx.release.findMany({ where: { windowId, note: { not: '' } } })) {
    await tx.release.updateMany({ where: { id: release.id }, data: { note: replaceMentions(release.note, id) } });
  }
  await tx.$executeRaw`UPDATE "Run" SET withheld = array_remove(withheld, ${id}) WHERE "windowId" = ${windowId}::uuid AND ${id} = ANY(withheld)`;
}

function containsValue(parameters: unknown, value: string): boolean {
  if (typeof parameters !== 'object' || parameters === null) return parameters === value;
  return Object.values(parameters).some((parameter) => containsValue(parameter, value));
}

/** Replaces the failures that have `id` as a parameter, or that consist of free text. */
async function eraseFailures(tx: DatabaseClient, runs: Run[], id: string): Promise<void> {
  const replacement = renderMessage({ code: 'failure-erased' });
  for (const run of runs) {
    const { failureReason, faults } = parseRunFailure(run);
    const reasons = faults ?? (failureReason ? [failureReason] : []);
    if (reasons.some(({ code, parameters }) => FREE_TEXT_CODES.includes(code) || containsValue(parameters, id))) {
      const data = { failure: replacement.message, faults: [replacement] as Prisma.InputJsonValue };
      await tx.run.updateMany({ where: { id: run.id }, data });
    }
  }
}

/** Cancels the active runs among `runs`, which may have loaded the examinee's data, and replaces them. */
async function restartActiveRuns(
  tx: DatabaseClient,
  context: ServiceContext,
  actor: Actor,
  window: WindowWithRelations,
  runs: Run[],
): Promise<void> {
  const cancelledRuns: Run[] = [];
  for (const run of runs.filter(({ endedAt }) => endedAt === null)) {
    if (await recordRunEvent(tx, run.id, { state: 'cancelled', stage: 'Cancelled, to erase an examinee' }))
      cancelledRuns.push(run);
  }
  const restartedRuns = cancelledRuns.filter(
    ({ trigger, serial }) => trigger !== 'preview' && trigger !== 'repeat' && serial > window.rollbackSerial,
  );
  if (restartedRuns.some(({ baseRunId }) => baseRunId)) await appendLateBatches(tx, actor, window);
  if (restartedRuns.some(({ baseRunId, trigger }) => baseRunId && trigger !== 'late'))
    await addHoldRun(tx, context, actor, window.id);
  const fullRuns = restartedRuns.filter(({ baseRunId }) => !baseRunId).sort((a, b) => b.serial - a.serial);
  if (fullRuns.length === 0 || isEmptyBatchSet(getActiveBatches(window))) return;
  await addRun(tx, context, actor, window, { trigger: fullRuns[0].trigger, recalibrate: fullRuns[0].recalibrate });
}

/** Returns the number of runs that used the examinee. */
async function eraseFromWindow(
  tx: DatabaseClient,
  context: ServiceContext,
  actor: Actor,
  windowId: string,
  id: string,
): Promise<number> {
  const window = await lockWindow(tx, actor, windowId);
  const locations = await findExamineeLocations(tx, [windowId], id);
  if (locations.length === 0) return 0;
  const affectedRuns = await tx.run.updateManyAndReturn({
    where: { windowId, batches: { gte: locations[0].batchNumber } },
    data: { repeatable: false },
  });
  await restartActiveRuns(tx, context, actor, window, affectedRuns);
  const { groups } = (await getVersionById(tx, window.versionId)).definition;
  for (const location of locations) {
    await eraseResponses(tx, location, groups);
    await eraseResults(tx, location);
  }
  await eraseMentions(tx, window, id);
  await eraseAuditReferences(tx, windowId, id);
  await eraseFailures(tx, affectedRuns, id);
  await deleteRunSummaries(tx, affectedRuns);
  const isActive = locations.some(({ batchNumber }) => includesBatch(getActiveBatches(window), batchNumber));
  await tx.window.update({
    where: { id: windowId },
    data: {
      examinees: { decrement: Number(isActive) },
      withheld: window.withheld.filter((other) => other !== id),
      erasures: { increment: 1 },
      revision: { increment: 1 },
    },
  });
  const message = `Erased one examinee from "${window.name}". ${formatCount(affectedRuns.length, 'run')} can no longer be repeated.`;
  await recordAuditEntry(tx, actor, 'examinee.erase', message, { window });
  return affectedRuns.length;
}

/** Deletes an examinee's responses and results. Summaries and reports are computed again; calibrations are unchanged. */
export async function eraseExaminee(
  context: ServiceContext,
  actor: Actor,
  { examineeId, assessmentId }: { examineeId: string; assessmentId?: string },
): Promise<{ windows: number; runs: number }> {
  const { prisma } = context.database;
  if (assessmentId) await findAssessment(prisma, actor, assessmentId);
  const where = { assessmentId, assessment: { organisationId: actor.organisationId } };
  const candidateWindowIds = (await prisma.window.findMany({ where, select: { id: true } })).map(({ id }) => id);
  await deleteUnacceptedBatches(prisma, candidateWindowIds, examineeId);
  const rosterEntries = await findExamineeLocations(prisma, candidateWindowIds, examineeId);
  const windowIds = new Set(rosterEntries.map(({ windowId }) => windowId));
  if (windowIds.size === 0)
    throw new RequestError('NOT_FOUND', { code: 'not-found', parameters: { entity: 'examinee' } });
  let runCount = 0;
  for (const windowId of windowIds)
    runCount += await commitAndDispatchRuns(context, (tx) => eraseFromWindow(tx, context, actor, windowId, examineeId));
  await context.database.maintenance?.purgeErasedRows();
  return { windows: windowIds.size, runs: runCount };
}
