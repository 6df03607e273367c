import { createNameFinder, normalizeName } from '@itemwise/responses';

/** List separators, ordered from least to most likely to occur inside a label. */
const SEPARATORS = [/\|/, /[|;,]/, /[|;,/+&\s]/];

const MAX_LIST_PIECES = 200;
const DECIMAL = /^-?\d*\.?\d+$/;
const MAX_READINGS = 64;

/** Parses the marks on an item's options into a bit mask. */
export class MarkParser {
  private readonly findOptionIndex: (label: string) => number;

  constructor(private readonly options: readonly string[]) {
    this.findOptionIndex = createNameFinder(options);
  }

  /** The index of the option that `text` names, or -1. `2.0` matches `2`, and `.5` matches `0.50`. */
  findOption(text: string): number {
    const k = this.findOptionIndex(text);
    if (k >= 0 || !DECIMAL.test(text)) return k;
    // Without a decimal point, `01` may be a flag for each option.
    const isEqual = (option: string): boolean =>
      DECIMAL.test(option) && Number(option) === Number(text) && (text + option).includes('.');
    return this.options.findIndex(isEqual);
  }

  /** `B`, `BD`, `b;d`, `(B, D)`, `0101` or `FTFT`; undefined for anything else. */
  parseMarks(text: string): number | undefined {
    const k = this.findOption(text);
    if (k >= 0) return 1 << k;
    const unbracketed = stripZeroFraction(normalizeName(text)).replace(/^[([{](.*)[)\]}]$/s, '$1');
    const lists = SEPARATORS.map((separator) => unbracketed.split(separator).filter((label) => label.trim() !== ''));
    const characters = [...lists[2].join('')];
    // "1 12" is not the options 1, 1 and 2.
    if (lists[2].length === 1 && this.options.every((option) => [...option].length === 1)) lists.push(characters);
    return (
      lists.map((labels) => this.parseLabels(labels)).find((marks) => marks !== undefined) ??
      this.parseLabelList(text) ??
      this.parseFlags(characters)
    );
  }

  /** Parses a list of labels that contain separators themselves. Returns undefined unless it has exactly one reading. */
  parseLabelList(text: string): number | undefined {
    // Pieces are at the even indices, and separators at the odd ones.
    const pieces = text.split(/([|;,])/);
    if (pieces.length > MAX_LIST_PIECES) return undefined;
    const readings: Set<number>[] = [new Set([0])];
    for (let end = 1; end <= pieces.length; end += 2) {
      const masks = new Set<number>();
      for (let start = 0; start < end; start += 2) {
        const k = readings[start].size > 0 ? this.findOptionIndex(pieces.slice(start, end).join('')) : -1;
        if (k < 0) continue;
        for (const mask of readings[start])
          if (!((mask >> k) & 1) && masks.size < MAX_READINGS) masks.add(mask | (1 << k));
      }
      readings[end + 1] = masks;
    }
    const complete = [...readings[pieces.length + 1]];
    return complete.length === 1 ? complete[0] : undefined;
  }

  private parseLabels(labels: string[]): number | undefined {
    let marks = 0;
    for (const label of labels) {
      const k =
        this.findOptionIndex(label) >= 0
          ? this.findOptionIndex(label)
          : this.findOptionIndex(label.replace(/^\s*(['"])(.*)\1\s*$/, '$2'));
      if (k < 0 || (marks >> k) & 1) return undefined;
      marks |= 1 << k;
    }
    return marks;
  }

  /** Parses one flag per option: `0`/`1` or `t`/`f`. */
  private parseFlags(characters: string[]): number | undefined {
    if (characters.length !== this.options.length || !/^([01]+|[tf]+)$/.test(characters.join(''))) return undefined;
    return characters.reduce((marks, flag, k) => (flag === '1' || flag === 't' ? marks | (1 << k) : marks), 0);
  }
}

function stripZeroFraction(text: string): string {
  return text.replace(/^(\d+)\.0+$/, '$1');
}
