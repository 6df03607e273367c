import { sum } from '@itemwise/numerics';
import type { ItemFit } from '@itemwise/schemas';
import type { FittedTest } from '../fitted-test';
import { getFitScores, getScoreRange } from '../indicators';
import { computeWeightedMoments, omitMissingFields } from '../moments';
import { computeResidualTotal, type RestBin } from '../rest-bins';
import { getResponseFeatures, ScoreTest } from '../score-test';

/** `[bin][p][c]` is the derivative of the log of the bin's expected count of category c in the item's parameter p. */
function computeParameterDirections(test: FittedTest, j: number, bins: readonly RestBin[]): Float64Array[][] {
  const { model, values } = test.items[j];
  const { categories } = model;
  const probabilities = test.probabilities[j];
  const parameterCount = values.length;
  const gradients = new Float64Array(categories * parameterCount);
  const sums = bins.map(() => new Float64Array(categories * parameterCount));
  test.grid.nodes.forEach((theta, q) => {
    if (bins.every(({ mass }) => mass[q] === 0)) return;
    model.computeGradients(values, theta, gradients);
    bins.forEach(({ mass }, b) => {
      if (mass[q] === 0) return;
      for (let c = 0, offset = 0; c < categories; c++) {
        const expected = mass[q] * probabilities[q * categories + c];
        for (let p = 0; p < parameterCount; p++, offset++) sums[b][offset] += expected * gradients[offset];
      }
    });
  });
  return bins.map(({ expected }, b) =>
    model.parameters.map((_, p) =>
      expected.map((count, c) => (count > 0 ? sums[b][c * parameterCount + p] / count : 0)),
    ),
  );
}

/** The weighted root mean square deviation of observed from expected scores, net of sampling variance, over the range. */
function computeRmsd(bins: readonly RestBin[], scores: number[]): number {
  const excess = bins.map(
    (bin) =>
      computeResidualTotal(bin, scores) ** 2 / bin.weight - computeWeightedMoments(scores, bin.expected).variance,
  );
  return Math.sqrt(Math.max(0, sum(excess)) / sum(bins.map(({ weight }) => weight))) / getScoreRange(scores);
}

/**
 * A score test of the shape of item j's response curves. The alternative adds each response feature × θ² and
 * score × θ³ to the log probabilities, with the item's own parameters as nuisance. A shared slope adds score × θ.
 */
export function computeShapeFit(
  test: FittedTest,
  j: number,
  bins: readonly RestBin[],
): Pick<ItemFit, 'shape' | 'rmsd'> {
  const { item, parameters } = test.items[j].model;
  const scores = getFitScores(item);
  const isItemSpecific = (_: unknown, p: number): boolean => !parameters[p].shared;
  const nuisanceCount = parameters.filter(isItemSpecific).length;
  const testedTerms: [values: number[], power: number][] = [
    ...getResponseFeatures(item).map((values): [number[], number] => [values, 2]),
    [scores, 3],
  ];
  if (nuisanceCount < parameters.length) testedTerms.unshift([scores, 1]);

  const scoreTest = new ScoreTest(nuisanceCount + testedTerms.length, nuisanceCount);
  computeParameterDirections(test, j, bins).forEach((directions, b) =>
    scoreTest.addBin(bins[b], [
      ...directions.filter(isItemSpecific),
      ...testedTerms.map(([values, power]) => values.map((value) => value * bins[b].theta ** power)),
    ]),
  );
  return omitMissingFields({ shape: scoreTest.computeResult(), rmsd: computeRmsd(bins, scores) });
}
