import { sum } from '@itemwise/numerics';
import { countCorrectOptions, getRawScores } from '@itemwise/responses';
import type { Item, ItemRule } from '@itemwise/schemas';
import type { ProfileSpace } from '../../q-matrix/profiles';
import type { DiagnosticItem } from '../diagnostic-test';
import type { Condensation, DiagnosticItemModel } from '../item-model';
import { fitIsotonicDistributions } from '../monotone';
import { partitionByCondensation } from '../partition';

/** The score of each category: the number of correctly judged options if `countsOptions`, and otherwise the raw score. */
export function getCategoryScores(item: Item, countsOptions: boolean): number[] {
  return countsOptions && item.format !== 'scored' ? countCorrectOptions(item) : getRawScores(item);
}

/** A step is tried at a score of `bottom` or more, and is passed at `top` or more. */
function mapCategories(item: Item, { countsOptions, step, bottom, top }: ItemRule): number[] {
  const scores = getCategoryScores(item, countsOptions);
  if (step === undefined) return scores;
  return scores.map((score) => (score >= top ? top : score >= bottom ? bottom : NaN));
}

/** Lists the nonzero rows that differ from the item's row in exactly one entry. */
export function listSingleEntryChanges({ attributes }: ProfileSpace, { row }: DiagnosticItem): number[][] {
  return row.flatMap((statedLevel, entry) =>
    Array.from({ length: attributes[entry % attributes.length].topLevel + 1 }, (_, level) =>
      row.with(entry, level),
    ).filter((candidate) => candidate[entry] !== statedLevel && sum(candidate) > 0),
  );
}

/** Weights 1/(1 + d)², where d is the distance from the ideal score in score steps. */
function computePriorWeights({ scores, idealScores }: DiagnosticItem): Float64Array[] {
  const scoreStep = (scores[scores.length - 1] - scores[0]) / (scores.length - 1);
  return idealScores.map((ideal) =>
    Float64Array.from(scores, (score) => (1 + Math.abs(score - ideal) / scoreStep) ** -2),
  );
}

/** Parameter (c, s) moves probability from outcome s − 1 to outcome s in class c. */
function computeJacobian({ scores }: DiagnosticItem, rows: Float64Array[]): Float64Array[] {
  return rows.flatMap((_, c) =>
    scores.slice(1).map((__, s) => {
      const derivatives = new Float64Array(rows.length * scores.length);
      derivatives.set([-1, 1], c * scores.length + s);
      return derivatives;
    }),
  );
}

/** Defaults for a model in which each class has its own categorical distribution, and classes are ordered by key. */
export const CATEGORICAL_DEFAULTS: Omit<DiagnosticItemModel, 'partitionProfiles' | 'computeIdealScore'> = {
  hasIdealScores: true,
  isNominal: false,
  mapCategories,
  describeClass: ({ partition, idealScores }, key) =>
    `ideal score ${Number(idealScores[partition.keys.indexOf(key)].toFixed(3))}`,
  countParameters: ({ partition, scores }) => partition.keys.length * (scores.length - 1),
  computePriorWeights,
  createMStep({ scores }, isMonotone) {
    const dominates = (upper: number, lower: number): boolean => upper >= lower;
    return (rows) => fitIsotonicDistributions(rows, scores, isMonotone ? dominates : undefined);
  },
  computeJacobian,
  listCandidateRows: listSingleEntryChanges,
  computeRowPenalty: () => 0,
};

/** The categorical defaults, with the partition that `condensation` induces. */
export function createCondensationModel(condensation: Condensation): Omit<DiagnosticItemModel, 'computeIdealScore'> {
  return {
    ...CATEGORICAL_DEFAULTS,
    condensation,
    partitionProfiles: (space, { row, item }) => partitionByCondensation(space, condensation, row, item.name),
  };
}
