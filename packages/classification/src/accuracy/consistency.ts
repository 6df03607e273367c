import { createComponents } from '../latent/carelessness';
import type { LatentValues } from '../latent/latent-values';
import { type DiagnosticTest, groupSteps } from '../models/diagnostic-test';
import { countCategories, INVALID, recodeResponses, type Responses, selectExaminees } from '@itemwise/responses';
import { createRandom } from '@itemwise/numerics';
import type { Control, DiagnosisModel, Rates } from '@itemwise/schemas';
import { listClassifiers, runClassifiers } from '../classifiers/classify';

/**
 * Profile and attribute agreement rates of two `[attribute][examinee]` level arrays. Skips examinees with NaN levels.
 */
export function computeAgreementRates(first: ArrayLike<number>[], second: ArrayLike<number>[]): Rates {
  const rates = { profile: 0, attributes: first.map(() => 0) };
  let count = 0;
  for (let i = 0; i < first[0].length; i++) {
    if (Number.isNaN(first[0][i] + second[0][i])) continue;
    count++;
    let allEqual = 1;
    for (let k = 0; k < first.length; k++) {
      if (first[k][i] === second[k][i]) rates.attributes[k]++;
      else allEqual = 0;
    }
    rates.profile += allEqual;
  }
  return {
    profile: rates.profile / count,
    attributes: rates.attributes.map((agreementCount) => agreementCount / count),
  };
}

/**
 * Estimates each classifier's test-retest consistency by Monte Carlo simulation. Profiles are drawn from the latent
 * class model, and each simulee takes an observed examinee's form twice. With 4,000 simulees the standard error is
 * below 0.008. The likelihood classifier's rates are multiplied by `discounts`, since simulees follow its fit better
 * than examinees do.
 */
export async function estimateConsistency(
  responses: Responses,
  model: DiagnosisModel,
  test: DiagnosticTest,
  values: LatentValues,
  { discounts, ...control }: Control & { discounts?: Rates },
): Promise<DiagnosisModel['consistency']> {
  const random = createRandom(model.settings.seed);
  const groups = groupSteps(test.items);
  const firstIndices = groups.map(([first]) => test.items.indexOf(first));
  const observed = recodeResponses(
    responses,
    groups.map(([{ item }]) => item),
  );
  // Categories with the same score are drawn in proportion to their observed frequencies.
  const frequencies = groups.map(([{ item }]) => new Float64Array(countCategories(item)).fill(1e-6));
  observed.examineeForms.forEach((f, i) =>
    observed.forms[f].forEach((j, n) => {
      const cell = observed.cells[observed.offsets[i] + n];
      if (cell < INVALID) frequencies[j][cell]++;
    }),
  );
  const eligibleExaminees = [...observed.examineeForms.keys()].filter(
    (i) => observed.forms[observed.examineeForms[i]].length > 0,
  );
  const sampledExaminees = Array.from(
    { length: 4000 },
    () => eligibleExaminees[random.integer(eligibleExaminees.length)],
  );
  const profiles = sampledExaminees.map(() => random.categorical(values.proportions));
  const components = createComponents(test, values);
  const levelShares = values.carelessness.map(({ share }) => share);
  const tables = profiles.map(() => components[levelShares.length > 0 ? random.categorical(levelShares) : 0].items);
  const categoryWeightsByScore = groups.flatMap((steps, j) =>
    steps.map(({ scores, scoreIndexByCategory }) =>
      scores.map((_, s) => frequencies[j].map((frequency, c) => (scoreIndexByCategory[c] === s ? frequency : 0))),
    ),
  );
  /** Draws simulee `i`'s category on item `j`. Steps are drawn until one is failed. */
  const drawCategory = (i: number, j: number): number => {
    for (let index = firstIndices[j]; ; index++) {
      const { partition, item, rule } = test.items[index];
      const s = random.categorical(tables[i][index][partition.profileClasses[profiles[i]]]);
      if (s > 0 && index + 1 < firstIndices[j] + groups[j].length) continue;
      const isCategoryIndex = item.format === 'scored' && rule.step === undefined;
      return isCategoryIndex ? s : random.categorical(categoryWeightsByScore[index][s]);
    }
  };
  const simulateAdministration = async (): Promise<Float64Array[][]> => {
    const simulated = selectExaminees(observed, sampledExaminees);
    profiles.forEach((_, i) =>
      simulated.forms[simulated.examineeForms[i]].forEach((j, n) => {
        simulated.cells[simulated.offsets[i] + n] = drawCategory(i, j);
      }),
    );
    const { classifications } = await runClassifiers(simulated, model, listClassifiers(model), {
      ...control,
      random,
      test,
    });
    return classifications.map(({ lowest }) => lowest);
  };
  const first = await simulateAdministration();
  const second = await simulateAdministration();
  return listClassifiers(model).map((classifier, m) => {
    const { profile, attributes } = computeAgreementRates(first[m], second[m]);
    if (classifier !== 'likelihood' || !discounts) return { classifier, profile, attributes };
    return {
      classifier,
      profile: profile * discounts.profile,
      attributes: attributes.map((rate, k) => rate * discounts.attributes[k]),
    };
  });
}
