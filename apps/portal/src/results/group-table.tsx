import {
  formatDecimal,
  formatInteger,
  formatPercent,
  getLevelProportion,
  type GroupSummary,
  type Reporting,
} from '@itemwise/schemas';
import type { ReactNode } from 'react';
import { type Column, Table } from '../ui/table';

interface GroupTableProps {
  label: string;
  /** The heading of the column of names. */
  heading: string;
  groups: GroupSummary[];
  reporting: Reporting;
  renderName(group: GroupSummary): ReactNode;
}

/** Each group's size, mean and share at each performance level. */
export function GroupTable({ label, heading, groups, reporting, renderName }: GroupTableProps): ReactNode {
  return (
    <>
      <Table
        label={label}
        grid
        rows={groups}
        columns={[
          { heading, cell: renderName },
          {
            heading: 'Mean score',
            kind: 'figure',
            cell: ({ figures }) => <b>{formatDecimal(figures?.meanScaleScore, reporting.scale.decimals)}</b>,
          },
          ...reporting.levels.map((level, index): Column<GroupSummary> => ({
            heading: level,
            kind: 'figure',
            cell: (group) => formatPercent(getLevelProportion(group, index)),
          })),
          { heading: 'Scored', kind: 'figure', cell: ({ scored }) => formatInteger(scored) },
        ]}
      />
      {groups.some(({ figures }) => !figures) && (
        <small>
          A dash stands for a figure that is hidden, because it could reveal the results of a few examinees.
        </small>
      )}
    </>
  );
}
