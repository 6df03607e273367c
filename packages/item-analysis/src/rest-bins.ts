import { INVALID } from '@itemwise/responses';
import { addInto, dot, scaleToEffectiveSampleSize, sum } from '@itemwise/numerics';
import type { Population } from '@itemwise/schemas';
import type { ExamineePosteriors } from './fitted-test';

/** The number of ability bins and their width in SDs. The first and last bins are unbounded. */
const BIN_COUNT = 12;
const BIN_WIDTH = 0.4;
/** Tail nodes with less normalised posterior mass are skipped. */
const MIN_POSTERIOR_MASS = 1e-7;

/**
 * The respondents to an item whose EAP ability on the other items falls in one interval. Membership is independent of
 * the item's response, so the expected counts are exact for any test length, form design and pattern of omissions.
 */
export interface RestBin {
  examinees: number;
  weight: number;
  /** The mean rest ability, on the standardised scale. */
  theta: number;
  /** The weighted sum of the members' posteriors given the other items, at each node. */
  mass: Float64Array;
  /** The observed and expected weighted count of each category. */
  observed: Float64Array;
  expected: Float64Array;
}

/** `[c·Q + q]` is 1 / `table[q·C + c]`. */
function computeReciprocals(table: Float64Array, nodeCount: number): Float64Array {
  const categories = table.length / nodeCount;
  const result = new Float64Array(table.length);
  for (let q = 0; q < nodeCount; q++)
    for (let c = 0; c < categories; c++) result[c * nodeCount + q] = 1 / Math.max(1e-290, table[q * categories + c]);
  return result;
}

/** The non-empty bins of each item, in ascending order of ability. */
export function computeRestBins(posteriors: ExamineePosteriors, population: Population): RestBin[][] {
  const { items, grid, likelihoods, probabilities } = posteriors.test;
  const { forms, examineeForms, offsets, cells } = posteriors.answers;
  const weights = scaleToEffectiveSampleSize(posteriors.answers.weights);
  const { nodes } = grid;
  const nodeCount = nodes.length;
  const inverses = likelihoods.map((table) => computeReciprocals(table, nodeCount));
  const masses = items.map(() => new Float64Array(BIN_COUNT * nodeCount));
  const observed = items.map(({ model }) => new Float64Array(BIN_COUNT * model.categories));
  const counts = new Uint32Array(items.length * BIN_COUNT);
  const categoryCounts = Uint32Array.from(items, ({ model }) => model.categories);
  const fullPosterior = new Float64Array(nodeCount);
  const restPosterior = new Float64Array(nodeCount);

  posteriors.forEach(population, (i, posterior) => {
    const weight = weights ? weights[i] : 1;
    if (weight === 0) return;
    let { first, end } = posterior;
    for (let q = first; q < end; q++) fullPosterior[q] = posterior.weights[q] / posterior.total;
    while (fullPosterior[first] < MIN_POSTERIOR_MASS) first++;
    while (fullPosterior[end - 1] < MIN_POSTERIOR_MASS) end--;
    const form = forms[examineeForms[i]];
    for (let k = 0; k < form.length; k++) {
      const c = cells[offsets[i] + k];
      if (c >= INVALID) continue;
      const j = form[k];
      const inverse = inverses[j];
      const row = c * nodeCount;
      let total = 0;
      let moment = 0;
      for (let q = first; q < end; q++) {
        const nodeMass = (restPosterior[q] = fullPosterior[q] * inverse[row + q]);
        total += nodeMass;
        moment += nodeMass * nodes[q];
      }
      const bin = Math.min(BIN_COUNT - 1, Math.max(0, Math.floor(moment / total / BIN_WIDTH + BIN_COUNT / 2))) | 0;
      const mass = masses[j];
      const start = bin * nodeCount;
      const scale = weight / total;
      for (let q = first; q < end; q++) mass[start + q] += restPosterior[q] * scale;
      observed[j][bin * categoryCounts[j] + c] += weight;
      counts[j * BIN_COUNT + bin]++;
    }
  });

  return items.map(({ model: { categories } }, j) =>
    [...Array(BIN_COUNT).keys()]
      .filter((bin) => counts[j * BIN_COUNT + bin] > 0)
      .map((bin) => {
        const mass = masses[j].subarray(bin * nodeCount, (bin + 1) * nodeCount);
        const expected = new Float64Array(categories);
        mass.forEach(
          (nodeMass, q) =>
            nodeMass > 0 &&
            addInto(expected, probabilities[j].subarray(q * categories, (q + 1) * categories), nodeMass),
        );
        const weight = sum(mass);
        return {
          examinees: counts[j * BIN_COUNT + bin],
          weight,
          theta: dot(mass, nodes) / weight,
          mass,
          observed: observed[j].subarray(bin * categories, (bin + 1) * categories),
          expected,
        };
      }),
  );
}

/** Σ (observed[c] − expected[c]) · values[c] over the categories c. */
export function computeResidualTotal({ observed, expected }: RestBin, values: ArrayLike<number>): number {
  return dot(observed, values) - dot(expected, values);
}
