// The classifier that knows the generator: its proportions, rules and noise. No classifier has a lower expected rate of
// wrong profiles.
import { createTableCostFunction, respecifyItem } from '@itemwise/classification';
import { addInto, normalQuantile, sum } from '@itemwise/numerics';
import { computeIdealIndex, type GeneratingItem } from './generating-model';
import { computeFlipRate, computeSlipWeights, type NoiseRule } from './noise';
import type { GeneratedData } from './simulate';

/** Equal-mass quadrature nodes for an examinee's slip rate and upward odds, under `person` noise. */
const NODE_COUNTS = { rate: 10, upwardOdds: 7 };

interface NoiseNode {
  rate: number;
  upwardOdds: number;
}

function listNoiseNodes(noise: NoiseRule, slippage: number, isDichotomous: boolean): NoiseNode[] {
  if (noise !== 'person') return [{ rate: slippage, upwardOdds: 1 }];
  const listMidpoints = (count: number): number[] => Array.from({ length: count }, (_, n) => (n + 0.5) / count);
  return listMidpoints(NODE_COUNTS.rate).flatMap((rateQuantile) =>
    listMidpoints(isDichotomous ? 1 : NODE_COUNTS.upwardOdds).map((oddsQuantile) => ({
      rate: Math.min(1, 2 * slippage * rateQuantile),
      upwardOdds: Math.exp(normalQuantile(oddsQuantile)),
    })),
  );
}

/** For each mask of met requirements, the distribution of the ideal score. */
function computeIdealDistributions(item: GeneratingItem): Float64Array[] {
  const { support } = item.partition;
  return Array.from({ length: 2 ** support.length }, (_, mask) => {
    const index = computeIdealIndex(
      item,
      support.map((_, n) => Boolean((mask >> n) & 1)),
    );
    return Float64Array.from(item.scores, (_, s) => Math.max(0, 1 - Math.abs(s - index)));
  });
}

function computeScoreDistribution(
  { scores, partition: { support } }: GeneratingItem,
  idealDistributions: Float64Array[],
  mask: number,
  noise: NoiseRule,
  { rate, upwardOdds }: NoiseNode,
): Float64Array {
  const distribution = new Float64Array(scores.length);
  if (noise === 'attribute') {
    const flipRate = computeFlipRate(rate, support.length);
    idealDistributions.forEach((ideal, other) => {
      const probability = support.reduce((p, _, n) => p * (((mask ^ other) >> n) & 1 ? flipRate : 1 - flipRate), 1);
      addInto(distribution, ideal, probability);
    });
    return distribution;
  }
  idealDistributions[mask].forEach((probability, ideal) => {
    if (probability === 0) return;
    const weights = computeSlipWeights(scores, ideal, noise, upwardOdds, new Float64Array(scores.length));
    addInto(distribution, weights, (probability * rate) / sum(weights));
    distribution[ideal] += probability * (1 - rate);
  });
  return distribution;
}

/** Returns each examinee's most probable profile. Every item must have one Q row. */
export function classifyByGenerator({ test, proportions, settings, responses }: GeneratedData): Uint16Array {
  const { space } = test;
  const items = test.items.map((item) => respecifyItem(space, item, { rule: 'saturated' }));
  const idealDistributions = test.items.map(computeIdealDistributions);
  const isDichotomous = items.every(({ scores }) => scores.length === 2);
  const costFunctions = listNoiseNodes(settings.noise, settings.slippage, isDichotomous).map((node) => {
    const tables = items.map(({ partition }, j) =>
      partition.keys.map((mask) =>
        computeScoreDistribution(test.items[j], idealDistributions[j], mask, settings.noise, node),
      ),
    );
    return createTableCostFunction({ space, items }, responses, (j, s, c) => -Math.log(tables[j][c][s]));
  });
  const posterior = new Float64Array(space.count);
  return Uint16Array.from(responses.ids, (_, i) => {
    posterior.fill(0);
    for (const computeCosts of costFunctions) {
      const costs = computeCosts(i);
      for (let t = 0; t < costs.length; t++) posterior[t] += proportions[t] * Math.exp(-costs[t]);
    }
    return posterior.indexOf(Math.max(...posterior));
  });
}
