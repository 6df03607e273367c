import { INVALID, type Responses } from '@itemwise/responses';
import type { BlankRule, PersonFit, ReportedAbilities, ScaledResults } from '@itemwise/schemas';

/** Which examinees get no result. */
export interface SuppressionRules {
  /** The ids of examinees whose results are withheld. */
  withheld?: readonly string[];
  /** The minimum number of answered items for a score. By default 1, or half the form if `notReached` is `not-administered`. */
  minimumAnswers?: number;
  notReached?: BlankRule;
}

/** Returns a function that tests an examinee's valid answers to scored and credited items against the minimum. */
function createAnswerCountCheck(
  { items, forms, examineeForms, offsets, cells }: Responses,
  minimumAnswers: number | undefined,
): (examinee: number) => boolean {
  const isCounted = items.map(({ status }) => status === 'scored' || status === 'credited');
  const minimums = forms.map((form) => minimumAnswers ?? form.filter((j) => isCounted[j]).length / 2);
  return (i) =>
    forms[examineeForms[i]].reduce(
      (total, j, k) => total + Number(isCounted[j] && cells[offsets[i] + k] < INVALID),
      0,
    ) >= minimums[examineeForms[i]];
}

/** Every `Float64Array` in nested arrays and records. */
function listColumns(value: unknown): Float64Array[] {
  if (value instanceof Float64Array) return [value];
  if (typeof value !== 'object' || value === null) return [];
  // An array of strings, such as `ids`, has an entry per examinee and no columns.
  return Array.isArray(value) && typeof value[0] === 'string' ? [] : Object.values(value).flatMap(listColumns);
}

type SuppressibleResults = Partial<ScaledResults> &
  Pick<ScaledResults, 'status'> & { fit?: Omit<PersonFit, 'ids'>; abilities?: ReportedAbilities };

/**
 * Gives `status` to the examinees at `indices`, in place. Their numbers become NaN, except the counts of omitted and
 * invalid responses, and their scores, and withheld profiles, get the status `no-answers`.
 */
export function suppressResults(
  results: SuppressibleResults,
  indices: readonly number[],
  status: 'withheld' | 'too-few-answers',
): void {
  const { scaleScore, scaleSe, scaleLower, scaleUpper, level, posterior, abilities, scores, profiles, fit } = results;
  const scaleColumns = [scaleScore, scaleSe, scaleLower, scaleUpper, level];
  for (const column of listColumns([scaleColumns, posterior, abilities, scores, profiles, fit])) {
    if (column === scores?.omitted || column === scores?.invalid) continue;
    for (const index of indices) column[index] = NaN;
  }
  for (const index of indices) {
    results.status[index] = status;
    if (scores) scores.status[index] = 'no-answers';
    if (profiles) profiles.status[index] = status === 'withheld' ? 'no-answers' : status;
  }
}

/** Suppresses results in place. `withheld` takes precedence over `too-few-answers`. `responses` include the items not reached. */
export function applySuppressionRules(
  results: SuppressibleResults,
  responses: Responses,
  { withheld = [], minimumAnswers, notReached }: SuppressionRules,
): void {
  const { status } = results;
  if (minimumAnswers === undefined ? notReached === 'not-administered' : minimumAnswers > 1) {
    const hasEnoughAnswers = createAnswerCountCheck(responses, minimumAnswers);
    const indices = [...status.keys()].filter((i) => status[i] !== 'no-answers' && !hasEnoughAnswers(i));
    suppressResults(results, indices, 'too-few-answers');
  }
  if (withheld.length > 0) {
    const withheldIds = new Set(withheld);
    const indices = [...status.keys()].filter((i) => withheldIds.has(responses.ids[i]));
    suppressResults(results, indices, 'withheld');
  }
}
