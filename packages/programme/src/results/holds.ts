// Holds apply when results are read, so a withheld result stays withheld whichever release is in force.
import type { ResultRows } from '@itemwise/database';
import { suppressResults } from '@itemwise/pipeline';

/** The ids of examinees whose results are withheld. */
export type Holds = ReadonlySet<string>;

interface HeldRun {
  id: string;
  version: { withheld: string[] };
  window: { withheld: string[]; release: { runId: string } | null };
}

/** The window's holds if the run is in force. Any other run has those of its own version. */
export function getRunHolds({ id, version, window }: HeldRun): Holds {
  return new Set(window.release?.runId === id ? window.withheld : version.withheld);
}

/** Withholds the results of the examinees in `holds`, in place, and returns `results`. */
export function applyHolds(results: ResultRows, holds: Holds): ResultRows {
  if (holds.size === 0) return results;
  const indices = results.scores.ids.flatMap((id, index) => (holds.has(id) ? index : []));
  suppressResults(results, indices, 'withheld');
  return results;
}
