import { formatPercent, MISSING_VALUE_TEXT, type RunTrigger, type RunView } from '@itemwise/schemas';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { formatElapsedTime, formatDateTime } from '../format-time';
import { Badge } from '../ui/page';
import { Table } from '../ui/table';

export const RUN_TITLES: Record<RunTrigger, string> = {
  close: 'Closing run',
  manual: 'Run on request',
  schedule: 'Scheduled run',
  late: 'Late responses',
  adjudication: 'Rescoring',
  preview: 'Preview',
  repeat: 'Repeat',
  analysis: 'Analysis',
};

export function RunBadge({ run: { state, progress, released, converged } }: { run: RunView }): ReactNode {
  switch (state) {
    case 'queued':
      return <Badge tone="idle">Waiting</Badge>;
    case 'running':
      return <Badge tone="busy">Running, {formatPercent(progress)}</Badge>;
    case 'failed':
      return <Badge tone="bad">Failed</Badge>;
    case 'cancelled':
      return <Badge tone="idle">Cancelled</Badge>;
    case 'succeeded':
      if (released) return <Badge tone="good">Released</Badge>;
      return converged === false ? <Badge tone="warn">Did not converge</Badge> : <Badge tone="busy">Finished</Badge>;
  }
}

export function RunTable({
  runs,
  withWindows,
  empty,
}: {
  runs: RunView[];
  withWindows?: boolean;
  empty?: string;
}): ReactNode {
  return (
    <Table
      label="Runs"
      rows={runs}
      empty={empty}
      columns={[
        { heading: 'Run', cell: ({ id, trigger }) => <Link href={`/runs/${id}`}>{RUN_TITLES[trigger]}</Link> },
        { heading: 'State', cell: (run) => <RunBadge run={run} /> },
        withWindows && {
          heading: 'Window',
          kind: 'prose',
          cell: ({ assessmentName, windowName }) => `${assessmentName}, ${windowName}`,
        },
        { heading: 'Who', cell: ({ createdBy }) => createdBy },
        { heading: 'When', cell: ({ createdAt }) => formatDateTime(createdAt) },
        {
          heading: 'Took',
          kind: 'figure',
          cell: ({ startedAt, endedAt }) =>
            startedAt && endedAt ? formatElapsedTime(startedAt, endedAt) : MISSING_VALUE_TEXT,
        },
      ]}
    />
  );
}
