import { computeCategoryProbabilities, computeItemInformation, type FittedItem } from '@itemwise/model';
import { getRawScores } from '@itemwise/responses';
import { dot } from '@itemwise/numerics';
import type { Item, ItemCurves, Population } from '@itemwise/schemas';
import { getOptionIndicators, type Indicator } from '../indicators';
import type { RestBin } from '../rest-bins';

/** Bins with fewer examinees are not plotted. */
const MIN_BIN_EXAMINEES = 5;

/** Rounds to 4 decimals, which is enough for plotting and keeps the JSON small. Converts −0 to 0. */
export function roundCurveValue(value: number): number {
  return Math.round(value * 1e4) / 1e4 + 0;
}

/** The 41 abilities at which curves are evaluated: the population mean ± 4 SD. */
export function createCurveAbilities({ mean, sd }: Population): number[] {
  return Array.from({ length: 41 }, (_, k) => roundCurveValue(mean + (sd * (k - 20)) / 5));
}

function getCurveIndicators(item: Item): Indicator[] {
  if (item.format === 'scored' || (item.format === 'single' && item.key.length === 1)) return getOptionIndicators(item);
  return [...getOptionIndicators(item), { kind: 'key', label: 'Key', keyed: true, values: getRawScores(item) }];
}

/** `fitted` and `theta` are on the reporting scale; `allBins` are on the population's standardised scale. */
export function computeItemCurves(
  fitted: FittedItem,
  theta: readonly number[],
  allBins: readonly RestBin[],
  { mean, sd }: Population,
): ItemCurves {
  const bins = allBins.filter(({ examinees }) => examinees >= MIN_BIN_EXAMINEES);
  const probabilities = theta.map((ability) => computeCategoryProbabilities(fitted, ability));
  return {
    bins: {
      theta: bins.map((bin) => roundCurveValue(mean + sd * bin.theta)),
      examinees: bins.map((bin) => bin.examinees),
    },
    lines: getCurveIndicators(fitted.model.item).map(({ values, ...line }) => ({
      ...line,
      probability: probabilities.map((categoryRow) => roundCurveValue(dot(categoryRow, values))),
      observed: bins.map(({ observed, weight }) => roundCurveValue(dot(observed, values) / weight)),
      expected: bins.map(({ expected, weight }) => roundCurveValue(dot(expected, values) / weight)),
    })),
    information: theta.map((ability) => roundCurveValue(computeItemInformation(fitted, ability))),
  };
}
