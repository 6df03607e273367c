import type { DatabaseClient, Run } from '@itemwise/database';
import type { AssessmentBank, AssessmentDefinition, AssessmentRevision, LinkingConstants } from '@itemwise/schemas';
import type { BankWindow } from '../compute/item-bank';
import type { Actor, ServiceContext } from '../context';
import { findAssessment, findRun, getVersionById, getVersionByNumber } from '../lookup';
import { readFitArtefact, readRunCalibration } from '../runs/artefacts';
import { listCreditedItems } from '../runs/planning';
import { sortWindowsByDate } from '../windows/window-times';
import { reviseAssessment } from './propagation';

interface BankState {
  definition: AssessmentDefinition;
  revision: number;
  /** The released windows on the latest one's scale, earliest first. */
  windows: BankWindow[];
  unlinkedItems: string[];
}

/** Follows a calibration that is anchored on its own window's release back to the one that was linked to other windows. */
async function findOriginalCalibrationRunId(
  db: DatabaseClient,
  run: Pick<Run, 'windowId' | 'anchorRunIds' | 'calibrationRunId'>,
): Promise<string> {
  const anchorRun = await db.run.findFirst({
    where: { id: { in: run.anchorRunIds }, windowId: run.windowId },
    select: { windowId: true, anchorRunIds: true, calibrationRunId: true },
  });
  return anchorRun ? findOriginalCalibrationRunId(db, anchorRun) : run.calibrationRunId;
}

/** What a window after all the released ones would be anchored on. */
async function loadBankState(db: DatabaseClient, actor: Actor, assessmentId: string): Promise<BankState> {
  const { version, revision } = await findAssessment(db, actor, assessmentId);
  const { definition } = await getVersionByNumber(db, assessmentId, version);
  const run = {
    select: { windowId: true, versionId: true, calibrationRunId: true, scaleRunId: true, anchorRunIds: true },
  };
  const released = sortWindowsByDate(
    await db.window.findMany({ where: { assessmentId }, include: { release: { include: { run } } } }),
  ).flatMap(({ id, name, release }) =>
    release && definition.linking === 'anchors' ? { id, name, run: release.run } : [],
  );
  const onScale = released.filter(({ run }) => run.scaleRunId === released.at(-1)?.run.scaleRunId);
  const windows: BankWindow[] = [];
  for (const { id, name, run } of onScale) {
    const calibration = await readRunCalibration(db, run);
    const calibrationRunId = await findOriginalCalibrationRunId(db, run);
    const original =
      calibrationRunId === run.calibrationRunId ? calibration : await readRunCalibration(db, { calibrationRunId });
    const { credits = [] } = (await getVersionById(db, run.versionId)).definition;
    windows.push({ id, name, calibration, original, creditedItems: credits.map(({ item }) => item) });
  }
  const unlinkedItems = await listCreditedItems(db, onScale.map(({ run }) => run).reverse());
  return { definition, revision, windows, unlinkedItems };
}

export async function getItemBank(
  { database, threads }: ServiceContext,
  actor: Actor,
  assessmentId: string,
): Promise<AssessmentBank> {
  const { definition, windows, unlinkedItems } = await loadBankState(database.prisma, actor, assessmentId);
  return threads.run('describeItemBank', { uploaded: definition.anchors, windows, unlinkedItems });
}

export async function downloadItemBank(
  { database, threads }: ServiceContext,
  actor: Actor,
  { assessmentId, logisticConstant }: { assessmentId: string; logisticConstant?: number },
): Promise<string | null> {
  const { definition, windows, unlinkedItems } = await loadBankState(database.prisma, actor, assessmentId);
  return threads.run('writeItemBank', {
    uploaded: definition.anchors,
    earlier: windows.map(({ calibration }) => calibration).reverse(),
    unlinkedItems,
    logisticConstant: logisticConstant ?? definition.calibration.logisticConstant ?? 1,
  });
}

/** Makes `file` the `anchors` of a new version of the definition. With a null `file`, that version has none. */
export async function uploadItemBank(
  context: ServiceContext,
  actor: Actor,
  request: {
    assessmentId: string;
    file: { name: string; base64: string } | null;
    logisticConstant?: number;
    revision?: number;
  },
): Promise<AssessmentRevision> {
  const { assessmentId, file, logisticConstant } = request;
  const { definition, revision, windows } = await loadBankState(context.database.prisma, actor, assessmentId);
  const anchors = file
    ? await context.threads.run('readItemBank', {
        name: file.name,
        bytes: Buffer.from(file.base64, 'base64'),
        options: { logisticConstant, items: definition.items, encoding: definition.encoding },
        earlier: windows.map(({ calibration }) => calibration).reverse(),
      })
    : undefined;
  return reviseAssessment(context, actor, {
    assessmentId,
    definition: { ...definition, anchors },
    reason: file ? 'Uploaded an item bank' : 'Removed the uploaded item bank',
    revision: request.revision ?? revision,
  });
}

/** The cross-check of a run's link, with the mean and SD that the anchors gave. Null if the run has none. */
export async function getRunLink(
  { database: { prisma } }: ServiceContext,
  actor: Actor,
  runId: string,
): Promise<(LinkingConstants & { mean: number; sd: number }) | null> {
  const calibrationRunId = await findOriginalCalibrationRunId(prisma, await findRun(prisma, actor, runId));
  const constants = await readFitArtefact(prisma, { calibrationRunId }, 'link');
  return constants ? { ...constants, ...(await readRunCalibration(prisma, { calibrationRunId })).population } : null;
}
