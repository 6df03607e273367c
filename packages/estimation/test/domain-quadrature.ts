// The marginal likelihood of correlated domains by brute force, on a product grid and without the product's models.
import {
  addInto,
  addOuterProduct,
  dot,
  factorCholeskyInPlace,
  logistic,
  runEm,
  solveInPlace,
  solveLower,
  sum,
} from '@itemwise/numerics';
import { INVALID, type Responses } from '@itemwise/responses';
import type { DomainModel } from '@itemwise/schemas';

/** Each domain is N(0, 1). An item's values are a, d1, d2… and, under `3pl`, its guessing rate. */
interface ExactModel {
  model: 'graded' | 'gpcm' | '3pl';
  items: { domain: number; values: number[] }[];
  /** Below the diagonal, by rows. */
  correlations: number[];
}

const DIFFERENCE_STEP = 1e-6;
const GRID_HALF_WIDTH = 5.5;

export function convertToExactModel(
  { domains, covariance }: DomainModel,
  { items }: Responses,
  model: ExactModel['model'],
): ExactModel {
  const byName = new Map(
    domains.flatMap((entry, domain) =>
      entry.items.map(({ name, parameters }) => [name, { domain, values: parameters.map(({ estimate }) => estimate) }]),
    ),
  );
  return {
    model,
    items: items.flatMap(({ name }) => byName.get(name) ?? []),
    correlations: covariance.flatMap((row, d) => row.slice(0, d)),
  };
}

function computeProbabilities(model: ExactModel['model'], [a, ...rest]: number[], theta: number): number[] {
  if (model === 'gpcm') {
    const odds = [0, ...rest].map((d, c) => Math.exp(c * a * theta + d));
    return odds.map((value) => value / sum(odds));
  }
  const above =
    model === '3pl'
      ? [rest[1] + (1 - rest[1]) * logistic(a * theta + rest[0])]
      : rest.map((d) => logistic(a * theta + d));
  return [1, ...above].map((probability, c) => probability - (above[c] ?? 0));
}

/** A product grid, with the last domain's node changing fastest. */
class ProductGrid {
  readonly nodes: number[];
  readonly points: number[][];

  constructor(
    readonly size: number,
    nodeCount: number,
  ) {
    this.nodes = Array.from({ length: nodeCount }, (_, q) => GRID_HALF_WIDTH * ((2 * q) / (nodeCount - 1) - 1));
    this.points = [[]];
    for (let d = 0; d < size; d++)
      this.points = this.points.flatMap((point) => this.nodes.map((node) => [...point, node]));
  }

  /** The log of each point's prior probability. */
  computeLogPrior(correlations: number[]): Float64Array {
    const { size } = this;
    const factor = new Float64Array(size * size);
    for (let d = 0, k = 0; d < size; d++)
      for (let e = 0; e <= d; e++) factor[d * size + e] = e < d ? correlations[k++] : 1;
    if (!factorCholeskyInPlace(factor, size)) factor.fill(NaN);
    const logDensities = Float64Array.from(this.points, (point) => {
      const whitened = Float64Array.from(point);
      solveLower(factor, size, whitened);
      return -dot(whitened, whitened) / 2;
    });
    const logTotal = Math.log(sum(logDensities.map(Math.exp)));
    return logDensities.map((value) => value - logTotal);
  }

  /** Writes the posterior to `weights`, without normalising it, and returns each domain's marginal. */
  computePosterior(prior: Float64Array, likelihoods: Float64Array[], weights: Float64Array): Float64Array[] {
    const count = this.nodes.length;
    const marginals = likelihoods.map(() => new Float64Array(count));
    const visit = (d: number, index: number, product: number): number => {
      let total = 0;
      for (let q = 0, k = index * count; q < count; q++, k++) {
        const factor = product * likelihoods[d][q];
        const mass = d + 1 < this.size ? visit(d + 1, k, factor) : (weights[k] = factor * prior[k]);
        marginals[d][q] += mass;
        total += mass;
      }
      return total;
    };
    visit(0, 0, 1);
    return marginals;
  }
}

interface ExactPosterior {
  logLikelihood: number;
  /** The examinee's item indices and categories. Blanks are left out. */
  answers: [number, number][];
  /** Neither is normalised: each sums to exp(`logLikelihood`). */
  marginals: Float64Array[];
  weights: Float64Array;
}

export function createProductGrid({ items }: ExactModel, nodeCount: number): ProductGrid {
  return new ProductGrid(1 + Math.max(...items.map(({ domain }) => domain)), nodeCount);
}

export function* listExactPosteriors(
  responses: Responses,
  exact: ExactModel,
  grid: ProductGrid,
): Generator<ExactPosterior> {
  const { forms, examineeForms, offsets, cells } = responses;
  const prior = grid.computeLogPrior(exact.correlations).map(Math.exp);
  const tables = exact.items.map(({ values }) =>
    grid.nodes.map((node) => computeProbabilities(exact.model, values, node)),
  );
  const weights = new Float64Array(prior.length);
  for (let i = 0; i < examineeForms.length; i++) {
    const answers = Array.from(forms[examineeForms[i]], (j, k): [number, number] => [j, cells[offsets[i] + k]]).filter(
      ([, category]) => category < INVALID,
    );
    const likelihoods = Array.from({ length: grid.size }, () => new Float64Array(grid.nodes.length).fill(1));
    for (const [j, category] of answers)
      tables[j].forEach((row, q) => (likelihoods[exact.items[j].domain][q] *= row[category]));
    const marginals = grid.computePosterior(prior, likelihoods, weights);
    yield { logLikelihood: Math.log(sum(marginals[0])), answers, marginals, weights };
  }
}

export function computeExactLogLikelihood(responses: Responses, exact: ExactModel, nodeCount: number): number {
  const posteriors = listExactPosteriors(responses, exact, createProductGrid(exact, nodeCount));
  return posteriors.reduce((total, { logLikelihood }) => total + logLikelihood, 0);
}

/** A step of Berndt, Hall, Hall and Hausman's method, in the items' values and then the correlations. */
function computeAscentStep(
  responses: Responses,
  exact: ExactModel,
  grid: ProductGrid,
): { objective: number; step: Float64Array; gain: number } {
  const shiftEntry = (values: number[], p: number): number[] => values.with(p, values[p] + DIFFERENCE_STEP);
  const logPrior = grid.computeLogPrior(exact.correlations);
  const priorDerivatives = exact.correlations.map((_, k) =>
    grid.computeLogPrior(shiftEntry(exact.correlations, k)).map((value, n) => (value - logPrior[n]) / DIFFERENCE_STEP),
  );
  // `[item][parameter][category][node]`
  const itemDerivatives = exact.items.map(({ values }) =>
    values.map((value, p) => {
      // A guessing rate at its bound of 0 stays there.
      const isHeld = exact.model === '3pl' && p === 2 && value < 1e-3;
      const [before, after] = [values, isHeld ? values : shiftEntry(values, p)].map((entries) =>
        grid.nodes.map((node) => computeProbabilities(exact.model, entries, node)),
      );
      return before[0].map((_, c) =>
        Float64Array.from(before, (row, q) => Math.log(after[q][c] / row[c]) / DIFFERENCE_STEP || 0),
      );
    }),
  );
  const starts = exact.items.map((_, j) => sum(exact.items.slice(0, j).map(({ values }) => values.length)));
  const size = sum(exact.items.map(({ values }) => values.length)) + exact.correlations.length;
  const gradient = new Float64Array(size);
  const information = new Float64Array(size * size).map((_, k) => (k % (size + 1) === 0 ? 1e-9 : 0));
  let objective = 0;
  for (const { logLikelihood, answers, marginals, weights } of listExactPosteriors(responses, exact, grid)) {
    const score = new Float64Array(size);
    for (const [j, category] of answers)
      itemDerivatives[j].forEach(
        (table, p) => (score[starts[j] + p] = dot(marginals[exact.items[j].domain], table[category])),
      );
    score.set(
      priorDerivatives.map((derivatives) => dot(weights, derivatives)),
      size - priorDerivatives.length,
    );
    objective += logLikelihood;
    addInto(gradient, score, Math.exp(-logLikelihood));
    addOuterProduct(information, size, score, 0, Math.exp(-2 * logLikelihood));
  }
  const step = gradient.slice();
  solveInPlace(information, size, step);
  return { objective, step, gain: dot(step, gradient) / 2 };
}

/** Maximises the marginal likelihood from `start`, until a step would gain less than 10⁻⁵. */
export async function maximizeExactLikelihood(
  responses: Responses,
  start: ExactModel,
  nodeCount: number,
): Promise<ExactModel & { logLikelihood: number; converged: boolean }> {
  const grid = createProductGrid(start, nodeCount);
  const unpackModel = (point: Float64Array): ExactModel => {
    const remaining = [...point];
    const items = start.items.map(({ domain, values }) => ({ domain, values: remaining.splice(0, values.length) }));
    return { model: start.model, items, correlations: remaining };
  };
  const { point, step, converged } = await runEm({
    start: Float64Array.from([...start.items.flatMap(({ values }) => values), ...start.correlations]),
    tolerance: 1e-5,
    maxIterations: 60,
    projectPoint: (extrapolated) => extrapolated,
    computeStep(current) {
      const { objective, gain, step: change } = computeAscentStep(responses, unpackModel(current), grid);
      return { objective, gain, next: current.map((value, p) => value + change[p]) };
    },
  });
  return { ...unpackModel(point), logLikelihood: step.objective, converged };
}

/** The largest absolute differences between two fits. */
export function compareExactModels(left: ExactModel, right: ExactModel): { correlation: number; slope: number } {
  return {
    correlation: Math.max(...left.correlations.map((value, k) => Math.abs(value - right.correlations[k]))),
    slope: Math.max(...left.items.map(({ values }, j) => Math.abs(values[0] - right.items[j].values[0]))),
  };
}
