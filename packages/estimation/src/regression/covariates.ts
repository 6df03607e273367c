// Converts columns of text to the terms of a regression.
import { countKeys, sum } from '@itemwise/numerics';
import { createBlankCodePredicate, parseNumber } from '@itemwise/responses';
import { InputError, isSameColumn, type Message, type SurveySettings } from '@itemwise/schemas';
import { createFactor, type Factor, sumByLevel } from './factor';

/** A column of the design matrix. A numeric covariate's holds (value − `centre`) / `scale`. */
export interface Term {
  name: string;
  centre: number;
  scale: number;
}

/** A covariate contributes `values[i]` to the term `termIndices[i]` of examinee i, and 0 to its other terms. */
export interface Covariate {
  terms: Term[];
  termIndices: Uint32Array;
  values: Float64Array;
}

/** Categories with fewer examinees are pooled. */
const MIN_LEVEL_SIZE = 5;
/** A column of numbers and text with more distinct numbers than this is numeric, and its text is an error. */
const MAX_MIXED_NUMBERS = 12;
/** Integers with more distinct values than this are codes only if the header or a leading zero says so. */
const MAX_CODE_COUNT = 60;
/** Integers are codes if a line explains less than this proportion of the variance between their mean abilities. */
const MAX_LINEAR_PROPORTION = 0.7;
const CODE_HEADER =
  /(^|[^a-z])(id|code|region|state|province|country|district|school|class|stratum|ethnicity|race|language|booklet|form|type)$/i;
const CONVENTIONAL_MISSING_CODE = /^(-9|-?9+[789])$/;
const THOUSANDS_OR_DECIMALS = /^-?[1-9]\d{0,2},\d{3}$/;
const MISSING_LEVEL = '(missing)';
const POOLED_LEVEL = '(other)';

const createIndicatorTerm = (name: string): Term => ({ name, centre: 0, scale: 1 });

/** Indicator terms for every level of `factor` but the first. */
export function encodeFactor({ indices }: Factor, termNames: string[]): Covariate {
  const values = new Float64Array(indices.length);
  const termIndices = new Uint32Array(indices.length);
  for (let i = 0; i < indices.length; i++) {
    values[i] = Math.sign(indices[i]);
    termIndices[i] = Math.max(0, indices[i] - 1);
  }
  return { terms: termNames.slice(1).map(createIndicatorTerm), termIndices, values };
}

function measureNumbers(numbers: Float64Array): { count: number; mean: number; sd: number } {
  let count = 0;
  let mean = 0;
  let sumOfSquares = 0;
  for (let i = 0; i < numbers.length; i++) {
    if (Number.isNaN(numbers[i])) continue;
    const deviation = numbers[i] - mean;
    mean += deviation / ++count;
    sumOfSquares += deviation * (numbers[i] - mean);
  }
  return { count, mean, sd: Math.sqrt(sumOfSquares / count) };
}

/** A missing value, which is NaN, counts as the mean and gets an indicator term. */
function encodeNumbers(name: string, numbers: Float64Array): Covariate {
  const { count, mean: centre, sd } = measureNumbers(numbers);
  const scale = sd || 1;
  const terms = [{ name, centre, scale }];
  if (count < numbers.length) terms.push(createIndicatorTerm(`${name}=${MISSING_LEVEL}`));
  const termIndices = new Uint32Array(numbers.length);
  const values = new Float64Array(numbers.length).fill(1);
  for (let i = 0; i < numbers.length; i++) {
    if (Number.isNaN(numbers[i])) termIndices[i] = 1;
    else values[i] = (numbers[i] - centre) / scale;
  }
  return { terms, termIndices, values };
}

/** The distinct values of `numbers` other than NaN, or undefined if they are not few integers. */
function listFewIntegers(numbers: Float64Array): Set<number> | undefined {
  const distinct = new Set<number>();
  for (let i = 0; i < numbers.length; i++) {
    if (Number.isNaN(numbers[i])) continue;
    if (!Number.isInteger(numbers[i]) || distinct.add(numbers[i]).size > MAX_CODE_COUNT) return undefined;
  }
  return distinct;
}

/** Whether the mean of `abilities` at each number is far from linear, and BIC prefers a mean for each to a line. */
function hasNonlinearMeans(allNumbers: Float64Array, allAbilities: Float64Array): boolean {
  const isPresent = (_: number, i: number): boolean => !Number.isNaN(allNumbers[i]);
  const numbers = allNumbers.filter(isPresent);
  const abilities = allAbilities.filter(isPresent);
  const factor = createFactor(numbers);
  const counts = countKeys(factor.indices, factor.count);
  const ability = measureNumbers(abilities);
  const number = measureNumbers(numbers);
  const deviations = sumByLevel(factor, abilities).map((total, k) => total - counts[k] * ability.mean);
  const between = sum(deviations.map((deviation, k) => deviation ** 2 / counts[k]));
  const crossProduct = sum(deviations.map((deviation, k) => deviation * (factor.levels[k] - number.mean)));
  const linear = (crossProduct / number.sd) ** 2 / number.count;
  const residualVariance = (ability.count * ability.sd ** 2 - between) / (ability.count - factor.count);
  const penalty = (factor.count - 2) * Math.log(ability.count) * residualVariance;
  return linear < MAX_LINEAR_PROPORTION * between && between - linear > penalty;
}

/** Encodes the covariates of one sample, and collects the warnings about them. */
export class CovariateEncoder {
  private readonly isBlank: (text: string) => boolean;
  private readonly declaredCodes: number[];
  private readonly codeWarnings: Message[] = [];
  private readonly codedColumns: string[] = [];
  private readonly pooledColumns: string[] = [];

  /** `abilities` are preliminary estimates, which tell codes from quantities. `missing` are the test's blank codes. */
  constructor(
    private readonly settings: Pick<SurveySettings, 'categorical' | 'numeric'>,
    private readonly abilities: Float64Array,
    missing: readonly string[] = [],
  ) {
    const isBlankCode = createBlankCodePredicate(missing.filter((code) => Number.isNaN(parseNumber(code))));
    this.isBlank = (text) => text === '' || isBlankCode(text);
    this.declaredCodes = missing.map(parseNumber);
  }

  encodeColumn(name: string, texts: readonly string[]): Covariate {
    const [isCategorical, isNumeric] = [this.settings.categorical, this.settings.numeric].map(
      (names) => names?.some((other) => isSameColumn(name, other)) ?? false,
    );
    if (isCategorical && isNumeric)
      throw new InputError({ code: 'covariate-type-conflict', parameters: { column: name } });
    const numbers = isCategorical ? undefined : this.parseNumbers(name, texts, isNumeric);
    if (!numbers) return this.encodeCategories(name, texts);
    const present = this.removeMissingCodes(name, numbers);
    if (isNumeric || !this.areCodes(name, texts, present)) return encodeNumbers(name, present);
    this.codedColumns.push(name);
    return this.encodeCategories(
      name,
      texts.map((_, i) => (Number.isNaN(present[i]) ? '' : String(present[i]))),
    );
  }

  listWarnings(): Message[] {
    const warnings = [
      { code: 'covariates-categorical', parameters: { columns: this.codedColumns } },
      { code: 'covariate-levels-pooled', parameters: { columns: this.pooledColumns, minimum: MIN_LEVEL_SIZE } },
    ] satisfies Message[];
    return [...this.codeWarnings, ...warnings.filter(({ parameters }) => parameters.columns.length > 0)];
  }

  /** Returns undefined if the column holds categories. A blank is NaN. */
  private parseNumbers(column: string, texts: readonly string[], isNumeric: boolean): Float64Array | undefined {
    const numbers = new Float64Array(texts.length);
    const numberByText = new Map<string, number>();
    for (let i = 0; i < texts.length; i++) {
      const value = texts[i] === '' ? NaN : Number(texts[i]);
      numbers[i] = Number.isFinite(value) ? value : numberByText.getOrInsertComputed(texts[i], parseNumber);
    }
    const otherTexts = [...numberByText.keys()].filter((text) => !this.isBlank(text));
    if (otherTexts.length === 0) return numbers;
    const isUnparsed = (text: string): boolean => Number.isNaN(numberByText.get(text));
    const text = otherTexts.find(isUnparsed);
    if (text !== undefined) {
      const numberCount = new Set(numbers.filter((value) => !Number.isNaN(value))).size;
      const hasMostlyNumbers = numberCount > Math.max(MAX_MIXED_NUMBERS, otherTexts.filter(isUnparsed).length);
      if (!isNumeric && !hasMostlyNumbers) return undefined;
      throw new InputError({ code: 'covariate-not-numeric', parameters: { column, text } });
    }
    if (!otherTexts.every((other) => THOUSANDS_OR_DECIMALS.test(other))) return numbers;
    throw new InputError({ code: 'covariate-comma-ambiguous', parameters: { column, text: otherTexts[0] } });
  }

  /** A blank code of the items, or one such as 999, is also a valid quantity. It is missing only far from the rest. */
  private removeMissingCodes(column: string, numbers: Float64Array): Float64Array {
    const candidates = new Set<number>();
    const isCandidateByValue = new Map<number, boolean>();
    const isCandidate = (value: number): boolean =>
      this.declaredCodes.includes(value) || CONVENTIONAL_MISSING_CODE.test(String(value));
    let min = Infinity;
    let max = -Infinity;
    for (let i = 0; i < numbers.length; i++) {
      const value = numbers[i];
      // Every conventional code is at least 9 in magnitude.
      const mayBeCode = Number.isInteger(value) && (Math.abs(value) >= 9 || this.declaredCodes.length > 0);
      if (mayBeCode && isCandidateByValue.getOrInsertComputed(value, isCandidate)) candidates.add(value);
      else if (!Number.isNaN(value)) {
        min = Math.min(min, value);
        max = Math.max(max, value);
      }
    }
    const codes = [...candidates].filter(
      (code) => max > min && Math.max(code - max, min - code) > (this.declaredCodes.includes(code) ? 1 : max - min),
    );
    if (codes.length === 0) return numbers;
    this.codeWarnings.push({ code: 'covariate-missing-codes', parameters: { column, codes: codes.map(String) } });
    return numbers.map((value) => (codes.includes(value) ? NaN : value));
  }

  private areCodes(name: string, texts: readonly string[], numbers: Float64Array): boolean {
    const integers = listFewIntegers(numbers);
    if (integers && integers.size <= 2) return false;
    if (!numbers.every((value) => Number.isInteger(value) || Number.isNaN(value))) return false;
    if (CODE_HEADER.test(name) || texts.some((text) => /^0\d/.test(text))) return true;
    return integers !== undefined && hasNonlinearMeans(numbers, this.abilities);
  }

  /** The reference is the first category in reading order that is not pooled. */
  private encodeCategories(name: string, texts: readonly string[]): Covariate {
    const { indices, count, levels } = createFactor(texts);
    const counts = countKeys(indices, count);
    const labels = levels.map((level, k) =>
      this.isBlank(level) ? MISSING_LEVEL : counts[k] < MIN_LEVEL_SIZE ? POOLED_LEVEL : level,
    );
    if (labels.includes(POOLED_LEVEL)) this.pooledColumns.push(name);
    const isSpecial = (label: string): number => Number(label === MISSING_LEVEL || label === POOLED_LEVEL);
    const { compare } = new Intl.Collator('en', { numeric: true });
    const sorted = [...new Set(labels)].sort((a, b) => isSpecial(a) - isSpecial(b) || compare(a, b));
    if (sorted.length === 1) return encodeNumbers(name, new Float64Array(texts.length));
    const rankByLabel = new Map(sorted.map((label, rank) => [label, rank]));
    return encodeFactor(
      { indices: indices.map((k) => rankByLabel.get(labels[k]) ?? 0), count: sorted.length },
      sorted.map((label) => `${name}=${label}`),
    );
  }
}
