// The limited-information test of the whole model: M2 (Maydeu-Olivares & Joe 2005) and C2 (Cai & Monroe 2014).
import { selectAnswers } from '@itemwise/estimation';
import { chiSquareSurvival, createRandom, dot, sum } from '@itemwise/numerics';
import type { Responses } from '@itemwise/responses';
import { type CalibrationSettings, MODEL_FIT_LIMITS, type ModelFit, type Population } from '@itemwise/schemas';
import { ExamineePosteriors } from '../../fitted-test';
import { eliminateColumns, type SymmetricMatrix } from './elimination';
import { computeItemMoments, countMomentParameters, type ItemMoments, MOMENT_GRID } from './item-moments';
import { computeNormalEquations, type ObservedMoments } from './normal-equations';
import { completeAnswers, computeObservedMoments, listStrata, selectStratumItems } from './strata';

/** Further strata are left out once the cubes of their equations' sizes sum to this, which takes under a second. */
const MAX_WORK = 1.2e9;
/** An item's typical number of unknowns in the normal equations, besides its parameters. */
const TERMS_PER_ITEM = 7;
const MAX_PARAMETER_COUNT = 1000;
/** The stream that draws missing answers. Stream 0 draws the categories of omissions. */
const IMPUTATION_STREAM = 1;

/** The difference between the observed and the model's correlation, for each pair of items whose scores vary. */
function listCorrelationResiduals(items: readonly ItemMoments[], { proportions, products }: ObservedMoments): number[] {
  const summaries = items.map(({ scores, scoreMeans, marginalProbabilities }, j) => {
    const squares = scores.map((score) => score ** 2);
    const mean = dot(scores, proportions[j]);
    return {
      mean,
      variance: dot(squares, proportions[j]) - mean ** 2,
      modelVariance: dot(squares, marginalProbabilities),
      weightedMeans: scoreMeans.map((value, q) => value * MOMENT_GRID.weights[q]),
    };
  });
  return summaries.flatMap((first, j) =>
    summaries.slice(0, j).flatMap((second, k) => {
      if (Math.min(first.variance, second.variance) < 1e-12) return [];
      const covariance = products[j * items.length + k] - first.mean * second.mean;
      const modelCovariance = dot(first.weightedMeans, items[k].scoreMeans);
      return (
        covariance / Math.sqrt(first.variance * second.variance) -
        modelCovariance / Math.sqrt(first.modelVariance * second.modelVariance)
      );
    }),
  );
}

interface StratumFit {
  equations: SymmetricMatrix;
  /** The parameter of each column but the last. Strata have a parameter in common if its key is the same. */
  parameterKeys: string[];
}

/** Sums the strata's equations, and returns the residual sum of squares with the number of identified parameters. */
function solveStrata(strata: readonly StratumFit[]): { chiSquare: number; rank: number } {
  const keys = new Set(strata.flatMap(({ parameterKeys }) => parameterKeys));
  const columnByKey = new Map([...keys].map((key, column) => [key, column]));
  const size = keys.size + 1;
  const entries = new Float64Array(size * size);
  for (const { equations, parameterKeys } of strata) {
    const columns = [...parameterKeys.map((key) => columnByKey.get(key) ?? 0), keys.size];
    columns.forEach((row, i) =>
      columns.forEach((column, k) => {
        if (column <= row)
          entries[row * size + column] += equations.entries[Math.max(i, k) * equations.size + Math.min(i, k)];
      }),
    );
  }
  const rank = eliminateColumns({ size, entries }, keys.size);
  return { chiSquare: Math.max(0, entries[size * size - 1]), rank };
}

/**
 * `responses` are the examinees of `posteriors`, and `population` is their estimated distribution. Returns undefined if
 * no stratum is large enough, or no degree of freedom remains.
 */
export function computeModelFit(
  responses: Responses,
  posteriors: ExamineePosteriors,
  population: Population,
  settings: CalibrationSettings,
): ModelFit | undefined {
  const { test, answers } = posteriors;
  const random = createRandom(settings.seed, IMPUTATION_STREAM);
  const strata: StratumFit[] = [];
  const usedItems = new Set<number>();
  const correlationResiduals: number[][] = [];
  const totals = { work: 0, examinees: 0, sampleSize: 0, moments: 0, cells: 0, imputed: 0 };
  const countParameters = (indices: Iterable<number>): number =>
    sum(Array.from(indices, (j) => countMomentParameters(test.items[j])));
  for (const examinees of listStrata(responses, settings)) {
    const isWholeSample = examinees.length === responses.ids.length;
    const stratumAnswers = isWholeSample ? answers : selectAnswers(answers, examinees);
    const indices = selectStratumItems(test, stratumAnswers);
    if (indices.length < MODEL_FIT_LIMITS.minItems || stratumAnswers.weights?.every((weight) => weight === 0)) continue;
    totals.work += (TERMS_PER_ITEM * indices.length + countParameters(indices)) ** 3;
    const isOverLimit =
      totals.work > MAX_WORK || countParameters(usedItems.union(new Set(indices))) > MAX_PARAMETER_COUNT;
    if (isOverLimit && strata.length > 0) break;

    const stratumPosteriors = isWholeSample ? posteriors : new ExamineePosteriors(test, stratumAnswers);
    const stratumPopulation = isWholeSample ? population : stratumPosteriors.estimatePopulation();
    const items = indices.map((j) => computeItemMoments(test.items[j], stratumPopulation));
    const { categories, imputedCount } = completeAnswers(stratumPosteriors, stratumPopulation, indices, random);
    const observed = computeObservedMoments(items, categories, stratumAnswers.weights);
    const itemKeys = indices.flatMap((j, k) =>
      items[k].derivatives.map((_, p) =>
        test.items[j].model.parameters[p].shared ? 'shared slope' : `item ${j} ${p}`,
      ),
    );
    strata.push({
      equations: computeNormalEquations(items, observed),
      parameterKeys: [...itemKeys, `mean ${strata.length}`, `sd ${strata.length}`],
    });
    correlationResiduals.push(listCorrelationResiduals(items, observed));
    for (const j of indices) usedItems.add(j);
    totals.examinees += examinees.length;
    totals.sampleSize += observed.sampleSize;
    totals.moments += sum(items.map(({ features }) => features.length)) + (items.length * (items.length - 1)) / 2;
    totals.cells += categories.length;
    totals.imputed += imputedCount;
  }
  if (strata.length === 0) return undefined;
  const { chiSquare, rank } = solveStrata(strata);
  const df = totals.moments - rank;
  const residuals = correlationResiduals.flat();
  if (df < 1 || residuals.length === 0 || !Number.isFinite(chiSquare)) return undefined;
  return {
    statistic: usedItems.values().every((j) => test.items[j].model.categories === 2) ? 'M2' : 'C2',
    chiSquare,
    df,
    p: chiSquareSurvival(chiSquare, df),
    rmsea: Math.sqrt(Math.max(0, chiSquare - df) / (df * (totals.sampleSize - 1))),
    srmsr: Math.sqrt(dot(residuals, residuals) / residuals.length),
    examinees: totals.examinees,
    items: usedItems.size,
    strata: strata.length,
    imputed: totals.imputed / totals.cells,
  };
}
