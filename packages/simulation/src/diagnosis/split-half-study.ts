import * as z from 'zod';
import {
  alignColumns,
  computeAgreementRates,
  type DiagnosisOptions,
  fitDiagnosis,
  groupRowsByItem,
  mergeRows,
  runClassifiers,
} from '@itemwise/classification';
import { recodeResponses, type Responses } from '@itemwise/responses';
import { createRandom, dot, mean, type Random } from '@itemwise/numerics';
import {
  type Classifier,
  type DiagnosisModel,
  InputError,
  parseInput,
  reportProgressAndYield,
  type TestDefinitionInput,
} from '@itemwise/schemas';

export const halvesStudySchema = z.object({ splits: z.number().int().min(1).max(1000).default(30) });
export type HalvesStudyOptions = z.input<typeof halvesStudySchema> & DiagnosisOptions;

/** Means over the splits. `kappa` is Cohen's chance-corrected agreement. */
export interface HalvesStudy {
  splits: number;
  classifiers: {
    classifier: Classifier;
    profileAgreement: number;
    attributes: { attribute: string; meanLevel: number; agreement: number; kappa: number }[];
  }[];
}

/** Splits the items into two random halves, stratified by Q row. */
function splitItems({ qMatrix }: DiagnosisModel, random: Random): Set<string>[] {
  const rows = [...groupRowsByItem(qMatrix)].map(([item, itemRows]) => ({
    item,
    levels: mergeRows(itemRows.map(({ levels }) => levels)),
  }));
  const shuffled = Array.from(random.permutation(rows.length), (j) => rows[j]);
  const sorted = shuffled.sort((a, b) => String(a.levels).localeCompare(String(b.levels), 'en'));
  return [0, 1].map((half) => new Set(sorted.filter((_, n) => n % 2 === half).map(({ item }) => item)));
}

function computeLevelProportions(levels: Float64Array, topLevel: number): number[] {
  return Array.from({ length: topLevel + 1 }, (_, level) =>
    mean(levels.map((actualLevel) => Number(actualLevel === level))),
  );
}

/**
 * Estimates split-half agreement: fits both classifiers to the full test, and classifies every examinee on each half.
 * Ties are broken at random, so undecided levels do not inflate agreement.
 */
export async function studyHalves(
  responses: Responses,
  definition: TestDefinitionInput,
  options: HalvesStudyOptions = {},
): Promise<HalvesStudy> {
  const { splits } = parseInput(halvesStudySchema, options, 'settings');
  const model = await fitDiagnosis(responses, definition, { ...options, compare: true });
  if (new Set(model.rules.map(({ item }) => item)).size < 2) throw new InputError({ code: 'too-few-items-to-split' });
  const classifiers = [model.settings.classifier, ...(model.comparison ? [model.comparison] : [])];
  const random = createRandom(model.settings.seed);
  const classifyLevels = async (part: Responses): Promise<Float64Array[][]> =>
    (await runClassifiers(part, model, classifiers, { random })).classifications.map(({ lowest }) => lowest);
  const fullTestLevels = await classifyLevels(responses);

  const results = classifiers.map((): { profile: number; agreements: number[]; kappas: number[] }[] => []);
  for (let split = 0; split < splits; split++) {
    await reportProgressAndYield(options, 'Splitting the test', split / splits);
    const halves: Float64Array[][][] = [];
    for (const names of splitItems(model, random)) {
      halves.push(
        await classifyLevels(
          recodeResponses(
            responses,
            responses.items.filter(({ name }) => names.has(name)),
          ),
        ),
      );
    }
    classifiers.forEach((_, m) => {
      const isInBothHalves = (_: number, i: number): boolean => !Number.isNaN(halves[0][m][0][i] + halves[1][m][0][i]);
      const [first, second] = halves.map((half) => half[m].map((levels) => levels.filter(isInBothHalves)));
      const { profile, attributes: agreements } = computeAgreementRates(first, second);
      const kappas = model.attributes.map(({ topLevel }, k) => {
        const chanceAgreement = dot(
          computeLevelProportions(first[k], topLevel),
          computeLevelProportions(second[k], topLevel),
        );
        return chanceAgreement < 1 ? (agreements[k] - chanceAgreement) / (1 - chanceAgreement) : 0;
      });
      results[m].push({ profile, agreements, kappas });
    });
  }
  return {
    splits,
    classifiers: classifiers.map((classifier, m) => ({
      classifier,
      profileAgreement: mean(results[m].map(({ profile }) => profile)),
      attributes: model.attributes.map(({ name }, k) => ({
        attribute: name,
        meanLevel: mean(fullTestLevels[m][k].filter((level) => level >= 0)),
        agreement: mean(results[m].map(({ agreements }) => agreements[k])),
        kappa: mean(results[m].map(({ kappas }) => kappas[k])),
      })),
    })),
  };
}

export function describeHalvesStudy({ classifiers }: HalvesStudy): string {
  const rows = classifiers.flatMap(({ classifier, profileAgreement, attributes }) => [
    ...attributes.map(({ attribute, meanLevel, agreement, kappa }) => [
      classifier,
      attribute,
      ...[meanLevel, agreement, kappa].map((value) => value.toFixed(3)),
    ]),
    [classifier, 'Whole profile', '', profileAgreement.toFixed(3), ''],
  ]);
  return alignColumns([['Classifier', 'Attribute', 'Mean level', 'Halves agree', 'Kappa'], ...rows], 2);
}
