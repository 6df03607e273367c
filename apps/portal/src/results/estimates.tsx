import {
  describeSampling,
  type DimensionEstimates,
  type EstimateWithError,
  formatCount,
  formatDecimal,
  formatGroupLabel,
  formatInteger,
  MISSING_VALUE_TEXT,
  type PopulationFigures,
  type SurveyEstimates,
} from '@itemwise/schemas';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api } from '../api';
import { formatPortalMessage } from '../messages';
import { setQuery, useQueryParameters } from '../query-string';
import { Select } from '../ui/fields';
import { Card, Notice } from '../ui/page';
import { QueryBoundary } from '../ui/query-boundary';
import { type Column, Table } from '../ui/table';
import type { ResultsContext } from '../windows/context';
import { useResultSource } from './source';

/** With more differences, they are only in the file. */
const MAX_DIFFERENCE_ROWS = 100;

interface GroupRow {
  label: string;
  examinees: number;
  figures: PopulationFigures | null;
}

/** "512.3 (4.1)": `offset` + `multiplier`·estimate, with its standard error. */
function formatEstimate(
  value: EstimateWithError | undefined,
  decimals: number,
  multiplier: number,
  offset = 0,
): string {
  if (!value) return MISSING_VALUE_TEXT;
  const se = formatDecimal(multiplier * (value.se ?? NaN), decimals);
  return `${formatDecimal(offset + multiplier * value.estimate, decimals)} (${se})`;
}

function EstimateTables({
  estimates,
  dimension,
}: {
  estimates: SurveyEstimates;
  dimension: DimensionEstimates;
}): ReactNode {
  const { scale, groupNames } = estimates;
  const { differences, regression } = dimension;
  const formatPoints = (value: EstimateWithError | undefined, offset?: number): string =>
    formatEstimate(value, scale.decimals + 1, scale.sd, offset);
  const labels = groupNames.map(formatGroupLabel);
  const rows: GroupRow[] = [
    { label: 'Everyone', examinees: estimates.examinees, figures: dimension.overall },
    ...groupNames.map(({ examinees }, g) => ({ label: labels[g], examinees, figures: dimension.groups[g] })),
  ];
  return (
    <>
      <Table
        label="Population estimates"
        grid
        rows={rows}
        columns={[
          { heading: 'Group', kind: 'label', cell: ({ label }) => label },
          { heading: 'Mean', kind: 'figure', cell: ({ figures }) => <b>{formatPoints(figures?.mean, scale.mean)}</b> },
          { heading: 'SD', kind: 'figure', cell: ({ figures }) => formatPoints(figures?.sd) },
          ...(dimension === estimates ? estimates.levels : []).map((level, k): Column<GroupRow> => ({
            heading: `${level}, %`,
            kind: 'figure',
            cell: ({ figures }) => formatEstimate(figures?.levels[k], 1, 100),
          })),
          { heading: 'Examinees', kind: 'figure', cell: ({ examinees }) => formatInteger(examinees) },
        ]}
      />
      {rows.some(({ figures }) => !figures) && (
        <small>
          A dash stands for a figure that is hidden, because it could reveal the results of a few examinees.
        </small>
      )}
      {differences.length > 0 && differences.length <= MAX_DIFFERENCE_ROWS && (
        <Table
          label="Differences between groups"
          grid
          rows={differences}
          columns={[
            { heading: 'Groups', kind: 'label', cell: (row) => `${labels[row.group]} minus ${labels[row.reference]}` },
            { heading: 'Difference', kind: 'figure', cell: (row) => formatPoints(row) },
          ]}
        />
      )}
      {regression.length > 0 && (
        <details className="more">
          <summary>Latent regression</summary>
          <Table
            label="Latent regression"
            grid
            rows={regression}
            columns={[
              { heading: 'Term', kind: 'label', cell: ({ term }) => term },
              { heading: 'Coefficient on θ', kind: 'figure', cell: (row) => formatEstimate(row, 4, 1) },
            ]}
          />
        </details>
      )}
    </>
  );
}

function EstimatesCard({ estimates }: { estimates: SurveyEstimates }): ReactNode {
  const { domain } = useQueryParameters();
  const { domains, warnings, plausibleValues } = estimates;
  return (
    <Card
      title="Population estimates"
      description={`Scale scores with standard errors in brackets, from ${formatCount(plausibleValues, 'plausible value')} for each examinee. ${describeSampling(estimates)}`}
    >
      {warnings.map((warning, index) => (
        <Notice key={index} tone="warn">
          {formatPortalMessage(warning)}
        </Notice>
      ))}
      {domains.length > 0 && (
        <div className="toolbar">
          <Select
            label="Estimates for"
            value={domain ?? ''}
            options={[['', 'The whole test'], ...domains.map(({ name }) => [name, name] as const)]}
            onChange={({ target }) => setQuery({ domain: target.value || undefined })}
          />
        </div>
      )}
      <EstimateTables estimates={estimates} dimension={domains.find(({ name }) => name === domain) ?? estimates} />
    </Card>
  );
}

/** Renders nothing unless the run's definition asks for population estimates. */
export function PopulationEstimates(context: ResultsContext): ReactNode {
  const query = useQuery(api.results.estimates.queryOptions(useResultSource(context)));
  return (
    <QueryBoundary queries={[query]}>
      {({ estimates, faults }) => (
        <>
          {faults.map((fault, index) => (
            <Notice key={index} tone="warn">
              There are no population estimates. {formatPortalMessage(fault)}
            </Notice>
          ))}
          {estimates && <EstimatesCard estimates={estimates} />}
        </>
      )}
    </QueryBoundary>
  );
}
