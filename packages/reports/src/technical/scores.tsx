import {
  formatCount,
  formatDecimal,
  formatInteger,
  formatPercent,
  getLevelProportion,
  MISSING_VALUE_TEXT,
  type Reliability,
  type ScoreSummary,
} from '@itemwise/schemas';
import type { ReactNode } from 'react';
import { formatCutScore } from '../cut-scores';
import { Note, ReportColumns, Statistic, StatisticList } from '../elements';
import { ScoreDistributionPlot } from '../plots/score-distribution';
import { ReportTable, type ReportColumn } from '../table';

function PerformanceLevelTable({ scores }: { scores: ScoreSummary }): ReactNode {
  const { figures, cutAccuracy = [] } = scores;
  const { levels, cuts, scale } = scores.reporting;
  const hasAccuracy = cutAccuracy.length > 0;
  const hasConsistency = cutAccuracy.some(({ consistency }) => consistency !== undefined);
  const createAccuracyColumn = (
    heading: string,
    field: 'accuracy' | 'consistency' | 'falsePass' | 'falseFail',
  ): ReportColumn<number> => ({
    heading,
    cell: (level) => formatPercent(cutAccuracy[level - 1]?.[field]),
  });
  return (
    <>
      <ReportTable
        caption="Performance levels"
        rows={[...levels.keys()]}
        columns={[
          { heading: 'Level', cell: (level) => levels[level] },
          {
            heading: 'From',
            cell: (level) => (level === 0 ? MISSING_VALUE_TEXT : formatCutScore(cuts[level - 1], scale)),
          },
          { heading: 'Count', cell: (level) => formatInteger(figures?.levels[level]) },
          { heading: 'Share', cell: (level) => formatPercent(getLevelProportion(scores, level)) },
          hasAccuracy && createAccuracyColumn('Accuracy', 'accuracy'),
          hasConsistency && createAccuracyColumn('Consistency', 'consistency'),
          hasAccuracy && createAccuracyColumn('Wrongly above', 'falsePass'),
          hasAccuracy && createAccuracyColumn('Wrongly below', 'falseFail'),
        ]}
      />
      {hasAccuracy && (
        <Note>
          Accuracy is the share of examinees expected to be on the right side of the cut.
          {hasConsistency && ' Consistency is the share whom a parallel test would put on the same side.'}
        </Note>
      )}
    </>
  );
}

export function ScoreOverview({ scores }: { scores: ScoreSummary }): ReactNode {
  const { examinees, scored, figures, reporting } = scores;
  if (!figures)
    return (
      <p>
        {scored > 0
          ? 'The figures are hidden, because they could reveal the results of a few examinees.'
          : 'There are no scores to show.'}
      </p>
    );
  const { decimals } = reporting.scale;
  return (
    <ReportColumns>
      <ScoreDistributionPlot scores={scores} />
      <div>
        <StatisticList>
          <Statistic label="Scored" value={formatInteger(scored)} />
          <Statistic label="Mean" value={formatDecimal(figures.meanScaleScore, decimals)} />
          <Statistic label="SD" value={formatDecimal(figures.sdScaleScore, decimals)} />
          <Statistic label="Mean raw score" value={formatDecimal(figures.meanRawScore, 1)} />
        </StatisticList>
        {examinees > scored && <p>{formatCount(examinees - scored, 'examinee')} got no score.</p>}
      </div>
      {reporting.levels.length > 0 && (
        <div className="iw-wide">
          <PerformanceLevelTable scores={scores} />
        </div>
      )}
    </ReportColumns>
  );
}

export function ReliabilitySection({
  reliability: { empirical, marginal, alpha },
}: {
  reliability: Reliability;
}): ReactNode {
  const rows = [
    { name: 'Empirical', value: empirical, basis: "These examinees' abilities and their standard errors" },
    { name: 'Marginal', value: marginal, basis: "The test's information, over the population" },
    { name: "Cronbach's alpha", value: alpha, basis: 'The raw score, which gives marked items no partial credit' },
  ].filter(({ value }) => value !== undefined);
  return (
    <>
      <p>
        Reliability is the share of the differences between scores that reflects true differences. Decisions about
        individuals usually call for 0.8 or more.
      </p>
      <ReportTable
        caption="Estimates of reliability"
        rows={rows}
        columns={[
          { heading: 'Estimate', cell: ({ name }) => name },
          { heading: 'Value', cell: ({ value }) => formatDecimal(value) },
          { heading: 'Rests on', isText: true, cell: ({ basis }) => basis },
        ]}
      />
    </>
  );
}
