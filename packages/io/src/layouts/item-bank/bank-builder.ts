import { type FaultList, normalizeName, parseNumber, TOO_MANY_ITEMS } from '@itemwise/responses';
import type { BankRules, CalibratedItem, ItemBankProblem, ModelName, Population } from '@itemwise/schemas';
import type { Located } from '../definition/list-table';

export interface ParsedBank extends Located<CalibratedItem[]> {
  population?: Population;
  rules?: BankRules;
  /** Whether the layout is one that a logistic constant applies to. */
  isTraditional: boolean;
}

/** An item in the form a·θ + d. A partial credit intercept is the sum over its steps. */
export interface SlopeInterceptItem {
  name: string;
  model: ModelName;
  slope: number;
  intercepts: number[];
  guess?: number;
}

export function toCalibratedItem({ name, model, slope, intercepts, guess = 0 }: SlopeInterceptItem): CalibratedItem {
  const parameters = [
    { name: 'a', estimate: slope },
    ...intercepts.map((estimate, k) => ({ name: `d${k + 1}`, estimate })),
    ...(guess > 0 ? [{ name: 'guess', estimate: guess }] : []),
  ];
  const scores = Array.from({ length: intercepts.length + 1 }, (_, score) => score);
  const storedModel = guess > 0 ? '3pl' : model === '3pl' ? '2pl' : model;
  return { name, status: 'scored', format: 'scored', scores, model: storedModel, answers: 0, parameters };
}

/** Collects the items and the faults of a parameter table. */
export class BankBuilder {
  population?: Population;
  rules?: BankRules;
  /** Whether some row states its model, in a layout that can name the Rasch model. */
  statesModels = false;
  private readonly entries = new Map<string, { item: CalibratedItem; line: number }>();

  constructor(
    private readonly file: string,
    readonly faults: FaultList,
  ) {}

  reportProblem(problem: ItemBankProblem, line?: number, column?: string): undefined {
    this.faults.add({ line, column, code: 'item-bank-invalid', parameters: { problem } });
  }

  /** Undefined for an empty cell, and after a fault. */
  readNumber(text: string | undefined, line: number, column?: string): number | undefined {
    if (/^(|na|\.|-)$/.test(normalizeName(text ?? ''))) return undefined;
    const value = parseNumber(text ?? '');
    return Number.isFinite(value) ? value : this.reportProblem('not-number', line, column);
  }

  /** With `mergesGroups`, an item may come once for each group, with the same parameters. */
  addItem(item: CalibratedItem, line: number, mergesGroups: boolean = false): void {
    if (this.entries.size === TOO_MANY_ITEMS.parameters.maxCount) this.faults.addAndThrow({ line, ...TOO_MANY_ITEMS });
    const earlier = this.entries.getOrInsert(mergesGroups ? item.name : String(line), { item, line }).item;
    if (JSON.stringify(earlier) !== JSON.stringify(item)) this.reportProblem('groups-differ', line);
    const intercepts = item.model === 'graded' ? item.parameters.slice(1) : [];
    if (intercepts.some(({ estimate }, k) => k > 0 && estimate >= intercepts[k - 1].estimate))
      this.reportProblem('unordered', line);
    if (item.parameters.some(({ name, estimate }) => name === 'guess' && estimate >= 1))
      this.reportProblem('guess', line);
  }

  /** Unless the table states models, 2PL and GPCM items that all have one slope are Rasch and PCM items. */
  finish(isTraditional: boolean): ParsedBank {
    this.faults.throwIfAny();
    const items = Array.from(this.entries.values(), ({ item }) => item);
    if (items.length === 0) this.reportProblem('no-items');
    const isRasch =
      !this.statesModels &&
      items.length > 1 &&
      items.every(
        ({ model, parameters }) =>
          (model === '2pl' || model === 'gpcm') && parameters[0].estimate === items[0].parameters[0].estimate,
      );
    this.faults.throwIfAny();
    return {
      file: this.file,
      value: items.map((item) =>
        isRasch && item.format === 'scored' ? { ...item, model: item.model === '2pl' ? 'rasch' : 'pcm' } : item,
      ),
      lines: Array.from(this.entries.values(), ({ line }) => line),
      population: this.population,
      rules: this.rules,
      isTraditional,
    };
  }
}
