// flexMIRT's -prm.txt, which has no header. An item's row is: 1, label, group, dimensions, model, categories, parameters.
// A group's row is: 0, label, group, dimensions, distribution, mean, variance.
import { logistic } from '@itemwise/numerics';
import { FaultList } from '@itemwise/responses';
import type { ItemBankProblem } from '@itemwise/schemas';
import type { RawRowConsumer, TableRow } from '../table-reader';
import { BankBuilder, type ParsedBank, type SlopeInterceptItem, toCalibratedItem } from './bank-builder';

const THREE_PARAMETER_MODEL = 1;
const GRADED_MODEL = 2;
const NOMINAL_MODEL = 3;
const TREND_CONTRAST = 0;

export function isFlexmirtRow({ cells }: TableRow): boolean {
  return (
    cells.length >= 7 && /^[01]$/.test(cells[0].trim()) && cells.slice(2, 5).every((cell) => /^\d+$/.test(cell.trim()))
  );
}

/** Nominal parameters are: a contrast type, the scoring contrasts α, the slope, a contrast type, the intercept contrasts γ. */
function convertNominalItem(stepCount: number, values: number[]): Omit<SlopeInterceptItem, 'name'> | ItemBankProblem {
  const [scoringType, ...alphas] = values.slice(0, stepCount + 1);
  const [slope, interceptType, ...gammas] = values.slice(stepCount + 1);
  if (scoringType !== TREND_CONTRAST || interceptType !== TREND_CONTRAST || alphas.slice(1).some(Boolean))
    return 'unsupported-model';
  if (gammas.length !== stepCount) return 'row-length';
  // The trend basis is linear in the category, followed by Fourier terms (Thissen, Cai & Bock 2010).
  const intercepts = gammas.map((_, k) =>
    gammas.reduce(
      (total, gamma, m) => total + gamma * (m === 0 ? k + 1 : Math.sin((Math.PI * m * (k + 1)) / stepCount)),
      0,
    ),
  );
  return { model: stepCount > 1 ? 'gpcm' : '2pl', slope: slope * alphas[0], intercepts };
}

function convertItem([dimensionCount, model, categoryCount, ...values]: number[]):
  Omit<SlopeInterceptItem, 'name'> | ItemBankProblem {
  if (dimensionCount !== 1) return 'multidimensional';
  if (!(categoryCount >= 2)) return 'row-length';
  if (model === NOMINAL_MODEL) return convertNominalItem(categoryCount - 1, values);
  if (model !== THREE_PARAMETER_MODEL && model !== GRADED_MODEL) return 'unsupported-model';
  if (values.length !== (model === GRADED_MODEL ? categoryCount : 3)) return 'row-length';
  if (model === THREE_PARAMETER_MODEL)
    return { model: '3pl', guess: logistic(values[0]), intercepts: [values[1]], slope: values[2] };
  return {
    model: categoryCount > 2 ? 'graded' : '2pl',
    intercepts: values.slice(0, -1),
    slope: values[categoryCount - 1],
  };
}

/** The population is the first group's. */
export function openFlexmirtTable(firstRows: readonly TableRow[], file: string): RawRowConsumer<ParsedBank> {
  const builder = new BankBuilder(file, new FaultList(file));
  function consumeRow(cells: string[], line: number): void {
    const values = cells.slice(3).flatMap((cell) => builder.readNumber(cell, line) ?? []);
    if (cells[0].trim() === '0') {
      if (values.length === 4) builder.population ??= { mean: values[2], sd: Math.sqrt(values[3]) };
      return;
    }
    const item = cells[0].trim() === '1' ? convertItem(values) : 'unsupported-model';
    if (typeof item === 'string') builder.reportProblem(item, line);
    else builder.addItem(toCalibratedItem({ name: cells[1].trim(), ...item }), line, true);
  }
  for (const { cells, line } of firstRows) consumeRow(cells, line);
  return { consumeRow, finish: () => builder.finish(false) };
}
