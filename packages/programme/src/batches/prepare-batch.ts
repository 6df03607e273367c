// Reads a submission, and checks it against the window. Nothing is stored.
import {
  type DatabaseClient,
  findRosterLocations,
  iterateRosterEntries,
  type RosterBucket,
  type RosterLocation,
  type Window,
} from '@itemwise/database';
import { type AssessmentDefinition, type FaultInput, InputError, LIMITS, MAX_FAULTS } from '@itemwise/schemas';
import { listCarriedColumns, mergeLayoutItems } from '../assessments/definitions';
import { createBatchError, type WindowContents } from '../compute/check-batch';
import { declaresScores } from '../compute/observed-scores';
import type { PackedBatch } from '../compute/pack-batch';
import type { BatchReading, BatchSource } from '../compute/read-batch';
import { RequestError, requireFound, type ServiceContext } from '../context';
import { getVersionById, type WindowWithRelations } from '../lookup';
import { loadScoringBasis, readRunCalibration } from '../runs/artefacts';
import { findCurrentRuns } from '../runs/current-runs';
import { getWindowState } from '../windows/window-times';
import { getActiveBatches, getOnTimeBatches, includesBatch, isEmptyBatchSet } from './batch-sets';
import { loadBatchLayouts, loadStoredResponses } from './stored-responses';

export interface BatchSubmission {
  windowId: string;
  source: BatchSource;
  /** If true, the batch changes cells of examinees who are already in the window. */
  correction: boolean;
  revision?: number;
}

export interface PreparedBatch extends PackedBatch, Pick<BatchReading, 'roster'> {
  name: string;
  correction: boolean;
  /** The window's rows that a correction replaces. */
  replaces: number[];
  /** The id of the batch that has these responses already. */
  duplicateOf?: string;
  /** The window's definition with an export's keys and versions, if the window has no items yet. */
  adoptedDefinition?: AssessmentDefinition;
}

/** Finds the current row of each examinee of `roster` in the window's batches numbered above `afterBatch`. */
export async function findCurrentLocations(
  db: DatabaseClient,
  window: Window,
  roster: RosterBucket[],
  afterBatch: number = 0,
): Promise<Map<string, RosterLocation>> {
  const locations = window.batchCount > afterBatch ? await findRosterLocations(db, window.id, roster, afterBatch) : [];
  return new Map(
    locations
      .filter(({ batchNumber }) => includesBatch(getActiveBatches(window), batchNumber))
      .map((location) => [location.id, location]),
  );
}

/** The items that a late batch will be scored on: a calibration's, or those of the batches that are being calibrated. */
async function findCalibratedItems(
  db: DatabaseClient,
  window: WindowWithRelations,
  definition: AssessmentDefinition,
): Promise<WindowContents['calibratedItems']> {
  const { scored, latest } = await findCurrentRuns(db, window);
  if (scored) return (await readRunCalibration(db, scored)).items;
  const onTimeBatches = getOnTimeBatches(window);
  if (latest?.state === 'failed' || isEmptyBatchSet(onTimeBatches)) return undefined;
  return mergeLayoutItems(await loadBatchLayouts(db, window.id, onTimeBatches), definition);
}

async function loadWindowContents(
  db: DatabaseClient,
  window: WindowWithRelations,
  definition: AssessmentDefinition,
): Promise<WindowContents> {
  const layouts = await loadBatchLayouts(db, window.id, getActiveBatches(window));
  const items = mergeLayoutItems(layouts, definition);
  const needsCalibration =
    getWindowState(window) === 'closed' && items.some(({ name }) => !declaresScores(definition, name));
  return {
    examinees: window.examinees,
    items,
    carried: listCarriedColumns(layouts),
    calibratedItems: needsCalibration ? await findCalibratedItems(db, window, definition) : undefined,
  };
}

function listRosterFaults(
  { roster, lines, idSource }: BatchReading,
  locations: Map<string, RosterLocation>,
  correction: boolean,
  idColumn: string,
): FaultInput[] {
  if (idSource === 'file' && locations.size > 0)
    return [{ code: 'batch-needs-id-column', parameters: { column: idColumn } }];
  if (locations.size === (correction ? lines.length : 0)) return [];
  const entries = [...iterateRosterEntries(roster)].filter(([id]) => locations.has(id) !== correction);
  return entries
    .sort(([, a], [, b]) => a - b)
    .slice(0, MAX_FAULTS)
    .map(([examinee, row]) => {
      const batchNumber = locations.get(examinee)?.batchNumber;
      return batchNumber === undefined
        ? { code: 'correction-of-unknown-examinee', parameters: { examinee }, line: lines[row] }
        : { code: 'examinee-already-in-window', parameters: { examinee, batchNumber }, line: lines[row] };
    });
}

export async function findDuplicateId(
  db: DatabaseClient,
  windowId: string,
  digest: string | null,
): Promise<string | undefined> {
  return digest === null
    ? undefined
    : (await db.batch.findFirst({ where: { windowId, digest }, select: { id: true } }))?.id;
}

export function checkWindowAccepts(window: Window, name: string, examineeCount: number): void {
  if (window.opensAt && getWindowState(window) === 'upcoming') {
    const parameters = { windowName: window.name, opensAt: window.opensAt.toISOString(), timeZone: window.timeZone };
    throw new RequestError('CONFLICT', { code: 'window-not-open', parameters });
  }
  if (window.rowCount + examineeCount > LIMITS.examinees) {
    throw createBatchError(name, [{ code: 'window-row-limit', parameters: { maxRows: LIMITS.examinees } }]);
  }
}

/**
 * Throws an `InputError` with all the faults of the submission.
 *
 * @param isPreview Whether a correction's preview also lists the passes that would become fails.
 */
export async function prepareBatch(
  context: ServiceContext,
  window: WindowWithRelations,
  submission: BatchSubmission,
  isPreview: boolean = false,
): Promise<PreparedBatch> {
  const { threads } = context;
  const { prisma } = context.database;
  const { source, correction } = submission;
  const { definition } = await getVersionById(prisma, window.versionId);
  const activeBatches = getActiveBatches(window);
  const contents = await loadWindowContents(prisma, window, definition);
  const lastRowNumber = isEmptyBatchSet(activeBatches) ? 0 : window.rowCount;
  const reading = await threads.run('readBatch', { source, definition, correction, contents, lastRowNumber });
  const { batch, patch, roster } = reading;
  const fields = { name: source.name, correction, roster };
  const duplicateOf = batch && (await findDuplicateId(prisma, window.id, batch.digest));
  if (batch && duplicateOf) return { ...batch, ...fields, replaces: [], duplicateOf };

  checkWindowAccepts(window, source.name, reading.lines.length);
  const locations = await findCurrentLocations(prisma, window, roster);
  const faults = [...reading.faults, ...listRosterFaults(reading, locations, correction, definition.id ?? 'id')];
  const exported = definition.items || contents.items.length > 0 ? undefined : reading.exported?.definition;
  const hasKeys = exported?.forms ?? exported?.items?.some(({ format }) => format !== 'scored');
  const adoptedDefinition = hasKeys ? { ...definition, ...exported } : undefined;
  if (batch && faults.length === 0) return { ...batch, ...fields, replaces: [], adoptedDefinition };
  if (!patch || faults.length > 0) throw createBatchError(source.name, faults);

  const replaces = [...locations.values()].map(({ row }) => row);
  const stored = await loadStoredResponses(prisma, window.id, activeBatches, {
    from: 0,
    to: window.rowCount,
    rows: replaces,
  });
  // An erasure since `locations` was read may have removed rows from `stored`, so the submission is checked again.
  const { erasures } = requireFound(await prisma.window.findUnique({ where: { id: window.id } }), 'window');
  if (erasures !== window.erasures) return prepareBatch(context, { ...window, erasures }, submission, isPreview);
  const { scored, released } = isPreview ? await findCurrentRuns(prisma, window) : {};
  const scoredRun = scored ?? released;
  const basis = scoredRun && (await loadScoringBasis(prisma, scoredRun));
  const merged = await threads.run('mergeCorrection', { patch, stored, definition, basis }).catch((error: unknown) => {
    throw error instanceof InputError ? createBatchError(source.name, error.faults) : error;
  });
  const latestLocation = locations
    .values()
    .reduce((latest, location) => (location.row > latest.row ? location : latest));
  const isDuplicate = merged.preview.correction?.changedCells === 0;
  return { ...merged, ...fields, replaces, duplicateOf: isDuplicate ? latestLocation.batchId : undefined };
}
