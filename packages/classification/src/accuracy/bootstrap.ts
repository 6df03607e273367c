import type { Answers } from '@itemwise/estimation';
import { createRandom, type Random } from '@itemwise/numerics';
import { countRespondents, hasAnyAnswer, INVALID, OMITTED } from '@itemwise/responses';
import { createComponents } from '../latent/carelessness';
import { fitLatentClasses, type LatentFit, type LatentFitOptions } from '../latent/latent-fit';
import { computeProfilePosterior, createLikelihoodCostFunction } from '../latent/likelihood';

/** With more profiles, refits are slow, and the leave-one-out estimate is used alone. */
const MAX_PROFILES = 1024;
/** The replications have about this many simulees in total. */
const SIMULEE_COUNT = 500;
const MAX_REPLICATIONS = 8;

/** Draws answers from the fitted model, with the forms, omissions and weights of `answers`. */
function simulateAnswers(answers: Answers, { test, values }: LatentFit, random: Random): Answers {
  const { forms, examineeForms, offsets } = answers;
  const components = createComponents(test, values);
  const shares = values.carelessness.map(({ share }) => share);
  const cells = answers.cells.slice();
  examineeForms.forEach((f, i) => {
    const profile = random.categorical(values.proportions);
    const { items } = components[shares.length > 0 ? random.categorical(shares) : 0];
    forms[f].forEach((j, n) => {
      const offset = offsets[i] + n;
      // A later step is tried only if the step before it was passed.
      const isLaterStep = test.items[j - 1]?.item === test.items[j].item;
      const isTried = isLaterStep ? cells[offset - 1] === 1 : cells[offset] < INVALID;
      cells[offset] = isTried ? random.categorical(items[j][test.items[j].partition.profileClasses[profile]]) : OMITTED;
    });
  });
  return { ...answers, cells };
}

/**
 * Estimates the optimism of the likelihood classifier's accuracy by a parametric bootstrap. Answers are drawn from `fit`
 * and fitted afresh. The optimism is the mean probability of the modal profile under the refit, less its probability under
 * `fit`, which generated the answers. Returns 0 above `MAX_PROFILES`.
 */
export async function bootstrapOptimism(
  answers: Answers,
  fit: LatentFit,
  options: LatentFitOptions,
  seed: number,
): Promise<number> {
  const { count } = fit.test.space;
  const examineeCount = countRespondents(answers);
  if (count > MAX_PROFILES) return 0;
  const random = createRandom(seed);
  const triesCarelessness = fit.values.carelessness.length > 0;
  const refitOptions = { ...options, triesCarelessness, threads: 1, onProgress: undefined };
  const claimed = new Float64Array(count);
  const actual = new Float64Array(count);
  let excess = 0;
  let totalWeight = 0;
  const replicationCount = Math.min(MAX_REPLICATIONS, Math.ceil(SIMULEE_COUNT / examineeCount));
  for (let replication = 0; replication < replicationCount; replication++) {
    const simulated = simulateAnswers(answers, fit, random);
    const refit = await fitLatentClasses(fit.test, simulated, refitOptions);
    const computeRefitCosts = createLikelihoodCostFunction(refit.test, simulated, refit.values);
    const computeTrueCosts = createLikelihoodCostFunction(fit.test, simulated, fit.values);
    for (const i of simulated.examineeForms.keys()) {
      if (!hasAnyAnswer(simulated, i)) continue;
      const weight = simulated.weights?.[i] ?? 1;
      computeProfilePosterior(computeRefitCosts(i), claimed);
      computeProfilePosterior(computeTrueCosts(i), actual);
      const best = claimed.indexOf(Math.max(...claimed));
      totalWeight += weight;
      excess += weight * (claimed[best] - actual[best]);
    }
  }
  return excess / totalWeight;
}
