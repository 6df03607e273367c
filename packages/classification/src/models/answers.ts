import type { Answers } from '@itemwise/estimation';
import { mean } from '@itemwise/numerics';
import { countRespondents, hasAnyAnswer, INVALID, OMITTED, recodeResponses, type Responses } from '@itemwise/responses';
import { InputError } from '@itemwise/schemas';
import { type DiagnosticTest, groupSteps } from './diagnostic-test';
import { getDiagnosticItemModel } from './registry';

/**
 * Recodes `responses` to the test's items and item order. Each cell is an index into the item's `scores`, or a missing
 * code. A step that was not tried is `OMITTED`.
 */
export function recodeToScoreIndices(test: DiagnosticTest, responses: Responses): Answers {
  const groups = groupSteps(test.items);
  const items = groups.map(([{ item }]) => item);
  const { forms, examineeForms, offsets, cells } = recodeResponses(responses, items);
  if (test.items.every(({ item, rule }) => item.format === 'scored' && rule.step === undefined))
    return { forms, examineeForms, offsets, cells };
  const firstIndices = groups.map(([first]) => test.items.indexOf(first));
  const expandedForms = forms.map((form) =>
    Uint16Array.from([...form].flatMap((j) => groups[j].map((_, step) => firstIndices[j] + step))),
  );
  const expandedOffsets = new Uint32Array(offsets.length);
  examineeForms.forEach((f, i) => {
    expandedOffsets[i + 1] = expandedOffsets[i] + expandedForms[f].length;
  });
  const outcomes = new Uint16Array(expandedOffsets[examineeForms.length]);
  for (let i = 0, outputOffset = 0; i < examineeForms.length; i++) {
    const form = forms[examineeForms[i]];
    for (let n = 0; n < form.length; n++) {
      const cell = cells[offsets[i] + n];
      for (const { scoreIndexByCategory } of groups[form[n]]) {
        const outcome = cell < INVALID ? scoreIndexByCategory[cell] : cell;
        outcomes[outputOffset++] = outcome < 0 ? OMITTED : outcome;
      }
    }
  }
  return { forms: expandedForms, examineeForms, offsets: expandedOffsets, cells: outcomes };
}

/**
 * Replaces each omission of a marked item with the highest score not above the expected score under random marking.
 * Items with a Q row for each option are unchanged.
 */
export function applyChanceCredit({ items }: DiagnosticTest, answers: Answers): Answers {
  const chanceScoreIndices = items.map(({ item, rule, scores, scoreIndexByCategory }) => {
    if (item.format === 'scored' || getDiagnosticItemModel(rule).isNominal) return OMITTED;
    const average = mean(scoreIndexByCategory.map((scoreIndex) => scores[scoreIndex]));
    return scores.findLastIndex((score) => score <= average + 1e-9);
  });
  const { forms, examineeForms, offsets } = answers;
  const cells = answers.cells.slice();
  for (let i = 0; i < examineeForms.length; i++) {
    if (!hasAnyAnswer(answers, i)) continue;
    forms[examineeForms[i]].forEach((j, n) => {
      if (cells[offsets[i] + n] >= INVALID) cells[offsets[i] + n] = chanceScoreIndices[j];
    });
  }
  return { ...answers, cells };
}

/** Counts the examinees with at least one response. Throws if there are none. */
export function countFitExaminees(answers: Answers): number {
  const count = countRespondents(answers);
  if (count === 0) throw new InputError({ code: 'no-diagnostic-responses' });
  return count;
}

/** Consecutive examinees are sampled together, so that the sample does not alias with a rotation of forms. */
const SAMPLE_BLOCK_SIZE = 32;

/** Returns about `sampleSize` examinees in evenly spaced blocks, or `answers` itself if it has at most twice as many. */
export function sampleAnswers(answers: Answers, sampleSize: number): Answers {
  const { forms, examineeForms, offsets, cells, weights } = answers;
  if (examineeForms.length <= 2 * sampleSize) return answers;
  const stride = Math.round(examineeForms.length / sampleSize);
  const indices: number[] = [];
  for (let first = 0; first < examineeForms.length; first += stride * SAMPLE_BLOCK_SIZE)
    for (let i = first; i < Math.min(first + SAMPLE_BLOCK_SIZE, examineeForms.length); i++) indices.push(i);
  const sampleOffsets = new Uint32Array(indices.length + 1);
  indices.forEach((i, n) => {
    sampleOffsets[n + 1] = sampleOffsets[n] + offsets[i + 1] - offsets[i];
  });
  const sampleCells = new Uint16Array(sampleOffsets[indices.length]);
  indices.forEach((i, n) => sampleCells.set(cells.subarray(offsets[i], offsets[i + 1]), sampleOffsets[n]));
  return {
    forms,
    examineeForms: Uint32Array.from(indices, (i) => examineeForms[i]),
    offsets: sampleOffsets,
    cells: sampleCells,
    weights: weights && Float64Array.from(indices, (i) => weights[i]),
  };
}
