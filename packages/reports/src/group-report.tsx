import {
  capitalize,
  computeMeanError,
  getLevelProportion,
  getWeightedTotals,
  formatSeries,
  formatCount,
  formatDecimal,
  formatGroupLabel,
  formatInteger,
  formatPercent,
  MIN_GROUP_SIZE,
  type Attribute,
  type AttributeResult,
  type Grouping,
  type GroupSummary,
  type Reporting,
} from '@itemwise/schemas';
import { Fragment, type ReactNode } from 'react';
import { GroupDomains } from './domains';
import { Disclosure, Note } from './elements';
import { MasteryHeatMap } from './mastery-heat-map';
import { estimateGroupMastery, isReportableGroup, poolGroups, Z_95, type ReportableGroup } from './statistics';
import { ReportTable, type ReportColumn } from './table';

type GroupColumn = ReportColumn<ReportableGroup>;

/** The default limit on the rows of a group report. */
const MAX_REPORTED_GROUPS = 2_000;
const MAX_NAMED_SUPPRESSED_GROUPS = 100;

function formatLevelName({ topLevel }: Attribute, level: number): string {
  return level === 0 ? 'Not yet' : topLevel === 1 ? 'Mastered' : `Level ${level}`;
}

/** An examinee's level, their range of levels, or that the skill was not assessed. */
export function formatLevelRange(
  attribute: Attribute,
  { lowest, highest }: Pick<AttributeResult, 'lowest' | 'highest'>,
): string {
  if (lowest === null || highest === null || highest - lowest === attribute.topLevel) return 'Not assessed';
  if (lowest === highest) return formatLevelName(attribute, lowest);
  if (lowest === 0) return `Level ${highest} or below`;
  return highest === attribute.topLevel ? `Level ${lowest} or above` : `Level ${lowest} to ${highest}`;
}

function createScoreColumns({ scale: { decimals }, levels }: Reporting): GroupColumn[] {
  return [
    { heading: 'Mean score', cell: ({ figures }) => formatDecimal(figures.meanScaleScore, decimals) },
    {
      heading: 'Give or take',
      cell: (group) => formatDecimal(Z_95 * (computeMeanError(group) ?? NaN), decimals),
    },
    { heading: 'Spread (SD)', cell: ({ figures }) => formatDecimal(figures.sdScaleScore, decimals) },
    ...levels.map((heading, level): GroupColumn => ({
      heading,
      cell: (group) => formatPercent(getLevelProportion(group, level)),
    })),
  ];
}

function createSkillColumns(attribute: Attribute, k: number): GroupColumn[] {
  const formatUndetermined = ({ figures, scored }: ReportableGroup): string => {
    const { attributes, totalWeight } = getWeightedTotals(figures, scored);
    return formatPercent(attributes[k].undetermined / totalWeight);
  };
  return [
    ...Array.from({ length: attribute.topLevel + 1 }, (_, level): GroupColumn => ({
      heading: formatLevelName(attribute, level),
      cell: (group) => formatPercent(estimateGroupMastery(group, k).levels[level]),
    })),
    {
      heading: 'Given no exact level',
      cell: formatUndetermined,
    },
  ];
}

interface GroupReportProps {
  grouping: Grouping;
  reporting: Reporting;
  /** Whether to add a row that pools the groups. Pass false if `grouping` holds only one page of the groups. */
  showTotal?: boolean;
  maxGroups?: number;
  /** Renders a group's label as a link to its page. */
  renderGroupLink?: (group: GroupSummary) => ReactNode;
}

/**
 * Scores and skills by group. Small groups are suppressed, and also excluded from the total, from which their
 * statistics could otherwise be derived by subtraction.
 */
export function GroupReport({
  grouping: { column, groups, groupCount = groups.length },
  reporting,
  showTotal = true,
  maxGroups = MAX_REPORTED_GROUPS,
  renderGroupLink,
}: GroupReportProps): ReactNode {
  const reportableGroups = groups.filter(isReportableGroup);
  const firstGroups = groups.slice(0, maxGroups);
  const suppressedGroups = groups.filter((group) => !isReportableGroup(group));
  const suppressedNames = suppressedGroups.map(formatGroupLabel);
  const suppressionNotice = suppressedNames.length > 0 && (
    <p>
      Figures are hidden for groups with fewer than {MIN_GROUP_SIZE} scored examinees
      {suppressedGroups.some(({ scored }) => scored >= MIN_GROUP_SIZE) &&
        ', and for those from which theirs could be worked out'}
      , so that nobody can be picked out:{' '}
      {suppressedNames.length > MAX_NAMED_SUPPRESSED_GROUPS
        ? formatCount(suppressedNames.length, 'group')
        : renderGroupLink
          ? suppressedGroups.map((group, index) => (
              <Fragment key={index}>
                {index > 0 && ', '}
                {renderGroupLink(group)}
              </Fragment>
            ))
          : formatSeries(suppressedNames)}
      .
    </p>
  );
  if (reportableGroups.length === 0)
    return <div className="iw-groups">{suppressionNotice || <Note>There are no groups yet.</Note>}</div>;

  const listedGroups = firstGroups.filter(isReportableGroup);
  const totalLabel = suppressionNotice ? 'All groups shown' : 'All groups';
  const totalRow =
    showTotal &&
    groups.length === groupCount &&
    reportableGroups.length > 1 &&
    poolGroups(totalLabel, reportableGroups);
  const rows = totalRow ? [...listedGroups, totalRow] : listedGroups;
  const leadingColumns: GroupColumn[] = [
    {
      heading: capitalize(column),
      cell: (group) =>
        group === totalRow ? <strong>{group.value}</strong> : (renderGroupLink ?? formatGroupLabel)(group),
    },
    { heading: 'Scored', cell: ({ scored }) => formatInteger(scored) },
  ];
  return (
    <div className="iw-groups">
      {groupCount > firstGroups.length && (
        <p>
          <strong>
            Only the first {formatInteger(firstGroups.length)} of {formatCount(groupCount, 'group')} are listed.
          </strong>
        </p>
      )}
      <ReportTable
        caption="Scores by group"
        rows={rows}
        columns={[...leadingColumns, ...createScoreColumns(reporting)]}
      />
      <Note>
        "Give or take" is the 95% margin of the mean. Groups whose means lie closer than their margins may differ by
        chance alone.
        {reportableGroups[0].figures.weighted && ' Means, margins and percentages use the sampling weights.'}
      </Note>
      {suppressionNotice}
      <GroupDomains groups={rows} reporting={reporting} groupHeading={capitalize(column)} />
      {reporting.attributes.length > 0 && (
        <MasteryHeatMap groups={listedGroups} attributes={reporting.attributes} groupHeading={capitalize(column)} />
      )}
      {reporting.attributes.map((attribute, k) => (
        <Disclosure key={attribute.name} summary={`${attribute.name}, level by level`}>
          <ReportTable
            caption={`${attribute.name} by group`}
            rows={rows}
            columns={[...leadingColumns, ...createSkillColumns(attribute, k)]}
          />
        </Disclosure>
      ))}
    </div>
  );
}
