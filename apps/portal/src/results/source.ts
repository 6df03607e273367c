import { useRole } from '../access/identity';
import type { ResultsContext } from '../windows/context';

export type ResultSource = { runId: string } | { windowId: string };

/** A viewer names the window, because a run's id stops working for them the moment that another is released. */
export function useResultSource({ runId, window }: Pick<ResultsContext, 'runId' | 'window'>): ResultSource {
  return useRole('analyst') ? { runId } : { windowId: window.id };
}
