import { computeSamplingWeights, hasAnyAnswer, type Responses, selectExaminees } from '@itemwise/responses';
import { computeItemCurves, createCurveAbilities } from './fit/curves';
import {
  computeEmpiricalReliability,
  computeMarginalReliability,
  computeSpeedDiscount,
  computeTestInformation,
} from './reliability';
import { ExamineePosteriors, FittedTest } from './fitted-test';
import { computeLocalDependence } from './fit/q3';
import { computeModelFit } from './fit/model-fit/model-fit';
import { omitMissingFields } from './moments';
import { computeResidualFit } from './fit/residuals';
import { computeRestBins } from './rest-bins';
import { computeShapeFit } from './fit/shape';
import { computeSummedScoreFit } from './fit/summed-score-fit';
import {
  type Calibration,
  calibrationSchema,
  type Control,
  InputError,
  type ItemReview,
  type Message,
  parseInput,
  reportProgressAndYield,
  type ReviewSettings,
  type ReviewSettingsInput,
  reviewSettingsSchema,
  type TestReview,
} from '@itemwise/schemas';
import { checkReadingCompatibility, contributesToAbility } from '@itemwise/estimation';
import {
  getDefaultSampleSize,
  getModelledItems,
  restoreModelledItems,
  sampleExamineeIndices,
  selectCalibratedAnswers,
} from './sample';
import { findDependenceFlag, findMisfitFlag, sortFlags } from './flags';
import { createNoteFields } from './notes';
import { analyseItems } from './analyse-items';

export interface ReviewOptions extends ReviewSettingsInput, Control {}

const STAGE = 'Reviewing';

/** Defaults `group` and `weight` to the calibration's columns, if the responses contain them, and the DIF settings to its own. */
function inheritColumns(
  explicitSettings: ReviewSettings,
  { carried }: Responses,
  calibration: Calibration,
): { settings: ReviewSettings; notes: Message[] } {
  const settings = { ...explicitSettings };
  const notes: Message[] = [];
  const columns = [...carried.keys()].map((name) => name.toLowerCase());
  for (const role of ['group', 'weight'] as const) {
    const column = calibration.settings[role];
    if (explicitSettings[role] !== undefined || column === undefined) continue;
    if (columns.includes(column.toLowerCase())) settings[role] = column;
    else notes.push({ code: 'review-column-missing', parameters: { role, column } });
  }
  settings.purify ??= calibration.settings.purify;
  if (settings.group === calibration.settings.group) settings.referenceGroup ??= calibration.settings.referenceGroup;
  return { settings, notes };
}

/** The item analysis, with item fit, local dependence, reliability, information, and curves over observed proportions. */
export async function reviewTest(
  responses: Responses,
  savedCalibration: Calibration,
  options: ReviewOptions = {},
): Promise<TestReview> {
  const calibration = parseInput(calibrationSchema, savedCalibration, 'calibration');
  const { settings, notes } = inheritColumns(
    parseInput(reviewSettingsSchema, options, 'settings'),
    responses,
    calibration,
  );
  checkReadingCompatibility(
    responses,
    calibration,
    calibration.items.filter(contributesToAbility).map(({ name }) => name),
  );
  const modelledItems = getModelledItems(calibration);
  if (modelledItems.length === 0) throw new InputError({ code: 'review-no-parameters' });
  await reportProgressAndYield(options, STAGE, 0);
  const { alpha, ...analysis } = analyseItems(responses, calibration, settings);
  if (analysis.examinees === 0) throw new InputError({ code: 'review-no-answers' });

  await reportProgressAndYield(options, STAGE, 0.25);
  const respondentIndices = new Uint32Array(responses.ids.length)
    .map((_, i) => i)
    .filter((i) => hasAnyAnswer(responses, i));
  const sample = sampleExamineeIndices(
    respondentIndices,
    settings.sample ?? getDefaultSampleSize(responses),
    settings.seed,
  );
  const answers = selectCalibratedAnswers(
    responses,
    sample,
    modelledItems,
    calibration.settings,
    computeSamplingWeights(responses, settings.weight),
  );
  const fitted = restoreModelledItems(modelledItems, calibration);
  const test = new FittedTest(fitted, calibration.population, answers.forms);
  const posteriors = new ExamineePosteriors(test, answers);
  const abilities = posteriors.estimateAbilities();
  await reportProgressAndYield(options, STAGE, 0.4);
  const population = posteriors.estimatePopulation();
  const bins = computeRestBins(posteriors, population);
  await reportProgressAndYield(options, STAGE, 0.55);
  const sampleResponses = sample.length < responses.ids.length ? selectExaminees(responses, sample) : responses;
  const modelFit = computeModelFit(sampleResponses, posteriors, population, {
    ...calibration.settings,
    seed: settings.seed,
  });
  await reportProgressAndYield(options, STAGE, 0.65);
  const { items: meanSquares, residuals } = computeResidualFit(test.items, answers, abilities.theta);
  const summedFits = computeSummedScoreFit(test, answers);
  await reportProgressAndYield(options, STAGE, 0.75);
  const names = modelledItems.map(({ name }) => name);
  const dependence = computeLocalDependence(names, answers, residuals);
  const flaggedPairs = dependence.highest.filter(({ flagged }) => flagged);

  const theta = createCurveAbilities(calibration.population);
  const indexByName = new Map(names.map((name, k) => [name, k]));
  const items: ItemReview[] = [];
  for (const statistics of analysis.items) {
    if (items.length % 50 === 0)
      await reportProgressAndYield(options, STAGE, 0.85 + (0.15 * items.length) / analysis.items.length);
    const { item, flags } = statistics;
    const k = indexByName.get(item);
    if (k === undefined) {
      items.push(statistics);
      continue;
    }
    const fit = {
      ...computeShapeFit(test, k, bins[k]),
      ...omitMissingFields({ sX2: summedFits[k], infit: meanSquares.infit[k], outfit: meanSquares.outfit[k] }),
    };
    const pairs = flaggedPairs.filter(({ first, second }) => first === item || second === item);
    items.push({
      ...statistics,
      flags: sortFlags([...flags, findMisfitFlag(fit, meanSquares.answers[k]), findDependenceFlag(item, pairs)]),
      fit,
      curves: computeItemCurves(fitted[k], theta, bins[k], calibration.population),
    });
  }
  const speedDiscount = analysis.flags?.some(({ code }) => code === 'speeded-blanks')
    ? await computeSpeedDiscount(sampleResponses, calibration, abilities, answers.weights)
    : 1;
  await reportProgressAndYield(options, STAGE, 1);
  const columnNotes = createNoteFields(notes);
  return {
    ...analysis,
    sampled: Math.min(sample.length, analysis.examinees),
    theta,
    reliability: omitMissingFields({
      marginal: speedDiscount * computeMarginalReliability(test.items, answers, abilities),
      empirical: speedDiscount * computeEmpiricalReliability(abilities, answers.weights),
      alpha,
    }),
    information: computeTestInformation(fitted, answers, theta, calibration.forms),
    localDependence: dependence,
    ...(modelFit && { modelFit }),
    items,
    notes: [...columnNotes.notes, ...analysis.notes],
    codedNotes: [...columnNotes.codedNotes, ...(analysis.codedNotes ?? [])],
  };
}
