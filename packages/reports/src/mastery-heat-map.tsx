import {
  formatDecimal,
  formatGroupLabel,
  formatPercent,
  MIN_GROUP_SIZE,
  MISSING_VALUE_TEXT,
  type Attribute,
  type GroupSummary,
} from '@itemwise/schemas';
import type { ReactNode } from 'react';
import { Note } from './elements';
import { estimateGroupMastery, isReportableGroup } from './statistics';
import { ReportTable, type ReportColumn } from './table';

/** The mean level of attribute `k`. Undefined if too few examinees were assessed on one of its levels. */
function computeMeanLevel(group: GroupSummary, k: number): number | undefined {
  const mean = isReportableGroup(group) ? estimateGroupMastery(group, k).mean : NaN;
  return Number.isNaN(mean) ? undefined : mean;
}

function createMasteryColumn({ name, topLevel }: Attribute, k: number): ReportColumn<GroupSummary> {
  return {
    heading: name,
    cell(group) {
      const mean = computeMeanLevel(group, k);
      if (mean === undefined) return <span>{MISSING_VALUE_TEXT}</span>;
      return (
        <span style={{ background: `rgb(91 159 219 / ${Math.round((100 * mean) / topLevel)}%)` }}>
          {topLevel === 1 ? formatPercent(mean) : `${formatDecimal(mean, 1)} of ${topLevel}`}
        </span>
      );
    },
  };
}

interface MasteryHeatMapProps {
  groups: readonly GroupSummary[];
  attributes: readonly Attribute[];
  title?: string;
  /** The heading of the column of labels. */
  groupHeading?: string;
}

/** Mastery of each attribute in each group. It is a table, so that labels wrap and rows continue across printed pages. */
export function MasteryHeatMap({
  groups,
  attributes,
  title = 'Mastery by group',
  groupHeading = 'Group',
}: MasteryHeatMapProps): ReactNode {
  const hasGaps = groups.some((group) => attributes.some((_, k) => computeMeanLevel(group, k) === undefined));
  return (
    <div className="iw-heat-map iw-wide">
      <ReportTable
        caption={title}
        rows={groups}
        columns={[{ heading: groupHeading, cell: formatGroupLabel }, ...attributes.map(createMasteryColumn)]}
      />
      <Note>
        Among those who were asked about it: the share who have the skill, or the mean level. Darker is more.
        {hasGaps && ` A dash stands for a hidden figure, such as one of fewer than ${MIN_GROUP_SIZE} examinees.`}
      </Note>
    </div>
  );
}
