import type { Answers } from '@itemwise/estimation';
import { dot, sortIndicesByKey } from '@itemwise/numerics';
import { countRespondents, getCategoryLabels, hasAnyAnswer } from '@itemwise/responses';
import { type Control, type DiagnosisFit, type LatentClasses, reportProgressAndYield } from '@itemwise/schemas';
import { computeYieldInterval } from '../classifiers/assign';
import { createProfileFinder } from '../classifiers/cost-function';
import { createComponents } from '../latent/carelessness';
import type { LatentFit } from '../latent/latent-fit';
import type { LatentSettings } from '../latent/latent-item';
import { serializeLatentValues } from '../latent/latent-values';
import { createStateCostFunction, POSTERIOR_MARGIN } from '../latent/likelihood';
import { sampleAnswers } from '../models/answers';
import type { DiagnosticItem } from '../models/diagnostic-test';
import { getDiagnosticItemModel } from '../models/registry';
import { ItemPairAccumulator } from './item-pairs';
import { SparsePosterior } from './sparse-posterior';
import { InformationAccumulator } from './standard-errors';

/** With more than twice this many examinees, residuals and standard errors come from a sample of this size. */
const SAMPLE_SIZE = 5000;

/** The expected score of the highest class minus that of the lowest, as a proportion of the score range. */
function computeDiscrimination({ scores }: DiagnosticItem, rows: Float64Array[]): number {
  return (dot(rows[rows.length - 1], scores) - dot(rows[0], scores)) / (Math.max(...scores) - Math.min(...scores));
}

/** Returns the fitted parameters with their labels and standard errors, and the model's fit statistics. */
export async function evaluateFit(
  allAnswers: Answers,
  { test, values, logLikelihood, freeParameters, priorShape }: LatentFit,
  options: LatentSettings & Control,
): Promise<{ latentClasses: LatentClasses; fit: DiagnosisFit }> {
  const answers = sampleAnswers(allAnswers, SAMPLE_SIZE);
  const components = createComponents(test, values);
  const findStates = createProfileFinder(createStateCostFunction(test, answers, components));
  const posterior = new SparsePosterior(components.length * test.space.count);
  const pairs = new ItemPairAccumulator(test, answers, components);
  const information = new InformationAccumulator(test, answers);
  const { order } = sortIndicesByKey(answers.examineeForms, answers.forms.length);
  const yieldInterval = computeYieldInterval(20 * posterior.states.length + 10_000);
  for (let n = 0; n < order.length; n++) {
    if (n % yieldInterval === 0) await reportProgressAndYield(options, 'Checking the fit', n / order.length);
    const weight = answers.weights?.[order[n]] ?? 1;
    if (weight === 0 || !hasAnyAnswer(answers, order[n])) continue;
    posterior.setFromCosts(findStates(order[n], POSTERIOR_MARGIN));
    pairs.add(order[n], weight, posterior);
    information.add(order[n], weight, posterior);
  }

  const examineeCount = countRespondents(allAnswers);
  const expansionFactor = examineeCount / countRespondents(answers);
  const latentClasses = serializeLatentValues(test, values);
  const items = test.items.map((item, j) => {
    const model = getDiagnosticItemModel(item.rule);
    return {
      ...latentClasses.items[j],
      ...(model.isNominal && { responses: getCategoryLabels(item.item) }),
      labels: item.partition.keys.map((key) => model.describeClass(item, key, test.space.attributes)),
      standardErrors: information.computeStandardErrors(j, values, { ...options, priorShape }, expansionFactor),
      discrimination: computeDiscrimination(item, values.items[j]),
    };
  });
  return {
    latentClasses: { ...latentClasses, items },
    fit: {
      aic: 2 * (freeParameters - logLikelihood),
      bic: freeParameters * Math.log(examineeCount) - 2 * logLikelihood,
      ...pairs.finish(),
    },
  };
}
