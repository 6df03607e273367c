import type { ItemModel } from '@itemwise/model';
import { addInto } from '@itemwise/numerics';
import type { Population } from '@itemwise/schemas';
import { MOMENT_COUNT } from './grid-posterior';
import type { ItemTable } from './item-table';
import type { QuadratureGrid } from './quadrature-grid';

/** What the kernels read of an item's model. */
export type ItemShape = Pick<ItemModel, 'logLinear' | 'logConcave' | 'categories'>;

/** The input of the item response kernels: each item's model, and its probabilities on the grid. */
export interface TabulatedItems {
  models: readonly ItemShape[];
  tables: readonly ItemTable[];
  grid: QuadratureGrid;
  /** The distinct priors. */
  populations: readonly Population[];
}

/** One item's expected sufficient statistics. A log-linear item uses the first three fields; any other uses `table`. */
export interface ItemExpectations {
  /** `[q]` is the expected number of examinees at node q who answered the item. */
  answered: Float64Array;
  /** For each category, the weighted response count and the sum of the respondents' posterior means. */
  counts: Float64Array;
  thetaSums: Float64Array;
  /** `[q·C + c]` is the expected number of examinees at node q who responded in category c. */
  table: Float64Array;
}

/** The result of an E-step. All fields are views of `flat`, so a result is summed or sent to a thread as one array. */
export interface Expectations {
  flat: Float64Array;
  /** An array of length 1. */
  logLikelihood: Float64Array;
  /** The expected number of examinees at each node. */
  examinees: Float64Array;
  /** For each prior, the posterior moments of its examinees: see `addPosteriorMoments`. */
  moments: Float64Array;
  items: ItemExpectations[];
}

export function createExpectations(
  models: readonly ItemShape[],
  grid: QuadratureGrid,
  priorCount: number = 1,
): Expectations {
  const nodeCount = grid.nodes.length;
  const getItemSize = ({ logLinear, categories }: ItemShape): number =>
    logLinear ? nodeCount + 2 * categories : nodeCount * categories;
  const flat = new Float64Array(
    models.reduce((size, model) => size + getItemSize(model), 1 + nodeCount + MOMENT_COUNT * priorCount),
  );
  const empty = new Float64Array(0);
  let offset = 0;
  const allocateView = (length: number): Float64Array => {
    offset += length;
    return flat.subarray(offset - length, offset);
  };
  return {
    flat,
    logLikelihood: allocateView(1),
    examinees: allocateView(nodeCount),
    moments: allocateView(MOMENT_COUNT * priorCount),
    items: models.map(({ logLinear, categories }) =>
      logLinear
        ? {
            answered: allocateView(nodeCount),
            counts: allocateView(categories),
            thetaSums: allocateView(categories),
            table: empty,
          }
        : { answered: empty, counts: empty, thetaSums: empty, table: allocateView(nodeCount * categories) },
    ),
  };
}

/** Adds a `[q·C + c]` table of expected counts to `item`, reduced to sufficient statistics if it is log-linear. */
export function addExpectedCounts(item: ItemExpectations, table: Float64Array, { nodes }: QuadratureGrid): void {
  if (item.table.length > 0) return addInto(item.table, table);
  const categories = item.counts.length;
  for (let q = 0, offset = 0; q < nodes.length; q++) {
    for (let c = 0; c < categories; c++, offset++) {
      item.answered[q] += table[offset];
      item.counts[c] += table[offset];
      item.thetaSums[c] += table[offset] * nodes[q];
    }
  }
}
