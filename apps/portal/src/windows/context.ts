import type { AssessmentView, RunView, WindowStatus, WindowView } from '@itemwise/schemas';
import type { Query } from '../query-string';

/** The props of each of a window's pages. */
export interface WindowContext {
  assessment: AssessmentView;
  window: WindowView;
  /** The latest runs, newest first. Viewers have none. */
  runs: RunView[];
  /** Absent for viewers. */
  status?: WindowStatus;
  /** The run whose results are shown unless another is asked for. */
  latestRunId?: string;
  /** The run whose results are in view, if there are any. */
  runId?: string;
  /** The address of one of the window's pages, for the same run. */
  href(tab?: string, query?: Query): string;
}

export interface ResultsContext extends WindowContext {
  runId: string;
}

/** The title marks unreleased results, because a printed report has no other indicator. */
export function formatReportTitle({ assessment, window, runId }: WindowContext): string {
  return `${assessment.name}, ${window.name}${runId === window.release?.runId ? '' : ' (not released)'}`;
}
