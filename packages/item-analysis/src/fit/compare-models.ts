import { computeSamplingWeights, hasAnyAnswer, type Responses, selectExaminees } from '@itemwise/responses';
import { createRandom, dot, sum } from '@itemwise/numerics';
import { ExamineePosteriors, FittedTest, STANDARD_NORMAL_POPULATION } from '../fitted-test';
import { omitMissingFields } from '../moments';
import {
  type Calibration,
  type ComparedModel,
  type ComparisonSettingsInput,
  comparisonSettingsSchema,
  type Control,
  InputError,
  type Item,
  type ModelComparison,
  type ModelSettings,
  modelSettingsSchema,
  parseInput,
  renderMessage,
  isDichotomousModel,
  SCORED_MODELS,
} from '@itemwise/schemas';
import { contributesToAbility, findPosteriorMode, getCalibrationPriors } from '@itemwise/estimation';
import { collapseKeyedItem } from '@itemwise/model';
import { restoreModelledItems, selectCalibratedAnswers } from '../sample';

export interface CompareOptions extends ComparisonSettingsInput, Control {}

/** Whether the `model` setting applies to the item. */
const usesDefaultModel = (item: Item): boolean => item.format === 'scored' && !item.model;
const supportsOptionPairs = (item: Item): boolean => item.format !== 'scored' && item.format !== 'single';

/** The distinct model settings that apply to the items, with the priors and slopes of `base`. */
export function candidateModels({ items: allItems }: Responses, base: Partial<ModelSettings> = {}): ModelSettings[] {
  const items = allItems.filter(({ status }) => status === 'scored');
  const categoryCounts = items.flatMap((item) =>
    item.format === 'scored' && usesDefaultModel(item) ? item.scores.length : [],
  );
  const isApplicable = {
    graded: true,
    gpcm: categoryCounts.some((categoryCount) => categoryCount > 2),
    pcm: categoryCounts.length > 0,
    '3pl': categoryCounts.includes(2),
  };
  return SCORED_MODELS.filter((model) => isApplicable[model]).flatMap((model) =>
    (items.some(supportsOptionPairs) ? [true, false] : [true]).map((optionPairs) =>
      modelSettingsSchema.parse({ ...base, model, optionPairs }),
    ),
  );
}

/** Whether `candidates` score marked items right or wrong. Likelihoods are comparable only if all or none of them do. */
function usesKeyedItems(candidates: readonly ModelSettings[], items: readonly Item[]): boolean {
  if (!items.some(({ format, model }) => format !== 'scored' && model === undefined)) return false;
  if (candidates.every(({ model }) => isDichotomousModel(model))) return true;
  if (!candidates.some(({ model }) => model === 'rasch' || model === '2pl')) return false;
  throw new InputError({ code: 'models-not-comparable' });
}

function formatModelName(settings: ModelSettings, declaredItems: readonly Item[], isKeyed: boolean): string {
  const { model, optionPairs, slopes, priors } = settings;
  const items = declaredItems.map((item): Item =>
    isKeyed && !item.model
      ? { name: item.name, status: item.status, format: 'scored', scores: [] }
      : collapseKeyedItem(item),
  );
  const models = [items.some(usesDefaultModel) && model, items.some(({ format }) => format !== 'scored') && 'option'];
  return [
    models.filter(Boolean).join(' and ') || 'as declared',
    !optionPairs && items.some(supportsOptionPairs) && 'no pair terms',
    slopes === 'free' && 'free slopes',
    priors === 'none' && 'no priors',
  ]
    .filter(Boolean)
    .join(', ');
}

/** Writes the marginal log-likelihood of each of `examinees` under `calibration` into `output`. */
function computeHeldOutLogLikelihoods(
  responses: Responses,
  examinees: Uint32Array,
  calibration: Calibration,
  output: Float64Array,
): void {
  const items = calibration.items.filter(contributesToAbility);
  const priors = getCalibrationPriors(responses, calibration);
  (priors?.populations ?? [STANDARD_NORMAL_POPULATION]).forEach((population, g) => {
    const members = examinees.filter((i) => (priors?.examineePriors[i] ?? 0) === g);
    if (members.length === 0) return;
    const answers = selectCalibratedAnswers(responses, members, items, calibration.settings);
    const test = new FittedTest(restoreModelledItems(items, calibration), calibration.population, answers.forms);
    new ExamineePosteriors(test, answers).forEach(
      population,
      (n, _, logLikelihood) => (output[members[n]] = logLikelihood),
    );
  });
}

/** The standard error of the weighted sum of differences between two models' log-likelihoods, paired by examinee. */
function computePairedStandardError(best: Float64Array, other: Float64Array, weights: Float64Array): number {
  const differences = best.map((value, i) => value - other[i]);
  const mean = dot(differences, weights) / sum(weights);
  return Math.sqrt(sum(differences.map((gap, i) => (weights[i] * (gap - mean)) ** 2)));
}

/** Fits each candidate by EM, and compares them by AIC, BIC and cross-validated log-likelihood. */
export async function compareModels(inputResponses: Responses, options: CompareOptions = {}): Promise<ModelComparison> {
  const { candidates, folds, seed, ...sharedSettings } = parseInput(comparisonSettingsSchema, options, 'settings');
  const respondentIndices = [...inputResponses.ids.keys()].filter((i) => hasAnyAnswer(inputResponses, i));
  // Pretest items do not contribute to a calibration's likelihood, so they are not fitted.
  const items = inputResponses.items.map((item): Item =>
    item.status === 'pretest' ? { ...item, status: 'dropped' } : item,
  );
  const responses = selectExaminees({ ...inputResponses, items }, respondentIndices);
  const candidateSettings = candidates ?? candidateModels(responses);
  const isKeyed = usesKeyedItems(candidateSettings, items);
  const candidatesByName = new Map(
    candidateSettings.map((settings) => [formatModelName(settings, items, isKeyed), settings]),
  );
  const examineeIndices = Uint32Array.from(respondentIndices.keys());
  const weights =
    computeSamplingWeights(responses, sharedSettings.weight) ?? new Float64Array(examineeIndices.length).fill(1);
  const order = createRandom(seed).permutation(examineeIndices.length);

  let completedFitCount = 0;
  const fitCandidate = (data: Responses, settings: ModelSettings): Promise<Calibration> => {
    options.onProgress?.({
      stage: 'Comparing models',
      fraction: completedFitCount++ / (candidatesByName.size * (folds + 1)),
    });
    return findPosteriorMode(data, {
      ...sharedSettings,
      ...settings,
      markedModel: isKeyed ? undefined : 'option',
      standardErrors: false,
      signal: options.signal,
      threads: options.threads,
    });
  };
  const fits: { model: ComparedModel; examinees: number; predictions: Float64Array }[] = [];
  for (const [name, settings] of candidatesByName) {
    const { converged, logLikelihood, freeParameters, examinees } = await fitCandidate(responses, settings);
    const aic = 2 * freeParameters - 2 * logLikelihood;
    const bic = Math.log(examinees) * freeParameters - 2 * logLikelihood;
    const model = { name, settings, converged, logLikelihood, freeParameters, aic, bic };
    fits.push({ model, examinees, predictions: new Float64Array(examineeIndices.length) });
  }
  for (let fold = 0; fold < folds; fold++) {
    const training = selectExaminees(
      responses,
      examineeIndices.filter((i) => order[i] % folds !== fold),
    );
    const heldOut = examineeIndices.filter((i) => order[i] % folds === fold);
    for (const { model, predictions } of fits) {
      const calibration = await fitCandidate(training, model.settings).catch((error: unknown) => {
        if (!(error instanceof InputError)) throw error;
        throw new InputError({ code: 'fold-not-calibrated', parameters: { causes: error.faults.map(renderMessage) } });
      });
      model.converged &&= calibration.converged;
      computeHeldOutLogLikelihoods(responses, heldOut, calibration, predictions);
    }
  }

  const criteria = {
    aic: ({ model }: (typeof fits)[number]) => model.aic,
    bic: ({ model }: (typeof fits)[number]) => model.bic,
    heldOut: ({ predictions }: (typeof fits)[number]) => -dot(predictions, weights),
  };
  const rankBy = (criterion: keyof typeof criteria): typeof fits =>
    fits.toSorted(
      (left, right) =>
        Number(right.model.converged) - Number(left.model.converged) ||
        criteria[criterion](left) - criteria[criterion](right),
    );
  const findBestBy = (criterion: keyof typeof criteria): string | undefined =>
    rankBy(criterion).find(({ model }) => model.converged)?.model.name;
  const ranked = rankBy(folds > 0 ? 'heldOut' : 'bic');
  const best = ranked[0].predictions;
  return {
    examinees: ranked[0].examinees,
    folds,
    models: ranked.map(({ model, predictions }) => {
      if (folds === 0) return model;
      const logLikelihood = dot(predictions, weights);
      const gap = dot(best, weights) - logLikelihood;
      return {
        ...model,
        heldOut: { logLikelihood, gap, gapSe: computePairedStandardError(best, predictions, weights) },
      };
    }),
    best: omitMissingFields({
      aic: findBestBy('aic'),
      bic: findBestBy('bic'),
      heldOut: folds > 0 ? findBestBy('heldOut') : undefined,
    }),
  };
}
