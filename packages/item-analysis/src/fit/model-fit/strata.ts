// Divides the sample into groups that have one population and one set of items, and computes their sample moments.
import { type Answers, choosePopulations, getCalibrationPriors } from '@itemwise/estimation';
import { dot, type Random, sortIndicesByKey } from '@itemwise/numerics';
import { INVALID, type Responses } from '@itemwise/responses';
import { type CalibrationSettings, getPopulationColumn, MODEL_FIT_LIMITS, type Population } from '@itemwise/schemas';
import { type ExamineePosteriors, type FittedTest, STANDARD_NORMAL_POPULATION } from '../../fitted-test';
import type { ItemMoments } from './item-moments';
import type { ObservedMoments } from './normal-equations';

/** The examinees of each combination of population and form, largest first. A routed design has no forms. */
export function listStrata(responses: Responses, settings: CalibrationSettings): Uint32Array[] {
  const column = getPopulationColumn(settings)?.toLowerCase();
  const hasColumn = responses.carried.keys().some((name) => name.toLowerCase() === column);
  const keys = new Uint32Array(responses.ids.length);
  let keyCount = 1;
  for (const population of hasColumn ? [undefined, column] : [undefined]) {
    const partitionSettings = { ...settings, population };
    const populations = choosePopulations(responses, partitionSettings)?.map((group) => ({
      ...group,
      ...STANDARD_NORMAL_POPULATION,
    }));
    const priors = getCalibrationPriors(responses, {
      settings: partitionSettings,
      population: STANDARD_NORMAL_POPULATION,
      populations,
    });
    priors?.examineePriors.forEach((g, i) => (keys[i] += g * keyCount));
    keyCount *= priors?.populations.length ?? 1;
  }
  const { order, starts } = sortIndicesByKey(keys, keyCount);
  return Array.from({ length: keyCount }, (_, key) => order.subarray(starts[key], starts[key + 1]))
    .filter(({ length }) => length >= MODEL_FIT_LIMITS.minExaminees)
    .sort((left, right) => right.length - left.length);
}

/** The scored items that at least half of the examinees answered, thinned evenly to `MODEL_FIT_LIMITS.maxItems`. */
export function selectStratumItems(test: FittedTest, { forms, examineeForms, offsets, cells }: Answers): number[] {
  const counts = new Uint32Array(test.items.length);
  examineeForms.forEach((f, i) => {
    const form = forms[f];
    for (let k = 0; k < form.length; k++) if (cells[offsets[i] + k] < INVALID) counts[form[k]]++;
  });
  const indices = [...counts.keys()].filter((j) => test.isScoredItem(j) && 2 * counts[j] >= examineeForms.length);
  const length = Math.min(indices.length, MODEL_FIT_LIMITS.maxItems);
  return Array.from({ length }, (_, k) => indices[Math.floor((k * indices.length) / length)]);
}

/**
 * Returns `categories[i·J + k]`, examinee i's category on item `indices[k]`. A missing one is drawn from the posterior
 * predictive distribution, so that under the model the completed data are distributed as complete data are.
 */
export function completeAnswers(
  posteriors: ExamineePosteriors,
  population: Population,
  indices: readonly number[],
  random: Random,
): { categories: Uint16Array; imputedCount: number } {
  const { test, answers } = posteriors;
  const { forms, examineeForms, offsets, cells } = answers;
  const positions = Int32Array.from(test.items, (_, j) => indices.indexOf(j));
  const categories = new Uint16Array(examineeForms.length * indices.length).fill(INVALID);
  examineeForms.forEach((f, i) => {
    const form = forms[f];
    for (let k = 0; k < form.length; k++)
      if (positions[form[k]] >= 0)
        categories[i * indices.length + positions[form[k]]] = Math.min(cells[offsets[i] + k], INVALID);
  });
  let imputedCount = 0;
  if (!categories.includes(INVALID)) return { categories, imputedCount };
  posteriors.forEach(population, (i, { weights, first, end }) => {
    const row = categories.subarray(i * indices.length, (i + 1) * indices.length);
    if (!row.includes(INVALID)) return;
    const q = first + random.categorical(weights.subarray(first, end));
    indices.forEach((j, k) => {
      if (row[k] !== INVALID) return;
      const categoryCount = test.items[j].model.categories;
      row[k] = random.categorical(test.probabilities[j].subarray(q * categoryCount, (q + 1) * categoryCount));
      imputedCount++;
    });
  });
  return { categories, imputedCount };
}

export function computeObservedMoments(
  items: readonly ItemMoments[],
  categories: Uint16Array,
  weights: Float64Array | undefined,
): ObservedMoments {
  const size = items.length;
  const proportions = items.map(({ scores }) => new Float64Array(scores.length));
  const products = new Float64Array(size * size);
  // Products are summed over scores relative to category 0, which skips most pairs of right/wrong items.
  const offsetScores = items.map(({ scores }) => scores.map((score) => score - scores[0]));
  const positions = new Uint16Array(size);
  const values = new Float64Array(size);
  let totalWeight = 0;
  let squaredWeight = 0;
  for (let i = 0; i * size < categories.length; i++) {
    // An examinee without answers has no posterior, and stays incomplete.
    if (categories[i * size] === INVALID) continue;
    const weight = weights?.[i] ?? 1;
    totalWeight += weight;
    squaredWeight += weight ** 2;
    for (let j = 0, count = 0; j < size; j++) {
      const c = categories[i * size + j];
      proportions[j][c] += weight;
      if (c === 0) continue;
      const scaled = weight * offsetScores[j][c];
      for (let n = 0; n < count; n++) products[j * size + positions[n]] += scaled * values[n];
      positions[count] = j;
      values[count++] = offsetScores[j][c];
    }
  }
  for (const counts of proportions) counts.forEach((count, c) => (counts[c] = count / totalWeight));
  const means = offsetScores.map((scores, j) => dot(scores, proportions[j]));
  items.forEach(({ scores: [origin] }, j) => {
    for (let k = 0; k < j; k++) {
      const otherOrigin = items[k].scores[0];
      products[j * size + k] =
        products[j * size + k] / totalWeight + origin * means[k] + otherOrigin * (means[j] + origin);
    }
  });
  return { sampleSize: totalWeight ** 2 / squaredWeight, proportions, products };
}
