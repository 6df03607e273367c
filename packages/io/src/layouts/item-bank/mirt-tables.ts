// mirt's slope-intercept parameters: the table of coef(fit, simplify = TRUE)$items, and that of mod2values(fit).
import type { CalibratedItem, ItemBankProblem } from '@itemwise/schemas';
import type { RowConsumer, TableHeader } from '../table-reader';
import { BankBuilder, type ParsedBank, toCalibratedItem } from './bank-builder';

const PARAMETER_NAME = /^(a\d+|ak\d+|d\d*|b\d*|c|g|u)$/;
const SUPPORTED_CLASSES = ['dich', 'graded', 'gpcm', 'nominal'];

function convertParameters(name: string, values: ReadonlyMap<string, number>): CalibratedItem | ItemBankProblem {
  if (values.entries().some(([key, value]) => /^a(?!1$)\d+$/.test(key) && value !== 0)) return 'multidimensional';
  const slope = values.get('a1');
  if (slope === undefined) return 'no-slope';
  const intercept = values.get('d');
  const stepCount = [...values.keys()].filter((key) => /^d[1-9]/.test(key)).length;
  const intercepts =
    intercept === undefined ? Array.from({ length: stepCount }, (_, k) => values.get(`d${k + 1}`) ?? NaN) : [intercept];
  // A nominal item is a partial credit item only if its categories score 0, 1, 2….
  const isSupported = values.entries().every(([key, value]) => {
    if (key.startsWith('ak')) return value === Number(key.slice(2));
    return key === 'u' ? value === 1 : key === 'd0' ? value === 0 : /^(a\d+|d\d*|g)$/.test(key);
  });
  if (!isSupported || intercepts.length === 0 || intercepts.some(Number.isNaN)) return 'unsupported-model';
  const guess = values.get('g') ?? 0;
  if (guess < 0) return 'guess';
  const model = intercepts.length === 1 ? '2pl' : values.has('d0') ? 'gpcm' : 'graded';
  return toCalibratedItem({ name, model, slope, intercepts, guess });
}

export function openMirtCoefficients(header: TableHeader, nameColumn: number): RowConsumer<ParsedBank> {
  const builder = new BankBuilder(header.file, header.faults);
  const columns = [...header.names.keys()].filter((k) => PARAMETER_NAME.test(header.names[k]));
  return {
    consumeRow(cells, line) {
      const values = new Map<string, number>();
      for (const k of columns) {
        const value = builder.readNumber(cells[k], line, header.names[k]);
        if (value !== undefined) values.set(header.names[k], value);
      }
      const item = convertParameters(cells[nameColumn].trim(), values);
      if (typeof item === 'string') builder.reportProblem(item, line);
      else builder.addItem(item, line);
    },
    finish: () => builder.finish(false),
  };
}

/** The population is the first group's. */
export function openMirtValues(header: TableHeader): RowConsumer<ParsedBank> {
  const builder = new BankBuilder(header.file, header.faults);
  const columns = ['group', 'item', 'class', 'name', 'value'].map((name) => header.requireColumn(name));
  const entries = new Map<string, { name: string; className: string; line: number; values: Map<string, number> }>();
  return {
    consumeRow(cells, line) {
      const [group, name, className, parameter, text] = columns.map((k) => cells[k].trim());
      const { values } = entries.getOrInsert(`${group}\0${name}`, { name, className, line, values: new Map() });
      const value = builder.readNumber(text, line, 'value');
      if (value !== undefined) values.set(parameter, value);
    },
    finish() {
      for (const { name, className, line, values } of entries.values()) {
        if (className === 'GroupPars') {
          builder.population ??= { mean: values.get('MEAN_1') ?? 0, sd: Math.sqrt(values.get('COV_11') ?? 1) };
          continue;
        }
        const item = SUPPORTED_CLASSES.includes(className) ? convertParameters(name, values) : 'unsupported-model';
        if (typeof item === 'string') builder.reportProblem(item, line);
        else builder.addItem(item, line, true);
      }
      return builder.finish(false);
    },
  };
}
