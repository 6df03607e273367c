import type { Answers } from '@itemwise/estimation';
import { hasAnyAnswer } from '@itemwise/responses';
import { type Random, sortIndicesByKey } from '@itemwise/numerics';
import {
  type Classification,
  type Classifier,
  type Control,
  type DiagnosisSettings,
  reportProgressAndYield,
} from '@itemwise/schemas';
import { computeProfilePosterior, POSTERIOR_MARGIN } from '../latent/likelihood';
import { createLevelAccumulator } from './level-sums';
import {
  type CostFunction,
  createProfileFinder,
  findMinCostProfiles,
  getProfileCost,
  type ProfileFinder,
  TIE_TOLERANCE,
} from './cost-function';
import type { ProfileCosts } from './profile-search';
import type { DiagnosticTest } from '../models/diagnostic-test';
import { AssessedLevels } from './assessed-levels';

export interface Assignment {
  /** In the order of the cost functions. */
  classifications: Classification[];
  levelProbabilities?: Float64Array[][];
}

export interface AssignmentOptions extends Control {
  /** The likelihood cost function, which supplies the posterior probability of every classifier's result. */
  likelihood?: { computeCosts: CostFunction; proportions: Float64Array; temperature?: number };
  verdicts?: DiagnosisSettings['verdicts'];
  /** If set, ties are broken at random, as simulation studies require. Otherwise they are reported. */
  random?: Random;
}

/** Number of examinees to process between event-loop yields, given the `operationCount` of one examinee. */
export function computeYieldInterval(operationCount: number): number {
  return Math.ceil(2e7 / operationCount);
}

/** Assigns each examinee a profile, or a set of tied profiles, under each cost function. */
export async function assignProfiles(
  test: DiagnosticTest,
  answers: Answers,
  costFunctions: { classifier: Classifier; computeCosts: CostFunction }[],
  options: AssignmentOptions = {},
): Promise<Assignment> {
  const { space } = test;
  const { attributes, levels } = space;
  const { likelihood, random } = options;
  const { temperature = 1 } = likelihood ?? {};
  const { examineeForms } = answers;
  const createColumn = (): Float64Array => new Float64Array(examineeForms.length).fill(NaN);
  const classifications = costFunctions.map(({ classifier }): Classification => ({
    classifier,
    lowest: attributes.map(createColumn),
    highest: attributes.map(createColumn),
    ...(options.verdicts === 'assessed' && {
      reached: attributes.map(({ topLevel }) => Array.from({ length: topLevel }, createColumn)),
    }),
    tied: createColumn(),
    ...(classifier !== 'likelihood' && { distance: createColumn() }),
    ...(likelihood && { probability: createColumn() }),
  }));
  const levelProbabilities =
    likelihood &&
    attributes.map(({ topLevel }) =>
      Array.from({ length: topLevel + 1 }, () => new Float64Array(examineeForms.length)),
    );
  const addLevelProbabilities = levelProbabilities && createLevelAccumulator(space, levelProbabilities);
  const posterior = new Float64Array(space.count);
  /** The profiles at which `posterior` may be positive. */
  let posteriorProfiles: Uint32Array = new Uint32Array();
  const masses = new Float64Array(space.count);
  const findProbableProfiles = likelihood && createProfileFinder(likelihood.computeCosts);
  const finders = costFunctions.map(({ computeCosts }) => createProfileFinder(computeCosts));
  const ties = new Uint16Array(space.count);
  const assessed = options.verdicts === 'assessed' ? new AssessedLevels(test, likelihood?.proportions) : undefined;

  /** The probability that attribute `k` is at `level` or higher. Under a distance classifier, the `ties` are equally likely. */
  const computeReachProbability = (
    classifier: Classifier,
    tieCount: number,
    k: number,
    level: number,
    i: number,
  ): number => {
    let total = 0;
    if (classifier === 'likelihood' && levelProbabilities) {
      for (let higher = level; higher <= attributes[k].topLevel; higher++) total += levelProbabilities[k][higher][i];
      return total;
    }
    for (let n = 0; n < tieCount; n++) if (levels[ties[n] * attributes.length + k] >= level) total++;
    return total / tieCount;
  };
  const recordClassification = (
    { classifier, lowest, highest, reached, tied, distance, probability }: Classification,
    i: number,
    found: ProfileCosts,
    findProfiles: ProfileFinder,
  ): void => {
    let count = findMinCostProfiles(found, ties);
    const minCost = getProfileCost(found, ties[0]);
    if (assessed && levelProbabilities && classifier === 'likelihood') {
      ties[0] = assessed.selectProfile(
        ties[random && count > 1 ? random.integer(count) : 0],
        posterior,
        levelProbabilities,
        i,
      );
      // An equivalent profile with a small proportion may have been pruned.
      const margin = assessed.computeMaxEquivalentCost(ties[0], found) - minCost;
      const isComplete = margin <= POSTERIOR_MARGIN || found.profiles.length === space.count;
      count = random ? 1 : assessed.findEquivalentProfiles(ties[0], isComplete ? found : findProfiles(i, margin), ties);
    }
    if (random && count > 1) {
      ties[0] = ties[random.integer(count)];
      count = 1;
    }
    tied[i] = count;
    if (distance) distance[i] = getProfileCost(found, ties[0]);
    if (probability) {
      let total = 0;
      for (let n = 0; n < count; n++) total += posterior[ties[n]];
      probability[i] = total / count;
    }
    for (let k = 0; k < attributes.length; k++) {
      let low = levels[ties[0] * attributes.length + k];
      let high = low;
      for (let n = 1; n < count; n++) {
        const level = levels[ties[n] * attributes.length + k];
        if (level < low) low = level;
        else if (level > high) high = level;
      }
      lowest[k][i] = assessed && !random ? assessed.lowest[k][low] : low;
      highest[k][i] = assessed && !random ? assessed.highest[k][high] : high;
      if (!assessed || !reached) continue;
      for (let level = 1; level <= attributes[k].topLevel; level++) {
        if (assessed.lowest[k][level] < level) continue;
        const isOpen = low < level && level <= high;
        reached[k][level - 1][i] = isOpen
          ? computeReachProbability(classifier, count, k, level, i)
          : Number(level <= low);
      }
    }
  };
  const classifyExaminee = (i: number): void => {
    if (!hasAnyAnswer(answers, i)) {
      for (const values of levelProbabilities?.flat() ?? []) values[i] = NaN;
      return;
    }
    assessed?.setForm(answers.forms[examineeForms[i]]);
    const probable = findProbableProfiles?.(i, temperature * POSTERIOR_MARGIN);
    if (probable) {
      const { profiles, costs } = probable;
      computeProfilePosterior(costs, masses, temperature);
      for (let n = 0; n < posteriorProfiles.length; n++) posterior[posteriorProfiles[n]] = 0;
      for (let n = 0; n < profiles.length; n++) posterior[profiles[n]] = masses[n];
      posteriorProfiles = profiles.length < space.count ? profiles.slice() : profiles;
      addLevelProbabilities?.(profiles, masses, i);
    }
    for (let m = 0; m < costFunctions.length; m++) {
      const isLikelihood = probable && costFunctions[m].computeCosts === likelihood?.computeCosts;
      recordClassification(
        classifications[m],
        i,
        isLikelihood ? probable : finders[m](i, 2 * TIE_TOLERANCE),
        finders[m],
      );
    }
  };

  // Examinees are ordered by form, because some cost functions cache per-form tables.
  const { order } = sortIndicesByKey(examineeForms, answers.forms.length);
  const batchSize = computeYieldInterval(10 * space.count + 1000);
  for (let first = 0; first < order.length; first += batchSize) {
    await reportProgressAndYield(options, 'Classifying', first / order.length);
    order.subarray(first, first + batchSize).forEach(classifyExaminee);
  }
  return { classifications, levelProbabilities };
}
