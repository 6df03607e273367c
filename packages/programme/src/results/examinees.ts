// The procedures that read individuals' results.
import { findExamineeLocations } from '@itemwise/database';
import { getExamineeResult } from '@itemwise/pipeline';
import type { ExamineeResult, historyEntrySchema, Page, Paging } from '@itemwise/schemas';
import type * as z from 'zod';
import { type Actor, requireFound, type ServiceContext } from '../context';
import { getWindowDate } from '../windows/window-times';
import { requireIndividualAccess, ResultReader } from './reader';
import { listReleasedWindows } from './released-windows';
import type { ResultFilter } from './row-filters';
import type { ResultSource } from './source';

/** The cursor is a row of the window. */
async function readResultPage(reader: ResultReader, request: ResultFilter & Paging): Promise<Page<ExamineeResult>> {
  const { reporting } = reader.run.summary;
  const entries: ExamineeResult[] = [];
  for await (const results of await reader.openResults(request, request.cursor ?? 0)) {
    for (const [index, row] of results.rows.entries()) {
      if (entries.length === request.limit) return { entries, nextCursor: row };
      entries.push(getExamineeResult(results, index, reporting));
    }
  }
  return { entries, nextCursor: null };
}

/** Returns a page of results in row order. */
export async function listResults(
  context: ServiceContext,
  actor: Actor,
  request: ResultSource & ResultFilter & Paging,
): Promise<Page<ExamineeResult>> {
  const reader = await ResultReader.open(context, actor, request);
  const page = await readResultPage(reader, request);
  await reader.recordRead(page.entries.map(({ id }) => id));
  return page;
}

export async function getResult(
  context: ServiceContext,
  actor: Actor,
  request: ResultSource & { examineeId: string },
): Promise<ExamineeResult> {
  const reader = await ResultReader.open(context, actor, request);
  const result = requireFound(await reader.findResult(request.examineeId), 'examinee in these results');
  await reader.recordRead([result.id]);
  return result;
}

/** An examinee's released results, earliest window first. Those outside the actor's scope are omitted. */
export async function getExamineeHistory(
  context: ServiceContext,
  actor: Actor,
  { examineeId, assessmentId }: { examineeId: string; assessmentId?: string },
): Promise<z.input<typeof historyEntrySchema>[]> {
  requireIndividualAccess(actor);
  const { prisma } = context.database;
  const windows = await listReleasedWindows(prisma, actor, assessmentId);
  const locations = await findExamineeLocations(
    prisma,
    windows.map(({ id }) => id),
    examineeId,
  );
  const entries: z.input<typeof historyEntrySchema>[] = [];
  for (const window of windows.filter(({ id }) => locations.some(({ windowId }) => windowId === id))) {
    const reader = await ResultReader.open(context, actor, { windowId: window.id });
    const result = await reader.findResult(examineeId);
    if (!result) continue;
    await reader.recordRead([examineeId]);
    entries.push({
      assessmentId: window.assessmentId,
      assessmentName: window.assessment.name,
      windowId: window.id,
      windowName: window.name,
      runId: reader.run.id,
      at: getWindowDate(window),
      reporting: reader.run.summary.reporting,
      result,
    });
  }
  return entries;
}
