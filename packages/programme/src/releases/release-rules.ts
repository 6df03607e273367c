// Whether a run may be released, by an admin or automatically.
import { type DatabaseClient, parseRunFlags } from '@itemwise/database';
import { type Message, renderMessage } from '@itemwise/schemas';
import { subtractBatches } from '../batches/batch-sets';
import { getVersionById, type WindowWithRelations } from '../lookup';
import { type CurrentRuns, haveSameBasis, type RunWithInputs } from '../runs/current-runs';
import { findOtherReleasedRuns } from '../runs/planning';
import { getRunFlags } from '../runs/queries';
import { listMissingInputs } from '../windows/missing-inputs';

/** Late examinees do not outdate a run: they are appended to it once it is released. */
async function listOutdatedCauses(
  db: DatabaseClient,
  window: WindowWithRelations,
  run: RunWithInputs,
  released: RunWithInputs | undefined,
): Promise<Message[]> {
  const { examinees, batchChanges, basisChanges } = await listMissingInputs(db, window, run);
  // Late responses can be added to the release in force while an earlier change awaits its own release.
  const extendsRelease =
    run.trigger === 'late' && released && haveSameBasis(run, released) && run.createdAt >= window.version.createdAt;
  const lacksOnTimeBatch = run.batches < window.onTimeBatches;
  return [...(extendsRelease ? [] : basisChanges), ...batchChanges, ...(lacksOnTimeBatch ? examinees : [])];
}

async function isOnOtherScale(db: DatabaseClient, window: WindowWithRelations, run: RunWithInputs): Promise<boolean> {
  if ((await getVersionById(db, run.versionId)).definition.linking !== 'anchors') return false;
  const otherRuns = await findOtherReleasedRuns(db, window);
  return otherRuns.length > 0 && !otherRuns.some(({ scaleRunId }) => scaleRunId === run.scaleRunId);
}

/** Returns the reason why the run cannot be released, or undefined if it can. */
export async function findReleaseBlocker(
  db: DatabaseClient,
  window: WindowWithRelations,
  run: RunWithInputs,
  released: RunWithInputs | undefined,
): Promise<Message | undefined> {
  if (run.state !== 'succeeded') return { code: 'release-needs-succeeded-run' };
  if (run.trigger === 'preview') return { code: 'release-of-preview' };
  if (run.id === released?.id) return { code: 'run-already-released' };
  const causes = await listOutdatedCauses(db, window, run, released);
  if (causes.length > 0) return { code: 'release-outdated', parameters: { causes: causes.map(renderMessage) } };
  if (
    released &&
    subtractBatches(released, run).some((batchNumber) => !window.withdrawnBatches.includes(batchNumber))
  ) {
    return { code: 'release-drops-examinees' };
  }
  if (run.scaleRunId !== released?.scaleRunId && (await isOnOtherScale(db, window, run)))
    return { code: 'release-on-other-scale' };
  return undefined;
}

/** An acknowledgement does not settle this, since it would also hold for every later window. */
export function needsLinkDecision({ flags }: RunWithInputs): boolean {
  return parseRunFlags(flags).some(({ key }) => key === 'link-doubtful' || key === 'anchors-majority-drifted');
}

/** Returns the reason why a run that an admin could release is not released automatically, if there is one. */
export async function findAutoReleaseBlocker(
  db: DatabaseClient,
  window: WindowWithRelations,
  run: RunWithInputs,
): Promise<Message | undefined> {
  if (!window.closedAt) return { code: 'auto-release-window-open' };
  if (window.autoReleasePaused || run.releases.length > 0) return { code: 'auto-release-paused' };
  if (!run.converged) return { code: 'release-not-converged' };
  if (needsLinkDecision(run)) return { code: 'release-link-undecided' };
  const flagCount = (await getRunFlags(db, window.assessmentId, run)).filter(
    ({ acknowledged }) => !acknowledged,
  ).length;
  return flagCount > 0 ? { code: 'auto-release-flags', parameters: { flagCount } } : undefined;
}

/** Finds the run that automatic release is to release: the current one, or else one that only adds late responses. */
export async function findAutoReleaseRun(
  db: DatabaseClient,
  window: WindowWithRelations,
  { released, scored, extension }: CurrentRuns,
): Promise<RunWithInputs | undefined> {
  for (const run of new Set([scored, extension])) {
    if (!run || (await findAutoReleaseBlocker(db, window, run))) continue;
    if (!(await findReleaseBlocker(db, window, run, released))) return run;
  }
  return undefined;
}
