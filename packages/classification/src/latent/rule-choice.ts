// Chooses each item's rule. The search starts from the rule that fits the whole test best. Each round then gives every
// item its most probable rule, given the other items, and refits the model, until the choice is stable.
import type { Answers } from '@itemwise/estimation';
import { sum } from '@itemwise/numerics';
import { reportProgressAndYield, type Rule } from '@itemwise/schemas';
import { type DiagnosticItem, type DiagnosticTest, respecifyItem } from '../models/diagnostic-test';
import { getDiagnosticItemModel } from '../models/registry';
import type { ProfileSpace } from '../q-matrix/profiles';
import { type ItemEvidence, ItemEvaluator } from './item-evidence';
import { LatentEm, type LatentEstimate, type LatentOptions } from './latent-em';
import { createLatentItem } from './latent-item';
import { createLatentValues, type LatentValues } from './latent-values';

const MAX_ROUNDS = 4;
/** The EM tolerance while rules may still change. */
const TOLERANCE = 1e-4;
/** With more requirements, the main-effects and saturated rules have too many classes to be candidates. */
export const MAX_SATURATED_REQUIREMENTS = 5;
/** The pseudo-count of each rule in the prior over rules, which is estimated from the test's other items. */
const RULE_PRIOR_COUNT = 0.5;
/** A rule whose log evidence is this far below the current rule's is not fitted to convergence. */
const NEGLIGIBLE_LOG_EVIDENCE = 8;

/** The item under each rule to compare. The first is a compensatory rule, or the item itself if it has no choice. */
function listCandidates(space: ProfileSpace, item: DiagnosticItem): DiagnosticItem[] {
  const requirementCount = item.partition.support.length;
  if (!getDiagnosticItemModel(item.rule).condensation || requirementCount < 2) return [item];
  const hasFewRequirements = requirementCount <= MAX_SATURATED_REQUIREMENTS;
  const rules: Rule[] = [
    ...(item.scores.length > 2 || !hasFewRequirements ? (['additive'] as const) : []),
    ...(hasFewRequirements ? (['main-effects', 'saturated'] as const) : []),
    'conjunctive',
    'disjunctive',
  ];
  const candidates = rules.map((rule) => respecifyItem(space, item, { rule }));
  // Under a hierarchy, two rules can be the same model.
  const isSameModel = (left: DiagnosticItem, right: DiagnosticItem): boolean =>
    countParameters(left) === countParameters(right) &&
    left.partition.profileClasses.every((itemClass, t) => itemClass === right.partition.profileClasses[t]);
  return candidates.filter((candidate, n) => !candidates.slice(0, n).some((other) => isSameModel(candidate, other)));
}

function countParameters(item: DiagnosticItem): number {
  return getDiagnosticItemModel(item.rule).countParameters(item);
}

interface FittedTest {
  test: DiagnosticTest;
  estimate: LatentEstimate;
}

export interface UniformRuleFit extends FittedTest {
  logEvidence: number;
}

function computeLogEvidence({ test, estimate }: FittedTest, options: LatentOptions): number {
  const { logLikelihood, values, counts, priorShape } = estimate;
  const logOccamFactors = test.items.map((item, j) => {
    const { prior, computeLogOccamFactor } = createLatentItem(item, { ...options, priorShape });
    return computeLogOccamFactor(
      values.items[j],
      counts.items[j].map((row, c) => sum(row) - sum(prior[c])),
    );
  });
  return logLikelihood + sum(logOccamFactors);
}

/**
 * Fits the test with compensatory rules and, if it has dichotomous items, with those as DINA and as DINO items. Returns
 * the fits in descending order of evidence.
 */
async function fitUniformRules(
  space: ProfileSpace,
  candidates: DiagnosticItem[][],
  answers: Answers,
  options: LatentOptions,
): Promise<UniformRuleFit[]> {
  const fits: UniformRuleFit[] = [];
  for (const rule of [undefined, 'conjunctive', 'disjunctive']) {
    const items = candidates.map(
      (list) => list.find((item) => item.rule.rule === rule && item.scores.length === 2) ?? list[0],
    );
    if (fits.length > 0 && items.every((item, j) => item === candidates[j][0])) continue;
    const test = { space, items };
    using em = new LatentEm(test, answers, options);
    const estimate = await em.runFromDefaultStarts(TOLERANCE);
    fits.push({ test, estimate, logEvidence: computeLogEvidence({ test, estimate }, options) });
  }
  return fits.sort((a, b) => b.logEvidence - a.logEvidence);
}

/**
 * Returns the index of each item's most probable candidate. The items of a test tend to share a rule, so the prior over
 * rules is their frequency among the other items, by mean-field iteration.
 */
function selectCandidates(candidates: DiagnosticItem[][], evidences: ItemEvidence[][]): number[] {
  const ruleCounts = new Map<string, number>();
  const posteriors = candidates.map((list): number[] => list.map(() => 0));
  const addToRuleCounts = (j: number, sign: number): void =>
    candidates[j].forEach(({ rule: { rule } }, n) =>
      ruleCounts.set(rule, (ruleCounts.get(rule) ?? 0) + sign * posteriors[j][n]),
    );
  for (let sweep = 0; sweep < 20; sweep++) {
    candidates.forEach((list, j) => {
      if (list.length === 1) return;
      addToRuleCounts(j, -1);
      const maxLogEvidence = Math.max(...evidences[j].map(({ logEvidence }) => logEvidence));
      const weights = list.map(
        ({ rule: { rule } }, n) =>
          Math.exp(evidences[j][n].logEvidence - maxLogEvidence) * (RULE_PRIOR_COUNT + (ruleCounts.get(rule) ?? 0)),
      );
      posteriors[j] = weights.map((weight) => weight / sum(weights));
      addToRuleCounts(j, 1);
    });
  }
  return posteriors.map((row) => row.indexOf(Math.max(...row)));
}

/** One round: returns each item's most probable rule, and starting values for the test with those rules. */
async function improveRules(
  { test, estimate: { values, priorShape } }: FittedTest,
  candidates: DiagnosticItem[][],
  answers: Answers,
  options: LatentOptions,
): Promise<{ test: DiagnosticTest; values: LatentValues }> {
  const evaluator = new ItemEvaluator(test, answers, values, { ...options, priorShape });
  const evidences: ItemEvidence[][] = [];
  for (const [j, list] of candidates.entries()) {
    await reportProgressAndYield(options, 'Choosing rules', j / candidates.length);
    const current = list.length > 1 ? evaluator.evaluate(j, test.items[j]) : { logEvidence: 0, rows: [] };
    const threshold = current.logEvidence - NEGLIGIBLE_LOG_EVIDENCE;
    evidences.push(list.map((item) => (item === test.items[j] ? current : evaluator.evaluate(j, item, threshold))));
  }
  const indices = selectCandidates(candidates, evidences);
  const improved = { space: test.space, items: candidates.map((list, j) => list[indices[j]]) };
  const start = createLatentValues(improved, undefined, values.carelessness);
  start.proportions.set(values.proportions);
  start.items.forEach((rows, j) => {
    const source = improved.items[j] === test.items[j] ? values.items[j] : evidences[j][indices[j]].rows;
    rows.forEach((row, c) => row.set(source[c]));
  });
  return { test: improved, values: start };
}

/**
 * Returns the test with the chosen rules, and approximate estimates for it. Returns undefined if no item has a choice.
 * Anchored items keep their rules. A prior is always used, because a marginal likelihood needs a proper one.
 */
export async function chooseRules(
  { space, items }: DiagnosticTest,
  answers: Answers,
  settings: LatentOptions,
): Promise<{ test: DiagnosticTest; values: LatentValues; uniformFits: UniformRuleFit[] } | undefined> {
  const options: LatentOptions = { ...settings, priors: settings.priors === 'none' ? 'weak' : settings.priors };
  const candidates = items.map((item, j) => (options.anchor?.items[j] ? [item] : listCandidates(space, item)));
  if (candidates.every(({ length }) => length === 1)) return undefined;
  const uniformFits = await fitUniformRules(space, candidates, answers, options);
  let fitted: FittedTest = uniformFits[0];
  for (let round = 1; ; round++) {
    const { test, values } = await improveRules(fitted, candidates, answers, options);
    const previousItems = fitted.test.items;
    if (round === MAX_ROUNDS || test.items.every((item, j) => item === previousItems[j]))
      return { test, values, uniformFits };
    using em = new LatentEm(test, answers, options);
    fitted = { test, estimate: await em.run(values, TOLERANCE) };
  }
}
