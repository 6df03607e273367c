import type { Responses } from '@itemwise/responses';
import type { Population } from '@itemwise/schemas';

/** A normal prior for each examinee, on the standard scale: examinee i's is `populations[examineePriors[i]]`. */
export interface ExamineePriors {
  examineePriors: Uint32Array;
  populations: readonly Population[];
}

/** The part of `Responses` that estimation reads. */
export interface Answers extends Pick<Responses, 'forms' | 'examineeForms' | 'offsets' | 'cells'> {
  /** One per examinee; 1 each if absent. */
  weights?: Float64Array;
  /** N(0, 1) for everyone if absent. */
  priors?: ExamineePriors;
  /**
   * An item with an entry has an omission category after its model's last. The log probability of that category is the
   * mean of the other categories' log probabilities, with these weights.
   */
  omissionWeights?: readonly (Float64Array | undefined)[];
}

export const STANDARD_NORMAL: Population = { mean: 0, sd: 1 };

/** Returns the distinct priors of `answers`. */
export function listPopulations({ priors }: Answers): readonly Population[] {
  return priors?.populations ?? [STANDARD_NORMAL];
}

/** Returns the index of the prior that all examinees of `chunk`, a result of `splitIntoChunks`, have in common. */
export function getChunkPriorIndex({ priors }: Answers): number {
  return priors?.examineePriors[0] ?? 0;
}

/** Returns a view of the examinees in [`start`, `end`). Its offsets still index the full `cells` array. */
export function sliceAnswers(answers: Answers, start: number, end: number): Answers {
  const { forms, examineeForms, offsets, cells, weights, priors, omissionWeights } = answers;
  return {
    forms,
    cells,
    examineeForms: examineeForms.subarray(start, end),
    offsets: offsets.subarray(start, end + 1),
    weights: weights?.subarray(start, end),
    priors: priors && { ...priors, examineePriors: priors.examineePriors.subarray(start, end) },
    omissionWeights,
  };
}

/** Copies the examinees at the indices `examinees`, with only the forms that they took. */
export function selectAnswers(answers: Answers, examinees: Uint32Array): Answers {
  const { weights, priors, omissionWeights } = answers;
  const forms: Uint16Array[] = [];
  const formIndices = new Map<number, number>();
  const addForm = (form: number): number => forms.push(answers.forms[form]) - 1;
  const examineeForms = examinees.map((i) => formIndices.getOrInsertComputed(answers.examineeForms[i], addForm));
  const offsets = new Uint32Array(examinees.length + 1);
  for (let n = 0; n < examinees.length; n++) offsets[n + 1] = offsets[n] + forms[examineeForms[n]].length;
  const cells = new Uint16Array(offsets[examinees.length]);
  examinees.forEach((i, n) =>
    cells.set(answers.cells.subarray(answers.offsets[i], answers.offsets[i + 1]), offsets[n]),
  );
  return {
    forms,
    examineeForms,
    offsets,
    cells,
    weights: weights && Float64Array.from(examinees, (i) => weights[i]),
    priors: priors && { ...priors, examineePriors: examinees.map((i) => priors.examineePriors[i]) },
    omissionWeights,
  };
}
