import { getRawScores } from '@itemwise/responses';
import { dot, sum } from '@itemwise/numerics';
import type { AbilityPosteriors } from './eap';

export interface SummedScore {
  rawScore: number;
  /** The posterior mean and SD of ability, given the raw score alone. */
  theta: number;
  se: number;
  /** The expected proportion of the population with this raw score. */
  share: number;
}

/** Rounds a sum of item scores, so that 0.1 + 0.2 and 0.3 are one raw score. */
export function roundRawScore(rawScore: number): number {
  return Math.round(rawScore * 1e9) / 1e9;
}

function addProducts(total: Float64Array, left: Float64Array, right: Float64Array): void {
  for (let q = 0; q < total.length; q++) total[q] += left[q] * right[q];
}

/** Computes the EAP for every raw score on the items of `form`, by the Lord–Wingersky (1984) recursion. */
export function computeSummedScores({ scale, grid, tables }: AbilityPosteriors, form: Iterable<number>): SummedScore[] {
  const { nodes } = grid;
  let massesByScore = new Map([[0, grid.weights]]);
  for (const j of form) {
    const scores = getRawScores(scale.items[j].model.item);
    const { probabilities } = tables[j];
    const probabilitiesByScore = new Map<number, Float64Array>();
    scores.forEach((score, c) => {
      const scoreProbabilities = probabilitiesByScore.get(score) ?? new Float64Array(nodes.length);
      for (let q = 0; q < nodes.length; q++) scoreProbabilities[q] += probabilities[q * scores.length + c];
      probabilitiesByScore.set(score, scoreProbabilities);
    });
    const nextMassesByScore = new Map<number, Float64Array>();
    for (const [partialScore, mass] of massesByScore) {
      for (const [score, scoreProbabilities] of probabilitiesByScore) {
        const total = roundRawScore(partialScore + score);
        const target = nextMassesByScore.get(total) ?? new Float64Array(nodes.length);
        addProducts(target, mass, scoreProbabilities);
        nextMassesByScore.set(total, target);
      }
    }
    massesByScore = nextMassesByScore;
  }
  const { mean, sd } = scale.population;
  return [...massesByScore]
    .sort(([left], [right]) => left - right)
    .map(([rawScore, mass]) => {
      const proportion = sum(mass);
      const standardMean = dot(mass, nodes) / proportion;
      const standardSd = Math.sqrt(
        dot(
          mass,
          nodes.map((node) => (node - standardMean) ** 2),
        ) / proportion,
      );
      return { rawScore, theta: mean + sd * standardMean, se: sd * standardSd, share: proportion };
    });
}
