import { findUpperBound, logistic, normalCdf, type Random } from '@itemwise/numerics';
import { type DiagnosticTest, getProfile, type ProfileSpace } from '@itemwise/classification';

export const POPULATIONS = ['normal', 'higher-order', 'uniform'] as const;
export type ProfilePopulation = (typeof POPULATIONS)[number];

/**
 * Maps each profile's total ideal score linearly onto [−3, 3]. Each total gets the standard normal mass between the
 * midpoints to adjacent totals, divided equally among its profiles.
 */
function computeNormalProportions({ space, items }: DiagnosticTest): Float64Array {
  const totals = new Float64Array(space.count).map((_, t) =>
    items.reduce((total, { idealScores, partition }) => total + idealScores[partition.profileClasses[t]], 0),
  );
  const sizes = new Map<number, number>();
  for (const total of totals.toSorted()) sizes.set(total, (sizes.get(total) ?? 0) + 1);
  const distinct = [...sizes.keys()];
  const range = distinct[distinct.length - 1] - distinct[0];
  const computeMassBelow = (n: number): number => {
    if (n === 0 || n === distinct.length) return Math.sign(n);
    return normalCdf((6 * ((distinct[n - 1] + distinct[n]) / 2 - distinct[0])) / range - 3);
  };
  const proportions = new Map(
    [...sizes].map(([total, size], n) => [total, (computeMassBelow(n + 1) - computeMassBelow(n)) / size]),
  );
  return totals.map((total) => proportions.get(total) ?? 0);
}

/**
 * The higher-order model: given θ ~ N(0, 1), each attribute is mastered with probability logistic(slope·θ + intercept),
 * with log-normal(0, 0.5) slopes and N(0, 1) intercepts. A polytomous level is binomial with that probability. Profiles
 * that violate the hierarchy are excluded.
 */
function computeHigherOrderProportions(space: ProfileSpace, random: Random): Float64Array {
  const traits = space.attributes.map(({ topLevel }) => ({
    topLevel,
    slope: Math.exp(random.normal() / 2),
    intercept: random.normal(),
  }));
  const nodes = Array.from({ length: 41 }, (_, q) => {
    const theta = q / 4 - 5;
    const byLevel = traits.map(({ topLevel, slope, intercept }) => {
      const probability = logistic(slope * theta + intercept);
      // A steep slope rounds `probability` to 1, so no term may divide by its complement.
      const binomial: number[] = [];
      for (let level = 0, coefficient = 1; level <= topLevel; level++) {
        binomial.push(coefficient * probability ** level * (1 - probability) ** (topLevel - level));
        coefficient *= (topLevel - level) / (level + 1);
      }
      return binomial;
    });
    return { density: Math.exp((-theta * theta) / 2), byLevel };
  });
  return new Float64Array(space.count).map((_, t) => {
    const profile = getProfile(space, t);
    return nodes.reduce(
      (proportion, { density, byLevel }) =>
        proportion + profile.reduce((p, level, k) => p * byLevel[k][level], density),
      0,
    );
  });
}

/** Draws a profile index for each examinee. `proportions` are the population's, up to a constant factor. */
export function drawProfiles(
  test: DiagnosticTest,
  population: ProfilePopulation,
  examinees: number,
  random: Random,
): { profiles: Uint16Array; proportions: Float64Array } {
  const { space } = test;
  if (population === 'uniform') {
    const profiles = new Uint16Array(examinees).map(() => random.integer(space.count));
    return { profiles, proportions: new Float64Array(space.count).fill(1) };
  }
  const proportions =
    population === 'normal' ? computeNormalProportions(test) : computeHigherOrderProportions(space, random);
  let total = 0;
  const cumulative = proportions.map((proportion) => {
    total += proportion;
    return total;
  });
  const profiles = new Uint16Array(examinees).map(() => findUpperBound(cumulative, random.uniform() * total));
  return { profiles, proportions };
}
