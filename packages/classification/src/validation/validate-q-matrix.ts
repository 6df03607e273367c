import { chooseRules, MAX_SATURATED_REQUIREMENTS } from '../latent/rule-choice';
import { countFitExaminees, recodeToScoreIndices } from '../models/answers';
import {
  createDiagnosticTest,
  type DiagnosticItem,
  type DiagnosticTest,
  respecifyItem,
} from '../models/diagnostic-test';
import { getDiagnosticItemModel } from '../models/registry';
import { type QRow, splitRows } from '../q-matrix/rows';
import type { Answers } from '@itemwise/estimation';
import { searchQRows } from './row-search';
import type { Responses } from '@itemwise/responses';
import {
  type Control,
  type DiagnosisSettingsInput,
  diagnosisSettingsSchema,
  parseInput,
  type QMatrixValidation,
  type Rule,
  RULES,
  type TestDefinitionInput,
} from '@itemwise/schemas';
import { parseBlueprint } from '../diagnosis/input-checks';
import { sampleExaminees } from '../diagnosis/sample';

/** Under `auto`, a rule is considered if at least this proportion of the items with a choice of rule have it. */
const MIN_RULE_PROPORTION = 0.2;

/**
 * With one required attribute the additive and conjunctive rules coincide. A dichotomous item that gains another is
 * conjunctive.
 */
function toConjunctiveIfDichotomous(item: DiagnosticItem): DiagnosticItem {
  const { rule } = item;
  return rule.rule === 'additive' && rule.top - rule.bottom === 1 && item.scores.length === 2
    ? { ...item, rule: { ...rule, rule: 'conjunctive' } }
    : item;
}

function isDichotomous({ rule, scores }: DiagnosticItem): boolean {
  return scores.length === 2 && getDiagnosticItemModel(rule).condensation !== undefined;
}

/**
 * Chooses the items' rules, and returns the test with the rules that are common among its dichotomous items. A rare
 * rule is more likely to have absorbed a wrong entry than to be true, so such an item gets the commonest rule.
 */
async function findCommonRules(
  test: DiagnosticTest,
  answers: Answers,
  { signal }: Control,
): Promise<{ test: DiagnosticTest; rules: Rule[] }> {
  const hasChoice = (item: DiagnosticItem): boolean => isDichotomous(item) && item.partition.support.length > 1;
  const choice =
    test.items.some(hasChoice) && (await chooseRules(test, answers, { priors: 'weak', slopes: 'keyed', signal }));
  if (!choice) return { test, rules: ['conjunctive'] };
  const chosenRules = choice.test.items.filter(hasChoice).map(({ rule }) => rule.rule);
  const countItems = (rule: Rule): number => chosenRules.filter((chosen) => chosen === rule).length;
  const rules = RULES.filter((rule) => countItems(rule) >= MIN_RULE_PROPORTION * chosenRules.length).sort(
    (a, b) => countItems(b) - countItems(a),
  );
  const items = test.items.map((item, j) => {
    if (!isDichotomous(item)) return item;
    const chosen = choice.test.items[j];
    return rules.some((rule) => rule === chosen.rule.rule) || item.partition.support.length > MAX_SATURATED_REQUIREMENTS
      ? chosen
      : respecifyItem(test.space, item, { rule: rules[0] });
  });
  return { test: { space: test.space, items }, rules };
}

/** Splits an item's `row` into the Q-matrix's rows: one, or one for each option. */
function toQRows({ item, rule }: DiagnosticItem, row: number[], attributeCount: number): QRow[] {
  const options = item.format !== 'scored' && getDiagnosticItemModel(rule).isNominal ? item.options : undefined;
  return splitRows(row, attributeCount).map((levels, n) => ({
    item: item.name,
    ...(options && { option: options[n] }),
    ...(rule.step && { step: rule.step }),
    levels,
  }));
}

/**
 * Finds the Q entries that the responses contradict. Unlike `fitDiagnosis`, it accepts an additive item whose row sum
 * differs from its maximum score.
 */
export async function validateQMatrix(
  responses: Responses,
  definition: TestDefinitionInput,
  options: Pick<DiagnosisSettingsInput, 'rule' | 'seed'> & Control = {},
): Promise<QMatrixValidation> {
  const { rule, seed } = parseInput(diagnosisSettingsSchema, options, 'settings');
  const blueprint = parseBlueprint(responses.items, definition, { rule, tolerant: true });
  const { space, items } = createDiagnosticTest(blueprint);
  const isRuleStated = rule !== 'auto' && rule !== 'by-scores';
  const statedTest = { space, items: isRuleStated ? items : items.map(toConjunctiveIfDichotomous) };
  const answers = recodeToScoreIndices(statedTest, sampleExaminees(responses, seed));
  const examinees = countFitExaminees(answers);
  const { test, rules } =
    rule === 'auto' ? await findCommonRules(statedTest, answers, options) : { test: statedTest, rules: undefined };
  const listRules = (item: DiagnosticItem, row: number[]): Rule[] | undefined => {
    if (!rules || !isDichotomous(item)) return undefined;
    if (row.filter(Boolean).length <= MAX_SATURATED_REQUIREMENTS) return rules;
    return [
      ...new Set(rules.map((name) => (getDiagnosticItemModel({ rule: name }).hasIdealScores ? name : 'additive'))),
    ];
  };
  const { rows, changes } = await searchQRows(test, answers, listRules, options);

  const { attributes, rows: statedRows } = blueprint.qMatrix;
  const rowsByItem = items.map((item, j) => toQRows(item, rows[j], attributes.length));
  const findings = changes.map(({ itemIndex, entry, evidence }) => {
    const { levels, ...name } = rowsByItem[itemIndex][Math.floor(entry / attributes.length)];
    const k = entry % attributes.length;
    return { ...name, attribute: attributes[k], stated: items[itemIndex].row[entry], suggested: levels[k], evidence };
  });
  const getRowKey = ({ item, option, step }: QRow): string => JSON.stringify([item, option, step]);
  const suggestedRows = new Map(statedRows.map((row) => [getRowKey(row), row]));
  for (const row of rowsByItem.flat()) {
    const statedRow = suggestedRows.get(getRowKey(row));
    if (statedRow || row.levels.some(Boolean)) suggestedRows.set(getRowKey(row), { ...statedRow, ...row });
  }
  return { examinees, findings, suggested: { attributes, rows: [...suggestedRows.values()] } };
}
