// A row per item in the form D·a·(θ − b), with the further columns of item-bank.csv. Other columns are ignored.
import { normalizeName, parseNumber } from '@itemwise/responses';
import {
  type BankRules,
  bankRulesSchema,
  type CalibratedItem,
  calibratedItemSchema,
  type ItemBankProblem,
  MODEL_NAMES,
  type ModelName,
} from '@itemwise/schemas';
import type { RowConsumer, TableHeader } from '../table-reader';
import { BankBuilder, type ParsedBank, toCalibratedItem } from './bank-builder';

const MODEL_ALIASES = new Map<string, ModelName>([
  ['grm', 'graded'],
  ['gr', 'graded'],
  ['1pl', 'rasch'],
  ['gpc', 'gpcm'],
]);
/** Intercepts, step deviations and further slopes, which belong to other parameterisations. */
const FOREIGN_HEADER = /^(d\d*|c\d+|tau\d*|intercept\d*|a[2-9])$/i;

interface BankRow {
  model?: ModelName;
  a?: number;
  b?: number;
  c?: number;
  steps: number[];
}

function findRowProblem({ model, a, b, c = 0, steps }: BankRow): ItemBankProblem | undefined {
  const difficulties = b === undefined ? steps : [b];
  if (difficulties.length === 0) return 'no-difficulty';
  if (b !== undefined && steps.length > 0) return 'location-and-steps';
  if (difficulties.length > 1 && !['graded', 'gpcm', 'pcm'].includes(model ?? '')) return 'polytomous-model';
  if (a === undefined && model !== 'rasch' && model !== 'pcm') return 'no-slope';
  return c < 0 || c >= 1 || (c > 0 && (model ?? '3pl') !== '3pl') ? 'guess' : undefined;
}

/** Under `pcm` and `rasch`, a step counts by the difference between its two `scores`. */
function convertRow(
  name: string,
  { model = '2pl', a = 1, b, c, steps }: BankRow,
  logisticConstant: number,
  scores?: number[],
): CalibratedItem {
  const slope = logisticConstant * a;
  const usesScores = scores && (model === 'pcm' || model === 'rasch');
  const terms = (b === undefined ? steps : [b]).map(
    (step, k) => -slope * step * (usesScores ? scores[k + 1] - scores[k] : 1),
  );
  const intercepts =
    model === 'graded' ? terms : terms.map((_, k) => terms.slice(0, k + 1).reduce((total, term) => total + term));
  return toCalibratedItem({ name, model, slope, intercepts, guess: c });
}

function parseLabels(text: string): unknown {
  return text.startsWith('[') ? JSON.parse(text) : text.split('|').filter(Boolean);
}

function parseRules(text: string): BankRules | undefined {
  try {
    return bankRulesSchema.strict().safeParse(JSON.parse(text)).data;
  } catch {
    return undefined;
  }
}

/** Lays the cells that `readText` gives over `base`. Returns undefined if the result is not a valid item. */
function applyItemColumns(
  base: object,
  readText: (column: string) => string,
  scores?: number[],
): CalibratedItem | undefined {
  const readCount = (column: string): number | undefined =>
    readText(column) ? parseNumber(readText(column)) : undefined;
  try {
    const estimates = readText('parameters') && Object.entries(JSON.parse(readText('parameters')));
    return calibratedItemSchema.safeParse({
      ...base,
      status: readText('status').toLowerCase() || 'scored',
      answers: readCount('answers') ?? 0,
      ...(readText('modal_score') && { modalScore: readCount('modal_score') }),
      ...(scores && { scores }),
      ...(estimates && { parameters: estimates.map(([name, estimate]) => ({ name, estimate })) }),
      ...(readText('options') && {
        format: readText('format'),
        options: parseLabels(readText('options')),
        key: parseLabels(readText('key')),
      }),
    }).data;
  } catch (error) {
    if (error instanceof SyntaxError || error instanceof TypeError) return undefined;
    throw error;
  }
}

/** `statedConstant` must agree with the table's own, if it has one. */
export function openTraditionalTable(
  header: TableHeader,
  nameColumn: number,
  statedConstant?: number,
): RowConsumer<ParsedBank> {
  const builder = new BankBuilder(header.file, header.faults);
  const foreignName = header.names.find((name) => FOREIGN_HEADER.test(name));
  if (foreignName !== undefined) builder.reportProblem('foreign-column', header.line, foreignName);
  else if (header.findColumn('c') >= 0 && header.findColumn('g', 'guess') >= 0)
    builder.reportProblem('two-guessing-columns', header.line, 'c');
  header.faults.throwIfAny();
  const stepCount = header.names.filter((name) => /^b\d+$/i.test(name)).length;
  const stepColumns = Array.from({ length: stepCount }, (_, k) => header.requireColumn(`b${k + 1}`));
  // mirt's table has row names, and is always in the logistic metric.
  const isTraditional = !(nameColumn === header.rowNamesColumn && header.findColumn('u') >= 0);

  function consumeRow(cells: string[], line: number): void {
    const readText = (column: string): string => cells[header.findColumn(column)]?.trim() ?? '';
    const readCell = (k: number): number | undefined => builder.readNumber(cells[k], line, header.names[k]);
    const readNumber = (...columns: string[]): number | undefined => readCell(header.findColumn(...columns));
    const name = cells[nameColumn].trim();
    if (name === '') return header.faults.add({ line, code: 'table-empty-cell', parameters: { field: 'item' } });
    const modelName = normalizeName(readText('model'));
    const model = MODEL_NAMES.find((other) => other === modelName) ?? MODEL_ALIASES.get(modelName);
    const hasNoTraditionalForm = modelName === 'none' || readText('parameters') !== '';
    if (modelName !== '' && !model && !hasNoTraditionalForm)
      return builder.reportProblem('unknown-model', line, 'model');
    builder.statesModels ||= modelName !== '';
    if ((readNumber('u') ?? 1) !== 1) return builder.reportProblem('unsupported-model', line, 'u');
    const logisticConstant = readNumber('logistic_constant') ?? (isTraditional ? statedConstant : 1) ?? 1;
    if (!(logisticConstant > 0) || (isTraditional && logisticConstant !== (statedConstant ?? logisticConstant)))
      builder.reportProblem('other-logistic-constant', line, 'logistic_constant');
    const sd = readNumber('population_sd');
    if (sd !== undefined) builder.population ??= { mean: readNumber('population_mean') ?? 0, sd };
    const rulesText = readText('scoring_rules');
    if (rulesText)
      builder.rules ??= parseRules(rulesText) ?? builder.reportProblem('invalid-rules', line, 'scoring_rules');

    const scores = readText('scores') ? readText('scores').split('|').map(parseNumber) : undefined;
    let base: object = { name, model, format: 'scored', scores: [], parameters: [] };
    if (!hasNoTraditionalForm) {
      const stepCells = stepColumns.map(readCell);
      const steps = stepCells.filter((step) => step !== undefined);
      const row = { model, a: readNumber('a', 'a1'), b: readNumber('b'), c: readNumber('c', 'g', 'guess'), steps };
      const problem = stepCells.slice(0, steps.length).includes(undefined) ? 'no-difficulty' : findRowProblem(row);
      if (problem) return builder.reportProblem(problem, line);
      base = convertRow(name, row, logisticConstant, scores);
    }
    const item = applyItemColumns(base, readText, scores);
    if (item) builder.addItem(item, line);
    else builder.reportProblem('invalid-item', line);
  }
  return { consumeRow, finish: () => builder.finish(isTraditional) };
}
