import type { Item, MarkedItem } from '@itemwise/schemas';

// A set of options is a bit mask: bit k stands for `item.options[k]`.

export function countMarks(marks: number): number {
  let count = 0;
  for (let remainingBits = marks; remainingBits > 0; remainingBits &= remainingBits - 1) count++;
  return count;
}

export function encodeMarks(item: MarkedItem, options: readonly string[]): number {
  return options.reduce((marks, option) => marks | (1 << item.options.indexOf(option)), 0);
}

export function decodeMarks(item: MarkedItem, marks: number): string[] {
  return item.options.filter((_, k) => (marks >> k) & 1);
}

/**
 * The format's permitted responses R. A marked item's category c is the response at index c. In `elimination`, a
 * response is the set of options that were not eliminated.
 */
export function listPermittedResponses(item: MarkedItem): number[] {
  if (item.format === 'single') return item.options.map((_, k) => 1 << k);
  const allMasks = Array.from({ length: 1 << item.options.length }, (_, marks) => marks);
  if (item.format === 'choose') return allMasks.filter((marks) => countMarks(marks) === item.key.length);
  return item.format === 'true-false' ? allMasks : allMasks.slice(1);
}

/** The fully correct responses: the key, or on a `single` item each accepted option. */
export function listCorrectResponses(item: MarkedItem): number[] {
  return item.format === 'single'
    ? item.key.map((option) => encodeMarks(item, [option]))
    : [encodeMarks(item, item.key)];
}

/** Converts between a response and what the examinee marks for it. They differ only in `elimination`. */
export function complementEliminationMarks(item: MarkedItem, marks: number): number {
  return item.format === 'elimination' ? marks ^ ((1 << item.options.length) - 1) : marks;
}

/** Formats `marks` as in a responses file: `BD`, or `yes|no` if any label is longer than one character. */
export function formatMarks(item: MarkedItem, marks: number): string {
  return decodeMarks(item, marks).join(item.options.every((option) => option.length === 1) ? '' : '|');
}

export function countCategories(item: Item): number {
  return item.format === 'scored' ? item.scores.length : listPermittedResponses(item).length;
}

/** Each category's text in a responses file. */
export function getCategoryLabels(item: Item): string[] {
  if (item.format === 'scored') return item.scores.map(String);
  return listPermittedResponses(item).map((response) => formatMarks(item, complementEliminationMarks(item, response)));
}

/** Each category's raw score: the score on a scored item, and 1 or 0 on a marked item. */
export function getRawScores(item: Item): number[] {
  if (item.format === 'scored') return item.scores;
  const correctResponses = listCorrectResponses(item);
  return listPermittedResponses(item).map((response) => Number(correctResponses.includes(response)));
}

/** For each category, the number of options whose marked state matches the key. */
export function countCorrectOptions(item: MarkedItem): number[] {
  const correctResponses = listCorrectResponses(item);
  return listPermittedResponses(item).map(
    (response) => item.options.length - Math.min(...correctResponses.map((key) => countMarks(response ^ key))),
  );
}
