import { indexIdealPatterns, selectFormItems } from '../design/design';
import { collapseSteps, type DiagnosticTest } from '../models/diagnostic-test';
import type { Attribute, ClassifierSummary, DiagnosisModel, Message } from '@itemwise/schemas';

const MAX_TIED_PROPORTION = 0.1;
const MIN_PROFILE_ACCURACY = 0.7;
const MIN_ATTRIBUTE_ACCURACY = 0.8;
const MAX_CHECKED_FORMS = 200;

function collectExcludedItemWarnings({ items, rules, qMatrix, calibration }: DiagnosisModel): Message[] {
  const includedItems = new Set(rules.map(({ item }) => item));
  const qMatrixItems = new Set(qMatrix.rows.map(({ item }) => item));
  const excludedItems = items
    .filter(({ name, status }) => status === 'scored' && !includedItems.has(name))
    .map(({ name }) => name);
  const uncalibratedItems = (calibration?.items ?? [])
    .filter(({ name, parameters }) => includedItems.has(name) && parameters.length === 0)
    .map(({ name }) => name);
  const warnings = [
    {
      code: 'single-score-items-excluded',
      parameters: { items: excludedItems.filter((name) => qMatrixItems.has(name)) },
    },
    {
      code: 'items-without-q-row-excluded',
      parameters: { items: excludedItems.filter((name) => !qMatrixItems.has(name)) },
    },
    { code: 'uncalibrated-items-in-distance', parameters: { items: uncalibratedItems } },
  ] satisfies Message[];
  return warnings.filter(({ parameters }) => parameters.items.length > 0);
}

function collectIdentifiabilityWarnings(model: DiagnosisModel, test: DiagnosticTest): Message[] {
  const { space } = test;
  const patternCount = indexIdealPatterns(space, test.items).count;
  if (patternCount < space.count) {
    return [{ code: 'profiles-not-identifiable', parameters: { profileCount: space.count, patternCount } }];
  }
  const forms = (model.forms ?? [])
    .slice(0, MAX_CHECKED_FORMS)
    .filter((form) => indexIdealPatterns(space, selectFormItems(test, form)).count < space.count)
    .map(({ name }) => name);
  return forms.length > 0 ? [{ code: 'profiles-not-identifiable-on-forms', parameters: { forms } }] : [];
}

/** Warnings about a fitted model: excluded items, identifiability, convergence and sample size. */
export function collectModelWarnings(model: DiagnosisModel, test: DiagnosticTest): Message[] {
  const warnings = [
    ...collectExcludedItemWarnings(model),
    ...collectIdentifiabilityWarnings(model, collapseSteps(test)),
  ];
  if (!model.converged) warnings.push({ code: 'diagnosis-not-converged' });
  else if (model.calibration?.converged === false) warnings.push({ code: 'comparison-calibration-not-converged' });
  const { examinees, profileCount, rules } = model;
  // Anchored parameters are not estimated from these examinees.
  const estimatedRuleCount = rules.filter(({ item }) => !model.link?.items.includes(item)).length;
  if (model.latentClasses && examinees < (model.link?.keptShares ? 0 : profileCount) + 2 * estimatedRuleCount) {
    warnings.push({
      code: 'latent-classes-underidentified',
      parameters: { examineeCount: examinees, profileCount, itemCount: rules.length },
    });
  }
  return warnings;
}

/** Warnings about the primary classifier's results: frequent ties and low estimated accuracy. */
export function collectResultWarnings(
  { classifier, tied, accuracy }: ClassifierSummary,
  attributes: Attribute[],
): Message[] {
  const warnings: Message[] = [];
  if (tied > MAX_TIED_PROPORTION)
    warnings.push({ code: 'frequent-profile-ties', parameters: { classifier, proportion: tied } });
  if (!accuracy) return warnings;
  if (accuracy.profile < MIN_PROFILE_ACCURACY)
    warnings.push({ code: 'low-profile-accuracy', parameters: { accuracy: accuracy.profile } });
  const inaccurateIndices = [...attributes.keys()].filter((k) => accuracy.attributes[k] < MIN_ATTRIBUTE_ACCURACY);
  if (inaccurateIndices.length > 0) {
    warnings.push({
      code: 'low-attribute-accuracy',
      parameters: {
        attributes: inaccurateIndices.map((k) => attributes[k].name),
        accuracies: inaccurateIndices.map((k) => accuracy.attributes[k]),
      },
    });
  }
  return warnings;
}
