import { sum } from '@itemwise/numerics';
import { getRawScores } from '@itemwise/responses';
import {
  type Calibration,
  createTable,
  type Outputs,
  parseInput,
  type ReportingRules,
  type ReportingSettingsInput,
  reportingSettingsSchema,
} from '@itemwise/schemas';
import { contributesToAbility } from './calibration-scale';
import { createReportingScale, resolveReportingRules } from './reporting-rules';
import { getIntervalColumns, scaleAbilities } from './scale-scores';
import { listAttainableScores, listForms, SummedScorer } from './summed-scorer';
import { roundRawScore, type SummedScore } from './summed-scores';

export interface ScoreTableRow extends SummedScore {
  /** Empty for a test without forms. */
  form: string;
  /** The result of this raw score under summed scoring. */
  scaleScore: number;
  scaleSe: number;
  scaleLower: number;
  scaleUpper: number;
  /** Null without cuts. */
  level: string | null;
}

/** The cost is quadratic in a form's number of raw scores. Up to this limit, it takes a few tens of milliseconds. */
const MAX_DEFAULT_TABLE_COST = 150_000;

/** Every sum of one of each item's `itemScores`, in ascending order. */
function listRawScores(itemScores: readonly number[][]): number[] {
  const addItem = (totals: number[], scores: number[]): number[] => [
    ...new Set(totals.flatMap((total) => scores.map((score) => roundRawScore(total + score)))),
  ];
  return itemScores.reduce(addItem, [0]).sort((a, b) => a - b);
}

function computeScoreTable(calibration: Calibration, rules: ReportingRules): ScoreTableRow[] {
  const { scale, levels } = createReportingScale(rules);
  const scorer = new SummedScorer(calibration);
  return listForms(calibration).flatMap((form) => {
    const items = scorer.selectItems(form);
    if (!items.some(contributesToAbility)) return [];
    const rawScores = listRawScores(items.map(listAttainableScores));
    const posteriorRows = scorer.listPosteriors(items);
    const shares = new Map(posteriorRows.map(({ rawScore, share }) => [rawScore, share]));
    const { reported, posterior } = scorer.convert(items, rawScores, posteriorRows);
    const scaled = scaleAbilities(reported, rules);
    const { scaleLower, scaleUpper } = getIntervalColumns(scaled, scale);
    return rawScores.map((rawScore, n) => ({
      form: form.name,
      rawScore,
      theta: posterior.theta[n],
      se: posterior.se[n],
      share: shares.get(rawScore) ?? 0,
      scaleScore: scaled.scaleScore[n],
      scaleSe: scaled.scaleSe[n],
      scaleLower: scaleLower[n],
      scaleUpper: scaleUpper[n],
      level: levels.at(scaled.level[n]) ?? null,
    }));
  });
}

/**
 * Returns, for each form, every raw score with the EAP conditional on that score alone, and its result under summed
 * scoring. An unstated setting is the calibration's.
 */
export function scoreTable(calibration: Calibration, settings: ReportingSettingsInput = {}): ScoreTableRow[] {
  const stated = parseInput(reportingSettingsSchema, settings, 'settings');
  return computeScoreTable(calibration, resolveReportingRules(calibration, stated));
}

/** `score-table.csv`, unless examinees have individual forms or, under pattern scoring, the table is large. */
export function createScoreTableOutputs(
  calibration: Calibration,
  rules: ReportingRules = resolveReportingRules(calibration),
): Outputs {
  const isSummed = rules.scoring === 'summed';
  if (calibration.blank !== 'omitted' || !(isSummed || isScoreTableSmall(calibration))) return {};
  const table = createTable(computeScoreTable(calibration, rules), {
    form: (row) => row.form,
    raw_score: (row) => row.rawScore,
    theta: (row) => row.theta,
    se: (row) => row.se,
    share: (row) => row.share,
    scale_score: (row) => row.scaleScore,
    scale_se: (row) => row.scaleSe,
    scale_lower: (row) => row.scaleLower,
    scale_upper: (row) => row.scaleUpper,
    level: (row) => row.level,
    use: () => (isSummed ? 'exact' : 'guide'),
  });
  return { 'score-table.csv': { table } };
}

function isScoreTableSmall(calibration: Calibration): boolean {
  const scores = new Map(calibration.items.map((item) => [item.name, [...new Set(getRawScores(item))]]));
  const areMultiplesOfHalf = [...scores.values()].flat().every((score) => Number.isInteger(2 * score));
  const getScoreRange = (name: string): number =>
    Math.max(0, ...(scores.get(name) ?? [])) - Math.min(0, ...(scores.get(name) ?? []));
  const cost = sum(
    listForms(calibration).map(
      ({ items }) => sum(items.map(getScoreRange)) * sum(items.map((name) => scores.get(name)?.length ?? 0)),
    ),
  );
  return areMultiplesOfHalf && cost <= MAX_DEFAULT_TABLE_COST;
}
