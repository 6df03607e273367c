// Subscores, in the examinee's, the groups' and the technical report.
import {
  computeDomainCorrelations,
  computeSymmetricInterval,
  type DomainModel,
  formatDecimal,
  formatGroupLabel,
  formatSeries,
  type GroupSummary,
  listReportedSubscores,
  MISSING_VALUE_TEXT,
  type Reporting,
  type SubscoreResult,
} from '@itemwise/schemas';
import type { ReactNode } from 'react';
import { Note } from './elements';
import { isReportableGroup, type ReportableGroup, Z_95 } from './statistics';
import { type ReportColumn, ReportTable } from './table';

const CONTRAST_LABELS = { strength: 'A strength', weakness: 'Needs more work' };

/** Renders nothing unless a domain adds value to the overall score. */
export function ExamineeSubscores({
  subscores,
  reporting,
}: {
  subscores?: SubscoreResult[];
  reporting: Reporting;
}): ReactNode {
  const rows = listReportedSubscores(subscores, reporting).filter(({ scaleScore }) => scaleScore !== null);
  if (rows.length === 0) return null;
  const { scale } = reporting;
  const formatRange = ({ scaleScore, scaleSe }: SubscoreResult): string => {
    const { low, high } = computeSymmetricInterval(scaleScore ?? NaN, scaleSe ?? NaN, scale);
    return `${formatDecimal(low, scale.decimals)} to ${formatDecimal(high, scale.decimals)}`;
  };
  return (
    <>
      <h3>The parts of the test</h3>
      <ReportTable
        caption="Your score in each part"
        rows={rows}
        columns={[
          { heading: 'Part', cell: ({ domain }) => domain },
          { heading: 'Points', cell: ({ rawScore }) => formatDecimal(rawScore, Number.isInteger(rawScore) ? 0 : 2) },
          { heading: 'Score', cell: ({ scaleScore }) => formatDecimal(scaleScore, scale.decimals) },
          { heading: 'Very likely', cell: formatRange },
          {
            heading: 'Beside your other parts',
            isText: true,
            cell: ({ contrast }) => (contrast ? <strong>{CONTRAST_LABELS[contrast]}</strong> : 'No clear difference'),
          },
        ]}
      />
      <Note>
        A part has few questions, so its score also draws on your other answers, and lies nearer the average than your
        overall score may.
      </Note>
    </>
  );
}

interface GroupDomainsProps {
  groups: readonly GroupSummary[];
  reporting: Reporting;
  groupHeading?: string;
}

/** Each group's mean scale score in each domain. Renders nothing if the test has no domains. */
export function GroupDomains({
  groups,
  reporting: { domains = [], scale },
  groupHeading = 'Group',
}: GroupDomainsProps): ReactNode {
  const rows = groups.filter(isReportableGroup);
  if (domains.length === 0 || rows.length === 0) return null;
  const createColumn = ({ name }: { name: string }): ReportColumn<ReportableGroup> => ({
    heading: name,
    cell({ figures }) {
      const { meanScaleScore = null, meanSe = null } = figures.domains?.find(({ domain }) => domain === name) ?? {};
      if (meanScaleScore === null) return MISSING_VALUE_TEXT;
      const margin = meanSe === null ? '' : ` ± ${formatDecimal(Z_95 * meanSe, scale.decimals)}`;
      return formatDecimal(meanScaleScore, scale.decimals) + margin;
    },
  });
  return (
    <>
      <ReportTable
        caption="Mean score in each part of the test"
        rows={rows}
        columns={[{ heading: groupHeading, cell: formatGroupLabel }, ...domains.map(createColumn)]}
      />
      <Note>Each mean rests on that part’s own questions, and has its 95% margin. Compare groups within a part.</Note>
    </>
  );
}

export function DomainModelSection({ model }: { model: DomainModel }): ReactNode {
  const { domains } = model;
  const correlations = computeDomainCorrelations(model);
  const unreportedNames = domains.filter(({ addsValue }) => !addsValue).map(({ name }) => name);
  return (
    <>
      <p>
        A domain adds value if its own items predict it better than the overall score does (Haberman’s PRMSE).
        {unreportedNames.length > 0 && ` Examinees’ reports leave out ${formatSeries(unreportedNames)}.`}
      </p>
      <ReportTable
        caption="Domains"
        rows={domains}
        columns={[
          { heading: 'Domain', cell: ({ name }) => name },
          { heading: 'Items', cell: ({ items }) => items.length },
          { heading: 'Reliability', cell: ({ reliability }) => formatDecimal(reliability) },
          { heading: 'Explained by the overall score', cell: ({ prmseTotal }) => formatDecimal(prmseTotal) },
          { heading: 'By all domains', cell: ({ prmseAugmented }) => formatDecimal(prmseAugmented) },
          { heading: 'Adds value', isText: true, cell: ({ addsValue }) => (addsValue ? 'Yes' : 'No') },
        ]}
      />
      <ReportTable
        caption="Correlations between the domains, free of measurement error"
        rows={[...domains.keys()]}
        columns={[
          { heading: 'Domain', cell: (d) => domains[d].name },
          ...domains.map(({ name }, e) => ({ heading: name, cell: (d: number) => formatDecimal(correlations[d][e]) })),
        ]}
      />
    </>
  );
}
