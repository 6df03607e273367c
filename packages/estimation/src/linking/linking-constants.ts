// The constants A and B of θ_old = A·θ_new + B, from two separate calibrations (Kolen & Brennan 2014, chapter 6).
import { computeCategoryProbabilities, type FittedItem, isKeyedItem, restoreFittedItem } from '@itemwise/model';
import { addInto, dot, maximizeNewton, mean, type Objective, variance } from '@itemwise/numerics';
import { decodeMarks, getRawScores, listPermittedResponses } from '@itemwise/responses';
import {
  type CalibratedItem,
  type Calibration,
  calibrationSchema,
  createTable,
  formatCount,
  formatDecimal,
  InputError,
  LINKING_METHOD_NAMES,
  type LinkingConstants,
  type Outputs,
  parseInput,
} from '@itemwise/schemas';
import { createUniformGrid } from '../e-step/quadrature-grid';
import { matchAnchors } from './anchors';
import { toTraditionalParameters } from './bank-table';
import { createBankField, listBankItems } from './item-bank';

/** In SDs of the new calibration's population, whose density weights the criteria. */
const GRID = createUniformGrid(0.2, 6);
const DIFFERENCE_STEP = 1e-5;
const MAX_NEWTON_ROUNDS = 50;
const STEP_TOLERANCE = 1e-8;
const BOUNDS = { lower: Float64Array.of(1e-3, -Infinity), upper: Float64Array.of(Infinity, Infinity) };
/** Two calibrations are on different scales if A − 1 or B, in SDs, exceeds this. */
const MAX_SCALE_DIFFERENCE = 0.15;
const MIN_COMPARED_ITEMS = 3;

type Transformation = { slope: number; intercept: number };
type Curves = (theta: number) => ArrayLike<number>;

/** One calibration's version of a common item. */
interface LinkedItem {
  fitted: FittedItem;
  scores: number[];
  /** By category: its index among the responses that both versions distinguish. */
  responseIndices: number[];
  difficulties?: number[];
}

function pairItems(items: CalibratedItem[], { settings }: Calibration): LinkedItem[] {
  const comparesMarks = items.every((item) => item.format !== 'scored' && !isKeyedItem(item));
  const labels = items.map((item) =>
    comparesMarks && item.format !== 'scored'
      ? listPermittedResponses(item).map((marks) => decodeMarks(item, marks).toSorted().join('\0'))
      : getRawScores(item).map(String),
  );
  const indexByLabel = new Map([...new Set(labels.flat())].map((label, index) => [label, index]));
  return items.map((item, side) => ({
    fitted: restoreFittedItem(item, settings) as FittedItem,
    scores: getRawScores(item),
    responseIndices: labels[side].map((label) => indexByLabel.get(label) ?? 0),
    difficulties: toTraditionalParameters(item, settings)?.b,
  }));
}

function computeExpectedScore(items: readonly LinkedItem[], theta: number): number[] {
  return [
    items.reduce((total, { fitted, scores }) => total + dot(scores, computeCategoryProbabilities(fitted, theta)), 0),
  ];
}

function computeResponseProbabilities(items: readonly LinkedItem[], theta: number): number[] {
  return items.flatMap(({ fitted, responseIndices }) => {
    const totals = new Array<number>(Math.max(...responseIndices) + 1).fill(0);
    computeCategoryProbabilities(fitted, theta).forEach(
      (probability, c) => (totals[responseIndices[c]] += probability),
    );
    return totals;
  });
}

/** Minimises the mean over the new population of |oldCurves(A·θ + B) − newCurves(θ)|², by Gauss–Newton steps. */
function matchCurves(
  oldCurves: Curves,
  newCurves: Curves,
  { mean: centre, sd }: Calibration['population'],
): Transformation {
  const thetas = GRID.nodes.map((z) => centre + sd * z);
  const targets = Array.from(thetas, newCurves);
  const objective: Objective = ([slope, intercept], derivatives) =>
    thetas.reduce((value, theta, q) => {
      const oldTheta = slope * theta + intercept;
      const curves = Float64Array.from(oldCurves(oldTheta));
      const residuals = curves.map((each, k) => each - targets[q][k]);
      if (derivatives?.curvature) {
        const slopes = Float64Array.from(
          oldCurves(oldTheta + DIFFERENCE_STEP),
          (each, k) => (each - curves[k]) / DIFFERENCE_STEP,
        );
        addInto(derivatives.gradient, [theta, 1], -GRID.weights[q] * dot(residuals, slopes));
        addInto(derivatives.curvature, [theta ** 2, theta, theta, 1], GRID.weights[q] * dot(slopes, slopes));
      }
      return value - (GRID.weights[q] * dot(residuals, residuals)) / 2;
    }, 0);
  let point: Float64Array = Float64Array.of(1, 0);
  for (let round = 0, step = Infinity; round < MAX_NEWTON_ROUNDS && step > STEP_TOLERANCE; round++) {
    const next = maximizeNewton(objective, point, BOUNDS).point;
    step = Math.hypot(next[0] - point[0], next[1] - point[1]);
    point = next;
  }
  return { slope: point[0], intercept: point[1] };
}

/** Undefined unless the items' difficulties vary. */
function matchDifficulties(pairs: readonly LinkedItem[][]): Transformation | undefined {
  const complete = pairs.filter((pair) => pair.every(({ difficulties }) => difficulties));
  const [oldValues, newValues] = [0, 1].map((side) => complete.flatMap((pair) => pair[side].difficulties ?? []));
  const slope = Math.sqrt(variance(oldValues) / variance(newValues));
  return slope > 0 && slope < Infinity ? { slope, intercept: mean(oldValues) - slope * mean(newValues) } : undefined;
}

/** The scored items of `newCalibration` that have parameters in both, with the same scores, options and key. */
function listCommonItems(
  oldCalibration: Calibration,
  newCalibration: Calibration,
  anchorItems?: readonly string[],
): CalibratedItem[][] {
  const items = newCalibration.items.filter(({ parameters }) => parameters.length > 0);
  const { anchors } = matchAnchors(items, oldCalibration, anchorItems);
  return anchors.flatMap((anchor, j) =>
    anchor && getRawScores(anchor).length === getRawScores(items[j]).length ? [[anchor, items[j]]] : [],
  );
}

/** Computes the constants that put `newCalibration`'s scale on `oldCalibration`'s, from their common items or `anchorItems`. */
export function linkCalibrations(
  oldCalibration: Calibration,
  newCalibration: Calibration,
  { anchorItems }: { anchorItems?: readonly string[] } = {},
): LinkingConstants {
  const calibrations = [oldCalibration, newCalibration].map((each) =>
    parseInput(calibrationSchema, each, 'calibration'),
  );
  const common = listCommonItems(calibrations[0], calibrations[1], anchorItems);
  if (common.length === 0) throw new InputError({ code: 'link-no-common-items' });
  // A parameter table's items state their models, and so do a calibration's, so either one's settings serve.
  const pairs = common.map((items) => pairItems(items, calibrations[1]));
  const [oldItems, newItems] = [0, 1].map((side) => pairs.map((pair) => pair[side]));
  const match = (computeCurves: typeof computeExpectedScore): Transformation =>
    matchCurves(
      (theta) => computeCurves(oldItems, theta),
      (theta) => computeCurves(newItems, theta),
      calibrations[1].population,
    );
  const meanSigma = matchDifficulties(pairs);
  return {
    items: common.map(([{ name }]) => name),
    methods: [
      { method: 'stocking-lord', ...match(computeExpectedScore) },
      { method: 'haebara', ...match(computeResponseProbabilities) },
      ...(meanSigma ? [{ method: 'mean-sigma' as const, ...meanSigma }] : []),
    ],
  };
}

/** Throws an `InputError` if the items that two calibrations share show that they are on different scales. */
export function checkSameScale(first: Calibration, second: Calibration): void {
  const other = { ...second, items: listBankItems(second) };
  const common = listCommonItems(first, other);
  // An anchor keeps its parameters, up to the rounding of a table.
  const isAnchored = ([left, right]: CalibratedItem[]): boolean =>
    left.parameters.every(({ estimate }, p) => Math.abs(estimate - right.parameters[p]?.estimate) < 1e-6);
  if (common.length < MIN_COMPARED_ITEMS || common.some(isAnchored)) return;
  const [{ slope, intercept }] = linkCalibrations(first, other).methods;
  if (Math.max(Math.abs(slope - 1), Math.abs(intercept) / first.population.sd) > MAX_SCALE_DIFFERENCE)
    throw new InputError({ code: 'anchors-on-different-scales', parameters: { slope, intercept } });
}

/** Merges calibrations that are on one scale. The first that has an item gives its parameters. */
export function mergeCalibrations(calibrations: readonly Calibration[]): Calibration | undefined {
  const [first, ...others] = calibrations.map((each) => parseInput(calibrationSchema, each, 'anchors'));
  return others.reduce((merged, other) => {
    checkSameScale(merged, other);
    return { ...merged, ...createBankField(merged.items, [...(merged.bank ?? []), ...listBankItems(other)]) };
  }, first);
}

export function linkOutputs(constants: LinkingConstants): Outputs {
  const table = createTable(constants.methods, {
    method: (row) => row.method,
    A: (row) => row.slope,
    B: (row) => row.intercept,
    items: () => constants.items.length,
  });
  return { 'link.csv': { table }, 'link.json': { json: constants } };
}

export function describeLink({ items, methods }: LinkingConstants): string {
  return [
    `From ${formatCount(items.length, 'common item')}, θ on the old scale is A·θ + B:`,
    ...methods.map(
      ({ method, slope, intercept }) =>
        `  ${LINKING_METHOD_NAMES[method].padEnd(13)}  A = ${formatDecimal(slope, 4)}  B = ${formatDecimal(intercept, 4)}`,
    ),
  ].join('\n');
}
