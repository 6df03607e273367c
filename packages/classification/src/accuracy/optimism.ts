import type { Answers } from '@itemwise/estimation';
import { hasAnyAnswer, INVALID } from '@itemwise/responses';
import type { Rates } from '@itemwise/schemas';
import { sum } from '@itemwise/numerics';
import type { LatentAnchor } from '../latent/latent-em';
import type { LatentFit } from '../latent/latent-fit';
import { computeFreeProportion, MIN_EXPECTED_COUNT } from '../latent/latent-item';
import { computeProfilePosterior, createLikelihoodCostFunction } from '../latent/likelihood';
import { createProfileSums } from '../classifiers/profile-sums';

const MAX_EXAMINEES = 1000;
/** An examinee's contribution to profiles with a posterior probability below this is ignored. */
const MIN_POSTERIOR_MASS = 1e-4;
/**
 * A hierarchical prior is itself fitted to the examinees, which removing their counts does not undo. In simulations with
 * 40 to 400 examinees, the optimism was then at least about twice the leave-one-out estimate.
 */
const HIERARCHICAL_FACTOR = 2;

/**
 * Estimates the in-sample optimism of the likelihood classifier's accuracy by approximate leave-one-out: the mean
 * decrease in the posterior probability of an examinee's modal profile, and of each of its levels, when their expected
 * counts are removed from the fit. Parameters that `anchor` fixes do not depend on the examinee.
 */
export function estimateOptimism(
  answers: Answers,
  { test, values, counts, priorShape }: LatentFit,
  anchor?: LatentAnchor,
): Rates {
  const { forms, examineeForms, offsets, cells, weights } = answers;
  const { attributes, count, levels } = test.space;
  const computeCosts = createLikelihoodCostFunction(test, answers, values);
  const constants = new Float64Array(count);
  const { terms, starts, finish } = createProfileSums(test, constants);
  const leaveOneOutPosterior = new Float64Array(count);
  const classCounts = new Float64Array(Math.max(...values.items.map((rows) => rows.length)));
  /** The increase in −log `probability` when `contribution` is removed from its count, and from the `total` count. */
  const computeCostIncrease = (probability: number, total: number, contribution: number): number =>
    -Math.log(
      Math.max(probability * total - contribution, MIN_EXPECTED_COUNT) /
        Math.max(total - contribution, 2 * MIN_EXPECTED_COUNT) /
        probability,
    );
  // Classes that share parameters pool their counts.
  const classTotals = counts.items.map((rows, j) => {
    const freeProportion = computeFreeProportion(test.items[j]);
    return rows.map((row) => sum(row) / freeProportion);
  });
  const profileTotal = sum(counts.proportions);
  const posterior = new Float64Array(count);

  const decrease = { profile: 0, attributes: attributes.map(() => 0) };
  let totalWeight = 0;
  for (let i = 0; i < examineeForms.length; i += Math.ceil(examineeForms.length / MAX_EXAMINEES)) {
    if (!hasAnyAnswer(answers, i)) continue;
    const weight = weights?.[i] ?? 1;
    constants.set(computeCosts(i));
    computeProfilePosterior(constants, posterior);
    const probableProfiles: number[] = [];
    let best = 0;
    for (let t = 0; t < count; t++) {
      if (posterior[t] > posterior[best]) best = t;
      if (posterior[t] < MIN_POSTERIOR_MASS) continue;
      probableProfiles.push(t);
      if (anchor?.fixesProportions) continue;
      const profileCount = values.proportions[t] * profileTotal;
      constants[t] -= Math.log(Math.max(profileCount - weight * posterior[t], MIN_EXPECTED_COUNT) / profileCount);
    }
    forms[examineeForms[i]].forEach((j, n) => {
      const score = cells[offsets[i] + n];
      if (score >= INVALID || anchor?.items[j]) return;
      const { profileClasses } = test.items[j].partition;
      classCounts.fill(0);
      for (const t of probableProfiles) classCounts[profileClasses[t]] += weight * posterior[t];
      values.items[j].forEach((row, c) => {
        if (classCounts[c] > 0)
          terms[starts[j] + c] += computeCostIncrease(row[score], classTotals[j][c], classCounts[c]);
      });
    });
    computeProfilePosterior(finish(), leaveOneOutPosterior);

    totalWeight += weight;
    decrease.profile += weight * (posterior[best] - leaveOneOutPosterior[best]);
    for (let t = 0; t < count; t++) {
      const change = weight * (posterior[t] - leaveOneOutPosterior[t]);
      if (Math.abs(change) < 1e-7) continue;
      for (let k = 0; k < attributes.length; k++) {
        if (levels[t * attributes.length + k] === levels[best * attributes.length + k])
          decrease.attributes[k] += change;
      }
    }
  }
  const factor = priorShape ? HIERARCHICAL_FACTOR : 1;
  const computeMean = (total: number): number => (totalWeight > 0 ? Math.max(0, (factor * total) / totalWeight) : 0);
  return { profile: computeMean(decrease.profile), attributes: decrease.attributes.map(computeMean) };
}
