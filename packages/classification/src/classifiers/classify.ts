import { createAhmCostFunction, createRuleSpaceCostFunction } from './ideal-patterns';
import { applyChanceCredit, recodeToScoreIndices } from '../models/answers';
import { createBlueprint } from '../models/blueprint';
import { collapseSteps, createDiagnosticTest, type DiagnosticTest } from '../models/diagnostic-test';
import { type Assignment, assignProfiles } from './assign';
import { computeNextLevels } from './assessed-levels';
import { createGddCostFunction } from './gdd';
import { type CostFunction, createHammingCostFunction } from './cost-function';
import { deserializeLatentValues } from '../latent/latent-values';
import { createLikelihoodCostFunction } from '../latent/likelihood';
import { collapseOptionRows } from '../q-matrix/rows';
import { findMisconceptions } from './misconceptions';
import { createScoreCurve } from './score-curve';
import { checkDefinition, recodeResponses, type Responses } from '@itemwise/responses';
import { restoreFittedItem } from '@itemwise/model';
import { type Random, sum } from '@itemwise/numerics';
import {
  type Calibration,
  type Classifier,
  type Control,
  type DiagnosisModel,
  hasOptionOrStepRows,
  InputError,
  type ItemRule,
  type Profiles,
} from '@itemwise/schemas';
import {
  type Answers,
  checkReadingCompatibility,
  contributesToAbility,
  estimateAbilities,
  listDomainItems,
  scoreDomains,
} from '@itemwise/estimation';
import { getDiagnosticItemModel } from '../models/registry';

export function needsCalibration(classifier: Classifier): boolean {
  return classifier !== 'likelihood' && classifier !== 'hamming';
}

export function listClassifiers({ settings, comparison }: DiagnosisModel): Classifier[] {
  return comparison ? [settings.classifier, comparison] : [settings.classifier];
}

/**
 * Returns the test for distance classifiers, which need an ideal score for each whole item. Rules that were chosen from
 * the answers, or that have no ideal scores, are replaced by those that the items' scores imply.
 */
function createDistanceTest(model: DiagnosisModel, test: DiagnosticTest): DiagnosticTest {
  const { rule: setting, classifier } = model.settings;
  const wereRulesChosen = setting === 'auto' && classifier === 'likelihood';
  if (!wereRulesChosen && model.rules.every((rule) => getDiagnosticItemModel(rule).hasIdealScores))
    return collapseSteps(test);
  const qMatrix = collapseOptionRows(model.qMatrix, model.items);
  const blueprint = createBlueprint(model.items, { ...model, qMatrix }, { rule: 'auto' });
  const rules = blueprint.rules.map((impliedRule, j): ItemRule => {
    const { rule, row } = test.items[j];
    const { hasIdealScores, isNominal } = getDiagnosticItemModel(rule);
    if (wereRulesChosen || isNominal) return impliedRule;
    if (hasIdealScores) return rule;
    return { ...rule, rule: rule.top - rule.bottom === sum(row) ? 'additive' : 'conjunctive' };
  });
  return collapseSteps(createDiagnosticTest({ ...blueprint, rules }, test.space));
}

/**
 * Runs `classifiers` on a fitted model. Ties are broken at random if `options.random` is set, and reported otherwise.
 */
export async function runClassifiers(
  responses: Responses,
  model: DiagnosisModel,
  classifiers: readonly Classifier[],
  options: Control & { random?: Random; test?: DiagnosticTest } = {},
): Promise<Assignment> {
  const { test = createDiagnosticTest(model) } = options;
  const { calibration, latentClasses } = model;
  const { omitCredit, verdicts } = model.settings;
  const recodeAnswers = (target: DiagnosticTest): Answers => {
    const observedAnswers = recodeToScoreIndices(target, responses);
    return omitCredit === 'chance' ? applyChanceCredit(target, observedAnswers) : observedAnswers;
  };
  const testAnswers = recodeAnswers(test);
  const values = latentClasses && deserializeLatentValues(test, latentClasses);
  const likelihood = values && {
    computeCosts: createLikelihoodCostFunction(test, testAnswers, values, omitCredit),
    proportions: values.proportions,
    temperature: model.temperature,
  };
  const createCostFunction = async (classifier: Classifier): Promise<CostFunction> => {
    if (classifier === 'likelihood' && likelihood) return likelihood.computeCosts;
    const distanceTest = createDistanceTest(model, test);
    const answers = hasOptionOrStepRows(model.qMatrix) ? recodeAnswers(distanceTest) : testAnswers;
    if (classifier === 'hamming') return createHammingCostFunction(distanceTest, answers);
    if (classifier === 'likelihood' || !calibration) {
      throw new InputError({ code: 'classifier-not-fitted', parameters: { classifier } });
    }
    const usesDomains = classifier === 'gdd-domains' && calibration.domainModel !== undefined;
    const domainItems = new Map(
      usesDomains ? listDomainItems(calibration).map((entry) => [entry.item.name, entry]) : [],
    );
    const fitted = new Map(
      calibration.items.map((item) => [
        item.name,
        restoreFittedItem(domainItems.get(item.name)?.item ?? item, calibration.settings),
      ]),
    );
    const curves = distanceTest.items.map((item) => {
      const itemModel = fitted.get(item.rule.item);
      return itemModel && createScoreCurve(item, itemModel);
    });
    if (classifier === 'ahm' || classifier === 'rule-space')
      return (classifier === 'ahm' ? createAhmCostFunction : createRuleSpaceCostFunction)(
        distanceTest,
        answers,
        curves,
      );
    const informativeResponses = recodeResponses(responses, calibration.items.filter(contributesToAbility));
    const { theta } = await estimateAbilities(
      informativeResponses,
      calibration,
      { estimator: 'eap', omitCredit },
      options,
    );
    if (!usesDomains) return createGddCostFunction(distanceTest, answers, curves, [theta]);
    // An item without a domain keeps the overall θ, which follows the domains'.
    const domains = await scoreDomains(responses, calibration, { ...options, omitCredit });
    const dimensions = Uint8Array.from(
      distanceTest.items,
      ({ rule }) => domainItems.get(rule.item)?.domainIndex ?? domains.length,
    );
    return createGddCostFunction(
      distanceTest,
      answers,
      curves,
      [...domains.map((domain) => domain.theta), theta],
      dimensions,
    );
  };
  const costFunctions = [];
  for (const classifier of classifiers)
    costFunctions.push({ classifier, computeCosts: await createCostFunction(classifier) });
  return assignProfiles(test, testAnswers, costFunctions, { ...options, likelihood, verdicts });
}

/**
 * Classifies examinees with a fitted or saved model, each independently. `calibration` overrides `model.calibration`.
 */
export async function classify(
  responses: Responses,
  model: DiagnosisModel,
  { calibration = model.calibration, ...control }: Control & { calibration?: Calibration } = {},
): Promise<Profiles> {
  checkDefinition(model);
  checkReadingCompatibility(responses, model, [...new Set(model.rules.map(({ item }) => item))]);
  const test = createDiagnosticTest(model);
  // A calibration that was selected by BIC, or whose domain model the classifier needs, is never overridden.
  const effectiveModel =
    model.modelChoice || model.settings.classifier === 'gdd-domains' ? model : { ...model, calibration };
  const { classifications, levelProbabilities } = await runClassifiers(
    responses,
    effectiveModel,
    listClassifiers(model),
    {
      ...control,
      test,
    },
  );
  const [primary, comparison] = classifications;
  const misconceptions = findMisconceptions(test, model.qMatrix, responses, primary);
  return {
    ...primary,
    attributes: test.space.attributes,
    ids: responses.ids,
    status: responses.ids.map((_, i) => (primary.tied[i] > 0 ? 'classified' : 'no-answers')),
    next: computeNextLevels(test.space, primary, model.settings.verdicts),
    ...(levelProbabilities && { levelProbabilities }),
    ...(comparison && { comparison }),
    ...(misconceptions.length > 0 && { misconceptions }),
    carried: responses.carried,
  };
}
