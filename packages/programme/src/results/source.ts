import { type DatabaseClient, parseRunSummary, type Run } from '@itemwise/database';
import { hasRole, InputError, type RunSummary } from '@itemwise/schemas';
import { type Actor, RequestError, type ServiceContext } from '../context';
import { findRun, findWindow } from '../lookup';
import { ensureRunSummarized } from '../runs/summarization';
import { getRunHolds, type Holds } from './holds';

/** A window's released results, or those of one run. */
export interface ResultSource {
  windowId?: string;
  runId?: string;
}

export type SucceededRun = Omit<Run, 'summary'> & { summary: RunSummary };

/** A succeeded run, with the holds that must be applied to its stored results. */
export type ReadableRun = SucceededRun & { holds: Holds };

export function requireSucceededRun(run: Run): SucceededRun {
  if (run.state === 'succeeded') return { ...run, summary: parseRunSummary(run.summary) };
  throw new RequestError('CONFLICT', { code: 'run-has-no-results', parameters: { state: run.state } });
}

/** Adds the window's holds to the run of its release in force. */
function resolveReleasedRun(run: Run, { withheld }: { withheld: string[] }): ReadableRun {
  return { ...requireSucceededRun(run), holds: new Set(withheld) };
}

/** Returns `run` with a summary that reflects its late rows, holds and erasures, as its stored groups and reports then do. */
export async function resolveSummarizedRun(context: ServiceContext, run: ReadableRun): Promise<ReadableRun> {
  return { ...run, summary: parseRunSummary((await ensureRunSummarized(context, run.id)).summary) };
}

/** Resolves `windowId` or `runId` to a succeeded run. Viewers may read only the run of the active release. */
export async function resolveResultSource(
  db: DatabaseClient,
  actor: Actor,
  { windowId, runId }: ResultSource,
): Promise<ReadableRun> {
  if (windowId && !runId) {
    const { name, release, withheld } = await findWindow(db, actor, windowId);
    if (!release) throw new RequestError('CONFLICT', { code: 'window-not-released', parameters: { windowName: name } });
    return resolveReleasedRun(await db.run.findUniqueOrThrow({ where: { id: release.runId } }), { withheld });
  }
  if (windowId || !runId) throw new InputError({ code: 'ambiguous-result-source' });
  const run = await findRun(db, actor, runId);
  if (run.window.release?.runId !== runId && !hasRole(actor.role, 'analyst')) {
    throw new RequestError('FORBIDDEN', { code: 'run-not-released' });
  }
  return { ...requireSucceededRun(run), holds: getRunHolds(run) };
}
