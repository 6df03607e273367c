// item-bank.csv: the parameters in the form D·a·(θ − b), with further columns only where that form would lose something.
import {
  bankRulesSchema,
  type CalibratedItem,
  type Calibration,
  createTable,
  type OutputCell,
  type OutputTable,
} from '@itemwise/schemas';
import { resolveReportingRules } from '../scoring/reporting-rules';
import { getCanonicalModel, listBankItems } from './item-bank';

/** An item's parameters in the logistic metric. */
export interface TraditionalParameters {
  model: string;
  a: number;
  /** The difficulty, the thresholds of a `graded` item, or the steps of a partial credit item. */
  b: number[];
  c?: number;
}

/** Undefined for an item that has no parameters, the option model or a slope of 0. */
export function toTraditionalParameters(
  item: CalibratedItem,
  settings: Calibration['settings'],
): TraditionalParameters | undefined {
  if (item.parameters.length === 0) return undefined;
  const model = getCanonicalModel(item, settings);
  const [a, ...others] = item.parameters.map(({ estimate }) => estimate);
  if (model === 'option' || a === 0) return undefined;
  const intercepts = model === '3pl' ? others.slice(0, 1) : others;
  const b = intercepts.map((intercept, k) => {
    const increment =
      item.format === 'scored' && (model === 'pcm' || model === 'rasch') ? item.scores[k + 1] - item.scores[k] : 1;
    return -(intercept - (model === 'graded' || k === 0 ? 0 : intercepts[k - 1])) / (a * increment);
  });
  return { model, a, b, c: model === '3pl' ? others[1] : undefined };
}

/** Joins `labels` with bars or, if that could not be undone, writes them as JSON. */
function serializeLabels(labels: string[]): string {
  return labels.some((label) => /^[[\s]|\||\s$/.test(label)) ? JSON.stringify(labels) : labels.join('|');
}

/** The scoring rules that differ from the defaults, as JSON. Undefined if none does. */
function serializeRules(calibration: Calibration): string | undefined {
  const { settings, blank, missing, reporting } = calibration;
  const defaults: Record<string, unknown> = {
    ...bankRulesSchema.parse({}),
    reporting: resolveReportingRules({ ...calibration, reporting: undefined }),
  };
  const rules = Object.entries(bankRulesSchema.parse({ ...settings, blank, missing, reporting })).filter(
    ([name, value]) => value !== undefined && JSON.stringify(value) !== JSON.stringify(defaults[name]),
  );
  return rules.length > 0 ? JSON.stringify(Object.fromEntries(rules)) : undefined;
}

export function createItemBankTable(
  calibration: Calibration,
  logisticConstant: number = calibration.settings.logisticConstant ?? 1,
): OutputTable {
  const { settings, population } = calibration;
  const rows = listBankItems(calibration).map((item) => ({ item, ...toTraditionalParameters(item, settings) }));
  type Field = (row: (typeof rows)[number]) => OutputCell | undefined;
  const stepCount = Math.max(0, ...rows.map(({ b = [] }) => (b.length > 1 ? b.length : 0)));
  const stepFields = Array.from({ length: stepCount }, (_, k): [string, Field] => [
    `b${k + 1}`,
    ({ b = [] }) => (b.length > 1 ? b[k] : undefined),
  ]);
  const rules = serializeRules(calibration);
  const isStandardPopulation = population.mean === 0 && population.sd === 1;
  const required = createTable(rows, {
    item: ({ item }) => item.name,
    model: ({ item }) => (item.parameters.length > 0 ? getCanonicalModel(item, settings) : 'none'),
    a: ({ a }) => a && a / logisticConstant,
    b: ({ b }) => (b?.length === 1 ? b[0] : undefined),
    ...Object.fromEntries(stepFields),
    c: ({ c }) => c,
  });
  const optional = createTable(rows, {
    logistic_constant: () => logisticConstant,
    answers: ({ item }) => item.answers || undefined,
    status: ({ item }) => (item.status === 'scored' ? undefined : item.status),
    scores: ({ item, b }) =>
      item.format === 'scored' && (!b || item.scores.some((score, c) => score !== c))
        ? item.scores.join('|')
        : undefined,
    modal_score: ({ item }) => item.modalScore,
    format: ({ item }) => (item.format === 'scored' ? undefined : item.format),
    options: ({ item }) => (item.format === 'scored' ? undefined : serializeLabels(item.options)),
    key: ({ item }) => (item.format === 'scored' ? undefined : serializeLabels(item.key)),
    parameters: ({ item: { parameters }, b }) =>
      b || parameters.length === 0
        ? undefined
        : JSON.stringify(Object.fromEntries(parameters.map(({ name, estimate }) => [name, estimate]))),
    population_mean: () => (isStandardPopulation ? undefined : population.mean),
    population_sd: () => (isStandardPopulation ? undefined : population.sd),
    scoring_rules: () => rules,
  });
  return [...required, ...optional.filter(({ values }) => Array.from(values).some((value) => value !== null))];
}
