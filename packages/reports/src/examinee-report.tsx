import {
  capitalize,
  computeSymmetricInterval,
  formatSeries,
  formatCount,
  formatDecimal,
  getExamineeName,
  isSameColumn,
  type ExamineeResult,
  type Reporting,
  type ResultStatus,
} from '@itemwise/schemas';
import type { ReactNode } from 'react';
import { formatCutScore } from './cut-scores';
import { ExamineeSubscores } from './domains';
import { Note } from './elements';
import { ExamineeSkills } from './examinee-skills';
import { ScoreBand, type ScoreInterval } from './plots/score-band';

interface ExamineeReportOptions {
  /** The name of the test and its window. */
  title: string;
  reporting: Reporting;
  /** The carried columns to display besides the examinee's name. Other carried columns are not rendered. */
  columns?: readonly string[];
}

const MISSING_SCORE_MESSAGES: Partial<Record<ResultStatus, string>> = {
  'no-answers': 'There is no score, because no questions were answered.',
  'too-few-answers': 'There is no score, because too few questions were answered to give a fair one.',
  withheld: 'This result is withheld. The people who run the test can tell you more.',
};

/** The result's likelihood interval or, if it has none, the symmetric one. */
function getScoreInterval(score: number, result: ExamineeResult, { scale }: Reporting): ScoreInterval | undefined {
  const { scaleSe, scaleLower: low, scaleUpper: high } = result;
  if (typeof low === 'number' && typeof high === 'number') return { score, low, high };
  return scaleSe === null ? undefined : { score, ...computeSymmetricInterval(score, scaleSe, scale) };
}

interface PerformanceLevelProps {
  level: string;
  interval?: ScoreInterval;
  reporting: Reporting;
}

function PerformanceLevel({ level, interval, reporting: { cuts, levels, scale } }: PerformanceLevelProps): ReactNode {
  const getLevelIndex = (score: number): number => cuts.filter((cut) => score >= cut.score).length;
  const plausibleLevels = interval ? levels.slice(getLevelIndex(interval.low), getLevelIndex(interval.high) + 1) : [];
  const otherLevels = plausibleLevels.filter((other) => other !== level).map((other) => `“${other}”`);
  const cutDescriptions = cuts.map((cut) => `${cut.level} starts at ${formatCutScore(cut, scale)}`);
  return (
    <>
      <p>
        Your level is <strong>{level}</strong>.
        {otherLevels.length > 0 &&
          ` Your score is near a boundary, so on another day your level could have been ${formatSeries(otherLevels, 'or')}.`}
      </p>
      <Note>{formatSeries(cutDescriptions)}.</Note>
    </>
  );
}

function ExamineeScore({ result, reporting }: { result: ExamineeResult; reporting: Reporting }): ReactNode {
  const { status, scaleScore, level, omitted } = result;
  if (scaleScore === null) return <p>{MISSING_SCORE_MESSAGES[status] ?? 'There is no score.'}</p>;
  const { mean, sd, decimals, min, max } = reporting.scale;
  const formatScore = (value: number): string => formatDecimal(value, decimals);
  const interval = getScoreInterval(scaleScore, result, reporting);
  return (
    <>
      <p className="iw-score">{formatScore(scaleScore)}</p>
      {interval?.low === interval?.high && (scaleScore === min || scaleScore === max) && (
        <p>This is the end of the scale, and your true score is very likely at or beyond it.</p>
      )}
      {interval && interval.low < interval.high && (
        <>
          <ScoreBand interval={interval} reporting={reporting} />
          <p>
            No test is exact. Your true score is very likely between{' '}
            <strong>
              {formatScore(interval.low)} and {formatScore(interval.high)}
            </strong>
            , the shaded part of the line.
          </p>
        </>
      )}
      {level === null ? (
        <Note>
          For comparison: {formatScore(mean)} was the average of the group that set this scale, and about two in three
          of their true scores lay between {formatScore(mean - sd)} and {formatScore(mean + sd)}.
        </Note>
      ) : (
        <PerformanceLevel level={level} interval={interval} reporting={reporting} />
      )}
      {!!omitted && <p>You left {formatCount(omitted, 'question')} blank, or without a valid answer.</p>}
    </>
  );
}

/** A one-page report addressed to the examinee. */
export function ExamineeReport({
  result,
  title,
  reporting,
  columns = [],
}: ExamineeReportOptions & { result: ExamineeResult }): ReactNode {
  const { displayName, columns: nameColumns } = getExamineeName(result);
  const details = result.carried
    .filter(
      ({ column, value }) =>
        value !== '' && !nameColumns.includes(column) && columns.some((other) => isSameColumn(other, column)),
    )
    .map(({ column, value }) => `${capitalize(column.replaceAll('_', ' '))}: ${value}`);
  if (displayName) details.push(`Id: ${result.id}`);
  const skills = reporting.attributes.flatMap((attribute) =>
    result.attributes
      .filter((entry) => entry.attribute === attribute.name)
      .map((entry) => ({ ...attribute, ...entry })),
  );
  return (
    <article className="iw-examinee">
      <h2>{displayName ?? `Report for ${result.id}`}</h2>
      {details.length > 0 && <p>{details.join(' · ')}</p>}
      <Note>{title}</Note>
      <h3>Your score</h3>
      <ExamineeScore result={result} reporting={reporting} />
      <ExamineeSubscores subscores={result.subscores} reporting={reporting} />
      {result.scaleScore !== null && skills.length > 0 && (
        <ExamineeSkills skills={skills} hierarchy={reporting.hierarchy} misconceptions={result.misconceptions} />
      )}
    </article>
  );
}

/** One `ExamineeReport` per result, with a page break between them in print. */
export function ExamineeReportList({
  results,
  ...options
}: ExamineeReportOptions & { results: readonly ExamineeResult[] }): ReactNode {
  return (
    <div>
      {results.map((result, index) => (
        <ExamineeReport key={index} result={result} {...options} />
      ))}
    </div>
  );
}
