import { type DatabaseClient, findExamineeLocations, parseDefinition, type Window } from '@itemwise/database';
import {
  type Adjudication,
  type AssessmentDefinition,
  type AssessmentRevision,
  InputError,
  type ItemDeclaration,
} from '@itemwise/schemas';
import { recordAuditEntry } from '../access/audit';
import { listItemDeclarations, mergeLayoutItems } from '../assessments/definitions';
import { addAssessmentVersion, treatOpenWindows } from '../assessments/propagation';
import { addWindowVersion, type NewVersion } from '../assessments/versions';
import { getActiveBatches } from '../batches/batch-sets';
import { loadBatchLayouts } from '../batches/stored-responses';
import { type Actor, RequestError, type ServiceContext } from '../context';
import {
  checkRevision,
  findAssessment,
  getVersionById,
  getVersionByNumber,
  lockWindow,
  type WindowWithRelations,
} from '../lookup';
import { findCurrentRuns, getVersionKey } from '../runs/current-runs';
import { commitAndDispatchRuns } from '../runs/insert-run';
import { addHoldRun } from '../runs/late-runs';
import { addRun, findBaselineRun, rescoreWindow } from '../runs/planning';
import { applyItemChange, type ItemChange, type ItemRules, listAcceptedOptions, replaceItemKey } from './item-changes';
import { getWindowDate } from './window-times';
import type { Rescoring, WindowWrite } from './windows';

export interface AdjudicationProposal extends WindowWrite {
  changes: Adjudication[];
  /** No examinee gets a lower score or level than under the rules of the window's current results. */
  holdHarmless: boolean;
}

export interface AdjudicationRequest extends AdjudicationProposal {
  reason: string;
  /** Also correct the keys in the version that later windows get. */
  carryForward: boolean;
}

/** The items of the window's own versions, latest first, and then those of the assessment's version that it started from. */
async function loadEarlierItems(
  db: DatabaseClient,
  { id: windowId, assessmentId, baseVersion }: Window,
): Promise<ItemDeclaration[]> {
  const versions = await db.version.findMany({
    where: { windowId, number: { not: null } },
    orderBy: { number: 'desc' },
    select: { definition: true },
  });
  const { definition } = await getVersionByNumber(db, assessmentId, baseVersion);
  return [...versions.map((version) => parseDefinition(version.definition)), definition].flatMap(
    ({ items }) => items ?? [],
  );
}

/** A change that has no effect is refused, unless it repeats one whose rescoring was cancelled or failed. */
async function applyItemChanges(
  db: DatabaseClient,
  window: WindowWithRelations,
  definition: AssessmentDefinition,
  changes: ItemChange[],
): Promise<AssessmentDefinition> {
  const storedItems = mergeLayoutItems(await loadBatchLayouts(db, window.id, getActiveBatches(window)), definition);
  const earlierItems = await loadEarlierItems(db, window);
  const { latest, scored } = await findCurrentRuns(db, window);
  const isStopped = !scored && (latest?.state === 'cancelled' || latest?.state === 'failed');
  let rules: ItemRules = { items: listItemDeclarations(definition, storedItems), credits: definition.credits ?? [] };
  for (const change of changes) {
    const changed = applyItemChange(rules, change, earlierItems);
    if (!changed && !isStopped)
      throw new InputError({ code: 'adjudication-has-no-effect', parameters: { item: change.item } });
    rules = changed ?? rules;
  }
  return { ...definition, items: rules.items, credits: rules.credits.length > 0 ? rules.credits : undefined };
}

async function applyHoldChanges(db: DatabaseClient, window: Window, changes: Adjudication[]): Promise<string[]> {
  const withheld = new Set(window.withheld);
  for (const { action, examinee } of changes.filter((change) => 'examinee' in change)) {
    if (action === 'reinstate') {
      if (!withheld.delete(examinee)) throw new InputError({ code: 'result-not-withheld', parameters: { examinee } });
      continue;
    }
    if (withheld.has(examinee)) throw new InputError({ code: 'result-already-withheld', parameters: { examinee } });
    // An examinee of a withdrawn batch may still be in the release in force.
    if ((await findExamineeLocations(db, [window.id], examinee)).length === 0) {
      throw new InputError({ code: 'examinee-not-in-window', parameters: { windowName: window.name, examinee } });
    }
    withheld.add(examinee);
  }
  return [...withheld];
}

async function applyAdjudications(
  db: DatabaseClient,
  window: WindowWithRelations,
  { changes, holdHarmless }: AdjudicationProposal,
): Promise<Omit<NewVersion, 'reason'>> {
  const { definition, harmlessRunIds } = await getVersionById(db, window.versionId);
  const withheld = await applyHoldChanges(db, window, changes);
  const itemChanges = changes.filter((change) => 'item' in change);
  if (itemChanges.length === 0)
    return { definition, changes, withheld, harmlessRunIds, equivalentId: getVersionKey(window.version) };
  const floor = holdHarmless ? await findBaselineRun(db, window) : undefined;
  if (floor === null)
    throw new RequestError('CONFLICT', {
      code: 'hold-harmless-has-no-baseline',
      parameters: { windowName: window.name },
    });
  return {
    definition: await applyItemChanges(db, window, definition, itemChanges),
    changes,
    withheld,
    harmlessRunIds: [...new Set([...harmlessRunIds, ...(floor ? [floor.id] : [])])],
  };
}

function describeAdjudication(change: Adjudication): string {
  switch (change.action) {
    case 'change-key':
      return `changed the key of ${change.item} to ${change.key.join('|')}`;
    case 'accept-answer':
      return `accepted ${change.option} on ${change.item}`;
    case 'credit-everyone':
      return `credited everyone on ${change.item}`;
    case 'drop-item':
      return `dropped ${change.item}`;
    case 'restore-item':
      return `restored ${change.item}`;
    case 'withhold':
      return "withheld an examinee's result";
    case 'reinstate':
      return "reinstated an examinee's result";
  }
}

/** Starts a run under a draft version. Its results are retained for a day and cannot be released. */
export function previewAdjudication(
  context: ServiceContext,
  actor: Actor,
  proposal: AdjudicationProposal,
): Promise<{ runId: string }> {
  return commitAndDispatchRuns(context, async (tx) => {
    const window = checkRevision(await lockWindow(tx, actor, proposal.windowId), proposal.revision);
    if (!(await findBaselineRun(tx, window))) {
      throw new RequestError('CONFLICT', { code: 'preview-has-no-baseline', parameters: { windowName: window.name } });
    }
    const draft = { ...(await applyAdjudications(tx, window, proposal)), reason: 'Preview', draft: true };
    const version = await addWindowVersion(tx, context, actor, window, draft);
    return { runId: await addRun(tx, context, actor, window, { trigger: 'preview', versionId: version.id }) };
  });
}

function serializeAnswerKey({ items, credits }: AssessmentDefinition, name: string): string | undefined {
  const item = items?.find((other) => other.name === name);
  return item && 'key' in item
    ? JSON.stringify([item.format, item.options, listAcceptedOptions(item, credits).toSorted()])
    : undefined;
}

/**
 * Copies corrected keys to the assessment's current version, for items whose key there equals this window's old key.
 * Returns the later windows that do not get them.
 */
async function carryKeysForward(
  tx: DatabaseClient,
  context: ServiceContext,
  actor: Actor,
  window: Window,
  { id: carriedFromId, definition: corrected, changes = [], reason }: NewVersion & { id: string },
): Promise<AssessmentRevision['skippedWindows']> {
  const assessment = await findAssessment(tx, actor, window.assessmentId);
  const { definition } = await getVersionByNumber(tx, assessment.id, assessment.version);
  const before = (await getVersionById(tx, window.versionId)).definition;
  const carriedChanges = changes
    .filter((change) => change.action === 'change-key' || change.action === 'accept-answer')
    .filter(({ item }) => serializeAnswerKey(definition, item) === serializeAnswerKey(before, item))
    .filter(({ item }) => serializeAnswerKey(definition, item) !== serializeAnswerKey(corrected, item));
  if (carriedChanges.length === 0) return [];
  const items = definition.items?.map((item) => {
    const correctedItem =
      carriedChanges.some((change) => change.item === item.name) &&
      corrected.items?.find(({ name }) => name === item.name);
    return correctedItem ? replaceItemKey(item, listAcceptedOptions(correctedItem, corrected.credits)) : item;
  });
  const next = { definition: { ...definition, items }, reason, changes: carriedChanges, carriedFromId };
  const { skippedWindows } = await addAssessmentVersion(tx, context, actor, assessment, next, (other) => {
    if (other.id === window.id) return 'has-change';
    const treatment = treatOpenWindows(other);
    return treatment === 'report' && getWindowDate(other) < getWindowDate(window) ? 'ignore' : treatment;
  });
  return skippedWindows;
}

/** Creates a version for one window, and rescores only that window. Holds apply at once. */
export function createAdjudication(
  context: ServiceContext,
  actor: Actor,
  request: AdjudicationRequest,
): Promise<Rescoring & Pick<AssessmentRevision, 'skippedWindows'>> {
  const { windowId, changes, reason, carryForward, holdHarmless, revision } = request;
  return commitAndDispatchRuns(context, async (tx) => {
    const window = checkRevision(await lockWindow(tx, actor, windowId), revision);
    const next = { ...(await applyAdjudications(tx, window, request)), reason };
    const { id, number } = await addWindowVersion(tx, context, actor, window, next);
    const descriptions = [...changes.map(describeAdjudication), ...(holdHarmless ? ['lowered no result'] : [])];
    const message = `Made version ${number} for "${window.name}": ${descriptions.join('; ')}.`;
    await recordAuditEntry(tx, actor, 'window.adjudicate', message, { window, subjectId: id });
    const skippedWindows = carryForward ? await carryKeysForward(tx, context, actor, window, { ...next, id }) : [];
    const runId = await (next.equivalentId ? addHoldRun : rescoreWindow)(tx, context, actor, windowId);
    return { version: number, runId, skippedWindows };
  });
}
