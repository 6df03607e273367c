import { formatCount, formatDecimal, LINKING_METHOD_NAMES, type LinkingConstants } from '@itemwise/schemas';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api } from '../api';
import { Card } from '../ui/page';
import { QueryBoundary } from '../ui/query-boundary';
import { Table } from '../ui/table';

function LinkTable(link: LinkingConstants & { mean: number; sd: number }): ReactNode {
  const rows = [
    { name: 'Fixed anchors, as scored', slope: link.sd, intercept: link.mean },
    ...link.methods.map(({ method, ...constants }) => ({ name: LINKING_METHOD_NAMES[method], ...constants })),
  ];
  return (
    <Card
      title="Cross-check of the link"
      description={`The window was also calibrated alone, and linked through ${formatCount(link.items.length, 'anchor')}. A sound link gives much the same figures by each method.`}
    >
      <Table
        label="Linking constants"
        rows={rows}
        columns={[
          { heading: 'Method', cell: ({ name }) => name },
          { heading: 'A (SD)', kind: 'figure', cell: ({ slope }) => formatDecimal(slope, 3) },
          { heading: 'B (mean)', kind: 'figure', cell: ({ intercept }) => formatDecimal(intercept, 3) },
        ]}
      />
    </Card>
  );
}

/** Renders nothing for a run that was not linked. */
export function LinkCrossCheck({ runId }: { runId: string }): ReactNode {
  const query = useQuery(api.banks.link.queryOptions({ runId }));
  return <QueryBoundary queries={[query]}>{(link) => link && <LinkTable {...link} />}</QueryBoundary>;
}
