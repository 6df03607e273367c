import type { Answers } from '@itemwise/estimation';
import { INVALID } from '@itemwise/responses';
import type { FittedItem } from '@itemwise/model';
import { sortIndicesByKey } from '@itemwise/numerics';
import { getFitScores } from '../indicators';

/** Item moments are tabulated at multiples of this step in θ, and linearly interpolated. */
const THETA_STEP = 0.005;
/** The lower bound on a response's variance, as in mirt, so that one outlier cannot dominate a mean square. */
const MIN_VARIANCE = Math.sqrt(1e-5);
/** An item's row: the mean and variance of its score and of its log probability, then each category's log probability. */
const MEAN = 0;
const VARIANCE = 1;
const LOG_MEAN = 2;
const LOG_VARIANCE = 3;
const LOGS = 4;

export interface MeanSquares {
  /** The number of responses behind each statistic. */
  answers: Float64Array;
  infit: Float64Array;
  outfit: Float64Array;
}

export interface ResidualFit {
  examinees: MeanSquares & { zh: Float64Array };
  items: MeanSquares;
  /** For each cell from `offsets[0]`: observed minus expected score, or 0 for an omission. */
  residuals: Float32Array;
}

/** Writes every item's row at ability `theta` into `table`. */
function tabulateMoments(
  items: readonly FittedItem[],
  scores: readonly number[][],
  starts: Uint32Array,
  theta: number,
  table: Float64Array,
): void {
  items.forEach(({ model, values }, j) => {
    const row = starts[j];
    const logs = table.subarray(row + LOGS, starts[j + 1]);
    model.computeProbabilities(values, theta, logs);
    let mean = 0;
    let squares = 0;
    let logMean = 0;
    let logSquares = 0;
    for (let c = 0; c < logs.length; c++) {
      const probability = logs[c];
      const log = Math.log(Math.max(Number.MIN_VALUE, probability));
      logs[c] = log;
      mean += probability * scores[j][c];
      squares += probability * scores[j][c] ** 2;
      logMean += probability * log;
      logSquares += probability * log * log;
    }
    table[row + MEAN] = mean;
    table[row + VARIANCE] = squares - mean * mean;
    table[row + LOG_MEAN] = logMean;
    table[row + LOG_VARIANCE] = logSquares - logMean * logMean;
  });
}

/** Residuals at each examinee's `theta`, with infit, outfit and Zh. Examinees whose `theta` is NaN are skipped. */
export function computeResidualFit(items: readonly FittedItem[], answers: Answers, theta: Float64Array): ResidualFit {
  const { forms, examineeForms, offsets, cells } = answers;
  const scores = items.map(({ model }) => getFitScores(model.item));
  const starts = new Uint32Array(items.length + 1);
  for (const [j, { length }] of scores.entries()) starts[j + 1] = starts[j] + LOGS + length;
  const flatScores = new Float64Array(starts[items.length]);
  scores.forEach((itemScores, j) => flatScores.set(itemScores, starts[j] + LOGS));
  let lowerTable = new Float64Array(flatScores.length);
  let upperTable = new Float64Array(flatScores.length);

  const zh = new Float64Array(theta.length).fill(NaN);
  const infit = new Float64Array(theta.length).fill(NaN);
  const outfit = new Float64Array(theta.length).fill(NaN);
  const answered = new Float64Array(theta.length);
  const itemAnswers = new Float64Array(items.length);
  const itemSquares = new Float64Array(items.length);
  const itemVariances = new Float64Array(items.length);
  const itemRatios = new Float64Array(items.length);
  const residuals = new Float32Array(offsets[theta.length] - offsets[0]);

  function accumulateExaminee(i: number, fraction: number, low: Float64Array, high: Float64Array): void {
    const form = forms[examineeForms[i]];
    const offset = offsets[i];
    const residualOffset = offset - offsets[0];
    const remainder = 1 - fraction;
    let count = 0;
    let squares = 0;
    let variances = 0;
    let ratios = 0;
    let logLikelihoodDeviation = 0;
    let logVariance = 0;
    for (let k = 0; k < form.length; k++) {
      const c = cells[offset + k];
      if (c >= INVALID) continue;
      const j = form[k];
      const row = starts[j];
      const categoryOffset = row + LOGS + c;
      const residual = flatScores[categoryOffset] - remainder * low[row + MEAN] - fraction * high[row + MEAN];
      const interpolatedVariance = remainder * low[row + VARIANCE] + fraction * high[row + VARIANCE];
      const variance = interpolatedVariance > MIN_VARIANCE ? interpolatedVariance : MIN_VARIANCE;
      const square = residual * residual;
      const ratio = square / variance;
      logLikelihoodDeviation +=
        remainder * (low[categoryOffset] - low[row + LOG_MEAN]) +
        fraction * (high[categoryOffset] - high[row + LOG_MEAN]);
      logVariance += remainder * low[row + LOG_VARIANCE] + fraction * high[row + LOG_VARIANCE];
      residuals[residualOffset + k] = residual;
      count++;
      squares += square;
      variances += variance;
      ratios += ratio;
      itemAnswers[j]++;
      itemSquares[j] += square;
      itemVariances[j] += variance;
      itemRatios[j] += ratio;
    }
    answered[i] = count;
    zh[i] = logVariance > 0 ? logLikelihoodDeviation / Math.sqrt(logVariance) : NaN;
    infit[i] = squares / variances;
    outfit[i] = ratios / count;
  }

  // Examinees are processed in order of ability, so only the tables at two adjacent steps are held in memory.
  const stepIndices = theta.map((value) => Math.floor(value / THETA_STEP));
  const minStepIndex = stepIndices.reduce((min, stepIndex) => (stepIndex < min ? stepIndex : min), 0);
  const stepCount = stepIndices.reduce((max, stepIndex) => (stepIndex > max ? stepIndex : max), 0) - minStepIndex + 1;
  const sorted = sortIndicesByKey(
    stepIndices.map((stepIndex) => (Number.isNaN(stepIndex) ? stepCount : stepIndex - minStepIndex)),
    stepCount + 1,
  );
  for (let step = 0, upperStep = -1; step < stepCount; step++) {
    if (sorted.starts[step] === sorted.starts[step + 1]) continue;
    if (upperStep === step) [lowerTable, upperTable] = [upperTable, lowerTable];
    else tabulateMoments(items, scores, starts, (minStepIndex + step) * THETA_STEP, lowerTable);
    upperStep = step + 1;
    tabulateMoments(items, scores, starts, (minStepIndex + upperStep) * THETA_STEP, upperTable);
    for (const i of sorted.order.subarray(sorted.starts[step], sorted.starts[step + 1]))
      accumulateExaminee(i, theta[i] / THETA_STEP - stepIndices[i], lowerTable, upperTable);
  }
  return {
    examinees: { answers: answered, zh, infit, outfit },
    items: {
      answers: itemAnswers,
      infit: itemSquares.map((squares, j) => squares / itemVariances[j]),
      outfit: itemRatios.map((ratios, j) => ratios / itemAnswers[j]),
    },
    residuals,
  };
}
