import type { DatabaseClient } from '@itemwise/database';
import type { Message } from '@itemwise/schemas';
import { listChangedPaths } from '../assessments/merge-definitions';
import { getActiveBatches, getOnTimeBatches, NO_BATCHES, subtractBatches } from '../batches/batch-sets';
import { getVersionById, type WindowWithRelations } from '../lookup';
import { getVersionKey, type RunWithInputs } from '../runs/current-runs';

/** What a window's inputs have and a run lacks. */
export interface MissingInputs {
  examineeCount: number;
  /** Empty if `examineeCount` is 0. */
  examinees: Message[];
  /** Corrections and withdrawals. */
  batchChanges: Message[];
  /** Changes to the definition, the holds or the batches to calibrate on. */
  basisChanges: Message[];
}

/** Describes the version `to` by its differences from the version `from`. */
export async function describeVersionChange(db: DatabaseClient, fromId: string, toId: string): Promise<Message> {
  const { number, definition } = await getVersionById(db, toId);
  const paths = listChangedPaths((await getVersionById(db, fromId)).definition, definition);
  return { code: 'pending-version', parameters: { version: number ?? 0, paths } };
}

async function listBasisChanges(
  db: DatabaseClient,
  window: WindowWithRelations,
  run: RunWithInputs,
): Promise<Message[]> {
  const changes: Message[] = [];
  if (getVersionKey(run.version) !== getVersionKey(window.version))
    changes.push(await describeVersionChange(db, run.versionId, window.versionId));
  const examineeCount = run.withheld.filter((id) => !window.withheld.includes(id)).length;
  if (examineeCount > 0) changes.push({ code: 'pending-reinstatement', parameters: { examineeCount } });
  const [windowBatches, runBatches] = [window, run].map(getOnTimeBatches);
  const hasOtherCalibrationBatches =
    subtractBatches(windowBatches, runBatches).some((batchNumber) => batchNumber <= run.batches) ||
    subtractBatches(runBatches, windowBatches).some((batchNumber) => !window.withdrawnBatches.includes(batchNumber));
  if (hasOtherCalibrationBatches) changes.push({ code: 'pending-calibration' });
  return changes;
}

/** Without `run`, every active batch is missing. */
export async function listMissingInputs(
  db: DatabaseClient,
  window: WindowWithRelations,
  run: RunWithInputs | undefined,
): Promise<MissingInputs> {
  const missingNumbers = subtractBatches(getActiveBatches(window), run ?? NO_BATCHES);
  const batches =
    missingNumbers.length === 0
      ? []
      : await db.batch.findMany({
          where: { windowId: window.id, number: { gte: missingNumbers[0], notIn: window.withdrawnBatches } },
          select: { number: true, correction: true, examinees: true, erased: true },
          orderBy: { number: 'asc' },
        });
  const examineeCount = batches.reduce(
    (total, { correction, examinees, erased }) => total + (correction ? 0 : examinees - erased),
    0,
  );
  const corrections = batches.flatMap(({ correction, number }) => (correction && number ? number : []));
  const withdrawals = subtractBatches(run ?? NO_BATCHES, getActiveBatches(window));
  const batchChanges: Message[] = [];
  if (corrections.length > 0)
    batchChanges.push({ code: 'pending-corrections', parameters: { batchNumbers: corrections } });
  if (withdrawals.length > 0)
    batchChanges.push({ code: 'pending-withdrawals', parameters: { batchNumbers: withdrawals } });
  return {
    examineeCount,
    examinees: examineeCount > 0 ? [{ code: 'pending-examinees', parameters: { examineeCount } }] : [],
    batchChanges,
    basisChanges: run ? await listBasisChanges(db, window, run) : [],
  };
}
