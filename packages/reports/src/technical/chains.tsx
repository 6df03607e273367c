import { formatCount, formatDecimal, formatInteger, type Calibration, type PredictiveCheck } from '@itemwise/schemas';
import type { ReactNode } from 'react';
import { Note, Statistic, StatisticList, type ItemLinkRenderer } from '../elements';
import { TracePlots } from '../plots/trace';
import { ReportTable } from '../table';

const MAX_LISTED_CHECKS = 20;

const CHECK_NAMES: Record<PredictiveCheck['statistic'], string> = {
  'score-sd': 'SD of scores',
  'score-skewness': 'Skewness of scores',
  'rest-correlation': 'Item-rest correlation',
  'low-group-mean': 'Mean in the low group',
  'high-group-mean': 'Mean in the high group',
};

/** MCMC convergence diagnostics and posterior predictive checks. Renders nothing for an EM calibration. */
export function ChainDiagnostics({
  calibration,
  renderItemLink,
}: {
  calibration: Calibration;
  renderItemLink: ItemLinkRenderer;
}): ReactNode {
  if (!calibration.posterior) return null;
  const { rhat, essBulk, essTail, divergences, checks, populations } = calibration.posterior;
  const failedChecks = checks.filter(({ observed, lower, upper }) => observed < lower || observed > upper);
  return (
    <>
      <StatisticList>
        <Statistic label="Largest R-hat" value={formatDecimal(rhat, 3)} />
        <Statistic label="Least bulk ESS" value={formatInteger(essBulk)} />
        <Statistic label="Least tail ESS" value={formatInteger(essTail)} />
        <Statistic label="Divergences" value={formatInteger(divergences)} />
      </StatisticList>
      <TracePlots calibration={calibration} />
      <Note>
        These parameters have the largest R-hat. Chains that have mixed look alike. The plots show the{' '}
        {populations.length} evenly spaced draws that the calibration keeps.
      </Note>
      <p>
        Of {formatCount(checks.length, 'predictive check')}, {formatInteger(failedChecks.length)} lay outside the
        central 95% of the model's replications. Up to 1 in 20 may do so by chance.
      </p>
      {failedChecks.length > 0 && (
        <ReportTable
          caption={
            failedChecks.length > MAX_LISTED_CHECKS
              ? `The first ${MAX_LISTED_CHECKS} such checks`
              : 'Checks outside their range'
          }
          rows={failedChecks.slice(0, MAX_LISTED_CHECKS)}
          columns={[
            { heading: 'Of', cell: ({ item }) => (item === undefined ? 'Whole test' : renderItemLink(item)) },
            { heading: 'Statistic', isText: true, cell: ({ statistic }) => CHECK_NAMES[statistic] },
            { heading: 'Observed', cell: ({ observed }) => formatDecimal(observed, 3) },
            {
              heading: 'Replications',
              cell: ({ lower, upper }) => `${formatDecimal(lower, 3)} to ${formatDecimal(upper, 3)}`,
            },
          ]}
        />
      )}
    </>
  );
}
