import { alignColumns } from '@itemwise/classification';
import { createTable, formatCount, formatDecimal, type Outputs, type OutputTable } from '@itemwise/schemas';
import type { CoverageStudy } from './coverage-study';
import type { OptionScoresStudy, ScoreQuality } from './option-scores-study';

type RecoveryRows = CoverageStudy['recovery'];

/** Acceptable range for the coverage of 95% intervals. */
const MIN_COVERAGE = 0.93;
const MAX_COVERAGE = 0.97;

const formatCoverage = (proportion: number): string => formatDecimal(100 * proportion, 1);

function createRecoveryTable(rows: RecoveryRows): OutputTable {
  return createTable(rows, {
    model: (row) => row.model,
    method: (row) => row.method,
    replications: (row) => row.replications,
    not_converged: (row) => row.notConverged,
    intervals: (row) => row.intervals,
    coverage: (row) => row.coverage,
    coverage_se: (row) => row.coverageSe,
    slope_coverage: (row) => row.slopeCoverage,
    slope_bias: (row) => row.slopeBias,
    slope_rmse: (row) => row.slopeRmse,
    other_rmse: (row) => row.otherRmse,
  });
}

function describeRecovery({ settings: { examinees, items }, recovery }: CoverageStudy | OptionScoresStudy): string {
  const header = [
    'Model',
    'Method',
    'Data sets',
    'Not converged',
    'Coverage % (SE)',
    'Of slopes',
    'Slope bias',
    'Slope RMSE',
    'Other RMSE',
  ];
  const rows = recovery.map((row) => [
    row.model,
    row.method,
    String(row.replications),
    String(row.notConverged),
    `${formatCoverage(row.coverage)} (${formatCoverage(row.coverageSe)})`,
    formatCoverage(row.slopeCoverage),
    ...[row.slopeBias, row.slopeRmse, row.otherRmse].map((value) => value.toFixed(3)),
  ]);
  return `Recovery of the parameters of ${formatCount(items, 'item')} from ${formatCount(examinees, 'examinee')}\n${alignColumns([header, ...rows], 2)}`;
}

export function createCoverageStudyOutputs(study: CoverageStudy): Outputs {
  return { 'recovery.csv': { table: createRecoveryTable(study.recovery) }, 'study.json': { json: study } };
}

export function describeCoverageStudy(study: CoverageStudy): string {
  const outside = study.recovery.filter(({ coverage }) => coverage < MIN_COVERAGE || coverage > MAX_COVERAGE);
  const verdict =
    outside.length === 0
      ? 'Every coverage lies from 93% to 97%.'
      : `Coverage lies outside 93% to 97% for ${outside.map(({ model, method }) => `${model} by ${method}`).join(', ')}.`;
  return `${describeRecovery(study)}\n${verdict}`;
}

export function createOptionScoresStudyOutputs(study: OptionScoresStudy): Outputs {
  const table = createTable(study.scores, {
    format: (row) => row.format,
    score: (row) => row.score,
    correlation: (row) => row.correlation,
    correlation_se: (row) => row.correlationSe,
    skewness: (row) => row.skewness,
    skewness_se: (row) => row.skewnessSe,
    absolute_skewness: (row) => row.absoluteSkewness,
  });
  return {
    'score-rules.csv': { table },
    'recovery.csv': { table: createRecoveryTable(study.recovery) },
    'study.json': { json: study },
  };
}

export function describeOptionScoresStudy(study: OptionScoresStudy): string {
  const { formats } = study.settings;
  const names = [...new Set(study.scores.map(({ score }) => score))];
  const formatGrid = (title: string, formatCell: (row: ScoreQuality) => string): string =>
    `${title}\n${alignColumns([['Score', ...formats], ...names.map((name) => [name, ...study.scores.filter(({ score }) => score === name).map(formatCell)])])}\n`;
  // The paper's claim is about the distance itself, against the rules that need no calibration.
  const describeClaim = (quality: string, getMetric: (row: ScoreQuality) => number): string => {
    const supportingFormats = formats.filter((format) => {
      const [distance, ...others] = study.scores.filter(
        (row) => row.format === format && row.score !== 'hamming_theta',
      );
      return others.every((other) => getMetric(other) < getMetric(distance));
    });
    const contradictingFormats = formats.filter((format) => !supportingFormats.includes(format));
    return `Of the six rules, weighted Hamming has ${quality} for: ${supportingFormats.join(', ') || 'no format'}.${contradictingFormats.length > 0 ? ` Not for: ${contradictingFormats.join(', ')}.` : ''}`;
  };
  return [
    `${describeRecovery(study)}\n`,
    formatGrid(
      'Correlation with true ability (SE), among other examinees',
      (row) => `${row.correlation.toFixed(4)} (${row.correlationSe.toFixed(4)})`,
    ),
    formatGrid(
      'Skewness (SE), with higher scores better',
      (row) => `${row.skewness.toFixed(3)} (${row.skewnessSe.toFixed(3)})`,
    ),
    describeClaim('the highest correlation', ({ correlation }) => correlation),
    describeClaim('the least skew', ({ absoluteSkewness }) => -absoluteSkewness),
  ].join('\n');
}
