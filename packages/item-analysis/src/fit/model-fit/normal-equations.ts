// M2 as a least-squares residual. The sampling error of the J(J + 1)/2 moments is a sum of independent terms: one for
// each quadrature node, a few for each item, and one for each pair (Hoeffding's decomposition). With the first two kinds
// as unknowns under a standard normal prior, the equations have O(J) unknowns, and no J² × J² matrix is formed.
import { addInto, dot } from '@itemwise/numerics';
import { eliminateColumns, type SymmetricMatrix } from './elimination';
import { type ItemMoments, MOMENT_GRID } from './item-moments';

/** An item's terms are truncated once the rest has this variance, relative to the pairs' own. */
const MAX_TRUNCATED_VARIANCE = 1e-4;

const { nodes: NODES, weights: WEIGHTS } = MOMENT_GRID;
const ROOT_WEIGHTS = WEIGHTS.map(Math.sqrt);
/** The derivatives of the node weights in the population's mean and log SD. */
const POPULATION_WEIGHTS = [WEIGHTS.map((w, q) => w * NODES[q]), WEIGHTS.map((w, q) => w * (NODES[q] ** 2 - 1))];
/** The columns that every moment has: the nodes, the population's mean and SD, and the residual. */
const DENSE_COUNT = NODES.length + 3;

/** The sample of one stratum, with the scores of `ItemMoments`. */
export interface ObservedMoments {
  /** Kish's effective sample size. */
  sampleSize: number;
  /** By item, and then by category. */
  proportions: Float64Array[];
  /** `[j·J + k]`, for k < j: the mean product of the scores. */
  products: Float64Array;
}

/** The dense columns of a moment whose mean at each node is `conditionalMeans`. */
function computeDenseColumns(conditionalMeans: Float64Array, observed: number, rootSize: number): Float64Array {
  const expected = dot(conditionalMeans, WEIGHTS);
  const columns = new Float64Array(DENSE_COUNT);
  for (let q = 0; q < NODES.length; q++) columns[q] = ROOT_WEIGHTS[q] * (conditionalMeans[q] - expected);
  POPULATION_WEIGHTS.forEach((weights, p) => (columns[NODES.length + p] = rootSize * dot(conditionalMeans, weights)));
  columns[DENSE_COUNT - 1] = rootSize * (observed - expected);
  return columns;
}

interface ItemTerms {
  /** A row for each feature. */
  rows: { parameters: Float64Array; dense: Float64Array }[];
  /** `regressions[k][a]`: the regression of the pair (j, k) on this item's feature a, given θ. */
  regressions: Float64Array[];
  /** `loadings[r][k]`: the loading of the pair (j, k) on this item's term r, beyond its features. */
  loadings: Float64Array[];
}

/** `weightedMeans[k]` is item k's `scoreMeans` times the node weights, and `pairVariances[k]` belongs to the pair (j, k). */
function computeItemTerms(
  items: readonly ItemMoments[],
  j: number,
  weightedMeans: readonly Float64Array[],
  pairVariances: Float64Array,
  observed: ObservedMoments,
): ItemTerms {
  const { features, probabilities, scores, scoreMeans, scoreVariances, derivatives } = items[j];
  const rootSize = Math.sqrt(observed.sampleSize);
  const featureMeans = features.map((feature) => NODES.map((_, q) => dot(feature, probabilities[q])));
  const rows = features.map((feature, a) => ({
    parameters: Float64Array.from(derivatives, (each) => rootSize * dot(feature, each.marginalProbabilities)),
    dense: computeDenseColumns(featureMeans[a], dot(feature, observed.proportions[j]), rootSize),
  }));
  const covariances = features.map((feature, a) => {
    const products = feature.map((value, c) => value * scores[c]);
    return NODES.map((_, q) => dot(products, probabilities[q]) - featureMeans[a][q] * scoreMeans[q]);
  });
  const regressions = weightedMeans.map((means) => Float64Array.from(covariances, (each) => dot(means, each)));

  // Pivoted Cholesky factorisation of the covariance that the pairs (j, k) and (j, l) share through item j.
  const scaledMeans = items.map((other) => other.scoreMeans.map((mean, q) => mean * scoreVariances[q]));
  const computeCovariance = (k: number, l: number): number =>
    k === j ? 0 : dot(weightedMeans[k], scaledMeans[l]) - dot(regressions[k], regressions[l]);
  const remainders = pairVariances.map((variance, k) => computeCovariance(k, k) / variance);
  const loadings: Float64Array[] = [];
  while (remainders.reduce((total, value) => total + value) > MAX_TRUNCATED_VARIANCE) {
    const pivot = remainders.indexOf(Math.max(...remainders));
    const column = pairVariances.map((_, k) => computeCovariance(k, pivot));
    for (const earlier of loadings) addInto(column, earlier, -earlier[pivot]);
    const loading = column.map((value) => value / Math.sqrt(column[pivot]));
    loading.forEach((value, k) => (remainders[k] -= value ** 2 / pairVariances[k]));
    loadings.push(loading);
  }
  return { rows, regressions, loadings };
}

function listOffsets(start: number, counts: readonly number[]): number[] {
  const offsets = [start];
  for (const count of counts) offsets.push(offsets[offsets.length - 1] + count);
  return offsets;
}

/** Adds the outer product of a sparse row, given as runs of values at ascending column offsets. */
function addRow(
  { size, entries }: SymmetricMatrix,
  runs: [offset: number, values: Float64Array][],
  weight: number,
): void {
  for (let r = 0; r < runs.length; r++) {
    const [rowOffset, rowValues] = runs[r];
    for (let s = 0; s <= r; s++) {
      const [columnOffset, columnValues] = runs[s];
      for (let i = 0; i < rowValues.length; i++) {
        const scaled = weight * rowValues[i];
        const start = (rowOffset + i) * size + columnOffset;
        const length = s === r ? i + 1 : columnValues.length;
        for (let k = 0; k < length; k++) entries[start + k] += scaled * columnValues[k];
      }
    }
  }
}

/**
 * Returns N·XᵀΞ⁻¹X for one stratum, where Ξ is the covariance of the moments. X's columns are their derivatives in each
 * item's parameters and in the population's mean and SD, and lastly their residuals.
 */
export function computeNormalEquations(items: readonly ItemMoments[], observed: ObservedMoments): SymmetricMatrix {
  const rootSize = Math.sqrt(observed.sampleSize);
  const applyWeights = (values: Float64Array): Float64Array => values.map((value, q) => value * WEIGHTS[q]);
  const weightedMeans = items.map(({ scoreMeans }) => applyWeights(scoreMeans));
  const pairVariances = items.map(({ scoreVariances }) => {
    const weighted = applyWeights(scoreVariances);
    return Float64Array.from(items, (other) => dot(weighted, other.scoreVariances));
  });
  const terms = items.map((_, j) => computeItemTerms(items, j, weightedMeans, pairVariances[j], observed));
  const termOffsets = listOffsets(
    0,
    terms.map(({ loadings }) => loadings.length),
  );
  const nodeOffset = termOffsets[items.length];
  const latentCount = nodeOffset + NODES.length;
  const parameterOffsets = listOffsets(
    latentCount,
    items.map(({ derivatives }) => derivatives.length),
  );
  const populationOffset = parameterOffsets[items.length];
  const size = populationOffset + 3;
  const matrix = { size, entries: new Float64Array(size * size) };
  for (let i = 0; i < latentCount; i++) matrix.entries[i * size + i] = 1;

  /** Item j's parameter columns in the pair (j, k). Subtracts the regression on its features from them and from `dense`. */
  function conditionOnFeatures(j: number, k: number, dense: Float64Array): Float64Array {
    const parameters = new Float64Array(items[j].derivatives.length);
    items[j].derivatives.forEach(({ scoreMeans }, p) => (parameters[p] = rootSize * dot(scoreMeans, weightedMeans[k])));
    terms[j].rows.forEach((row, a) => {
      addInto(parameters, row.parameters, -terms[j].regressions[k][a]);
      addInto(dense, row.dense, -terms[j].regressions[k][a]);
    });
    return parameters;
  }
  const getLoadings = (j: number, k: number): Float64Array =>
    new Float64Array(terms[j].loadings.map((each) => each[k]));
  const productMeans = new Float64Array(NODES.length);
  items.forEach(({ scoreMeans }, j) => {
    for (const { parameters, dense } of terms[j].rows) {
      addRow(
        matrix,
        [
          [nodeOffset, dense.subarray(0, -3)],
          [parameterOffsets[j], parameters],
          [populationOffset, dense.subarray(-3)],
        ],
        1,
      );
    }
    for (let k = 0; k < j; k++) {
      for (let q = 0; q < NODES.length; q++) productMeans[q] = scoreMeans[q] * items[k].scoreMeans[q];
      const dense = computeDenseColumns(productMeans, observed.products[j * items.length + k], rootSize);
      const runs: [number, Float64Array][] = [
        [termOffsets[k], getLoadings(k, j)],
        [termOffsets[j], getLoadings(j, k)],
        [nodeOffset, dense.subarray(0, -3)],
        [parameterOffsets[k], conditionOnFeatures(k, j, dense)],
        [parameterOffsets[j], conditionOnFeatures(j, k, dense)],
        [populationOffset, dense.subarray(-3)],
      ];
      addRow(matrix, runs, 1 / pairVariances[j][k]);
    }
  });
  eliminateColumns(matrix, latentCount);
  const reducedSize = size - latentCount;
  const entries = new Float64Array(reducedSize ** 2);
  for (let i = latentCount; i < size; i++)
    entries.set(matrix.entries.subarray(i * size + latentCount, (i + 1) * size), (i - latentCount) * reducedSize);
  return { size: reducedSize, entries };
}
