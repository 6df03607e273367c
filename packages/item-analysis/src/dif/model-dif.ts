import { sum } from '@itemwise/numerics';
import type { GroupDif, Item } from '@itemwise/schemas';
import { getFitScores, getScoreRange } from '../indicators';
import { computeResidualTotal, type RestBin } from '../rest-bins';
import { getResponseFeatures, ScoreTest } from '../score-test';

/**
 * A score test of DIF conditional on ability. The alternative adds focal-group terms to the item's log probabilities:
 * each response feature (uniform DIF) and score × θ (non-uniform DIF). The same terms for both groups are nuisance
 * parameters. `reference` and `focal` must each be binned under that group's own population.
 */
export function computeModelDif(
  item: Item,
  reference: readonly RestBin[],
  focal: readonly RestBin[],
): GroupDif['model'] {
  const features = getResponseFeatures(item);
  const scores = getFitScores(item);
  const getDirections = ({ theta }: RestBin): number[][] => [...features, scores.map((score) => score * theta)];
  const test = new ScoreTest(2 * (features.length + 1), features.length + 1);
  for (const bin of reference) test.addBin(bin, getDirections(bin));
  for (const bin of focal) test.addBin(bin, [...getDirections(bin), ...getDirections(bin)]);
  const result = test.computeResult();
  if (!result) return undefined;

  const sumWeights = (bins: readonly RestBin[]): number => sum(bins.map(({ weight }) => weight));
  const computeMeanResidual = (bins: readonly RestBin[]): number =>
    sum(bins.map((bin) => computeResidualTotal(bin, scores))) / sumWeights(bins);
  return {
    ...result,
    difference: (computeMeanResidual(focal) - computeMeanResidual(reference)) / getScoreRange(scores),
    effectSize: Math.sqrt(
      Math.max(0, result.chiSquare - result.df) * (1 / sumWeights(reference) + 1 / sumWeights(focal)),
    ),
  };
}
