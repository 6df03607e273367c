import { sum } from '@itemwise/numerics';
import {
  type FaultInput,
  InputError,
  type Item,
  type ItemRule,
  MAX_FAULTS,
  type RuleSetting,
  type ScoredItem,
} from '@itemwise/schemas';
import type { QRow } from '../q-matrix/rows';
import { getCategoryScores } from './rules/categorical';

export interface RuleRequest {
  item: Item;
  /** The item's one Q row, or a row for each option or step. */
  rows: QRow[];
  /** The item's maximum score in a custom ideal response table. */
  tableTop?: number;
}

export interface RuleOptions {
  /** Under `auto`, an item gets the rule that its scores imply, which `chooseRules` may replace. */
  rule?: RuleSetting;
  /** Accept an additive item whose row sum differs from its maximum score. The default under `auto`. */
  tolerant?: boolean;
  optionPairs?: boolean;
}

/** Returns the score before the first step and after each step, or undefined if `scores` do not match the steps. */
function listStepScores({ scores }: ScoredItem, stepCount: number): number[] | undefined {
  if (scores.length === stepCount + 1) return scores;
  // Scores that are inferred from the responses lack the values that nobody earned.
  const areStepCounts = scores.every((score) => Number.isInteger(score) && score >= 0 && score <= stepCount);
  return areStepCounts ? [...Array(stepCount + 1).keys()] : undefined;
}

/** A rule for each step that some of the item's scores pass and some fail. */
function createStepRules(item: ScoredItem, stepCount: number, rule: ItemRule['rule']): ItemRule[] {
  const stepScores = listStepScores(item, stepCount);
  if (!stepScores) {
    throw new InputError({
      code: 'q-matrix-step-count-mismatch',
      parameters: { item: item.name, stepCount, scoreCount: item.scores.length },
      file: 'Q-matrix',
    });
  }
  return stepScores
    .slice(1)
    .map((top, n) => ({ item: item.name, step: n + 1, rule, countsOptions: false, bottom: stepScores[n], top }))
    .filter(({ top }) => item.scores[0] < top && top <= item.scores[item.scores.length - 1]);
}

/**
 * The score of one level, if `scores` count levels in a unit other than 1, such as half points, so that their maximum
 * is `rowSum` units.
 */
function findScoreUnit(scores: number[], rowSum: number): number | undefined {
  const unit = scores[scores.length - 1] / rowSum;
  const isMultiple = (score: number): boolean => score >= 0 && Math.abs(score / unit - Math.round(score / unit)) < 0.02;
  const isFractional = !scores.every(Number.isInteger);
  return (isFractional || scores.length > 2) && scores.every(isMultiple) ? unit : undefined;
}

/** Gives each item, or each of its steps, the requested rule or else the one that its scores and Q rows imply. */
export function createItemRules(requests: RuleRequest[], options: RuleOptions = {}): ItemRule[] {
  const { rule: setting = 'by-scores', tolerant = setting === 'auto', optionPairs = true } = options;
  const requestedRule = setting === 'auto' || setting === 'by-scores' ? undefined : setting;
  // The minimum score in the test. If all items are scored from 1, the zero profile's ideal score is 1.
  const origin = Math.min(...requests.map(({ item }) => (item.format === 'scored' ? item.scores[0] : Infinity)));
  const faults: FaultInput[] = [];
  const rules = requests.flatMap(({ item, rows, tableTop }): ItemRule | ItemRule[] => {
    if (rows[0].option !== undefined) {
      const common = { item: item.name, countsOptions: false, bottom: 0, top: 1 };
      return item.format === 'single'
        ? { ...common, rule: 'single-choice' }
        : { ...common, rule: 'multi-mark', optionPairs };
    }
    if (rows[0].step !== undefined && item.format === 'scored')
      return createStepRules(item, rows.length, requestedRule ?? 'conjunctive');
    const rowSum = sum(rows[0].levels);
    const countsOptions = item.format !== 'scored' && (tableTop ?? rowSum) === item.options.length;
    const scores = [...new Set(getCategoryScores(item, countsOptions))].sort((a, b) => a - b);
    const lowest = countsOptions ? 0 : scores[0];
    const top = scores[scores.length - 1];
    const createItemRule = (rule: ItemRule['rule'], bottom: number = lowest): ItemRule => {
      return { item: item.name, rule, countsOptions, bottom, top };
    };
    if (tableTop !== undefined) return createItemRule('table');
    if (requestedRule !== undefined && requestedRule !== 'additive') return createItemRule(requestedRule);
    if (top - rowSum === lowest || (item.format === 'scored' && top - rowSum === origin))
      return createItemRule('additive', top - rowSum);
    const unit = top === rowSum ? undefined : findScoreUnit(scores, rowSum);
    const countsUnits = unit !== undefined && (scores.length > 2 || (setting === 'auto' && rowSum === 1));
    if (countsUnits) return { ...createItemRule('additive', 0), unit };
    if (requestedRule === undefined && scores.length === 2) return createItemRule('conjunctive');
    if (top === rowSum) return createItemRule('additive', 0);
    faults.push({
      code: 'q-row-sum-mismatch',
      parameters: { item: item.name, rowSum, topScore: top },
      file: 'Q-matrix',
    });
    return createItemRule('additive');
  });
  if (faults.length === 0 || tolerant) return rules;
  throw new InputError([...faults.slice(0, MAX_FAULTS - 1), { code: 'additive-rule-inapplicable' }]);
}
