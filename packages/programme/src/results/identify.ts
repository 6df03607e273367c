import {
  findExamineeLocations,
  parseBatchLayout,
  type RosterLocation,
  unpackResponses,
  type DatabaseClient,
} from '@itemwise/database';
import { getExamineeName } from '@itemwise/schemas';
import type { Actor, ServiceContext } from '../context';

async function readUploadedName(
  db: DatabaseClient,
  { id, batchId, rowInBatch }: RosterLocation,
): Promise<string | undefined> {
  const { bytes, batch } = await db.batchPart.findFirstOrThrow({
    where: { batchId, start: { lte: rowInBatch }, end: { gt: rowInBatch } },
    include: { batch: { select: { layout: true } } },
  });
  const { responses, rows } = unpackResponses(bytes, parseBatchLayout(batch.layout));
  const index = rows.indexOf(rowInBatch);
  const carried = [...responses.carried].map(([column, values]) => ({ column, value: values[index] }));
  return getExamineeName({ id, carried }).displayName;
}

/** Returns each assessment that has responses under `examineeId`, released or not, with the names that were uploaded. */
export async function identifyExaminee(
  { database: { prisma } }: ServiceContext,
  { organisationId }: Actor,
  examineeId: string,
): Promise<{ assessmentId: string; assessmentName: string; names: string[] }[]> {
  const windows = await prisma.window.findMany({
    where: { assessment: { organisationId } },
    include: { assessment: true },
  });
  const locations = await findExamineeLocations(
    prisma,
    windows.map(({ id }) => id),
    examineeId,
  );
  const assessments = new Map<string, { assessmentId: string; assessmentName: string; names: string[] }>();
  for (const { id, assessmentId, assessment } of windows) {
    for (const location of locations.filter(({ windowId }) => windowId === id)) {
      const { names } = assessments.getOrInsert(assessmentId, {
        assessmentId,
        assessmentName: assessment.name,
        names: [],
      });
      const name = await readUploadedName(prisma, location);
      if (name && !names.includes(name)) names.push(name);
    }
  }
  return [...assessments.values()];
}
