/** Conventional survey codes for a missing response: 7, 8, 9, 77, 88, 97, 98, 99, 997 and so on. */
const SURVEY_CODE = /^(9*[789]|7+|8+)$/;

/** The index in the ascending `values` at which likely missing-response codes start, or `values.length`. */
function findFirstMissingCode(values: readonly number[]): number {
  let maxGap = 0;
  for (let k = 1; k < values.length; k++) {
    const gap = values[k] - values[k - 1];
    const tail = values.slice(k);
    const areMissingCodes = tail.every((value) => SURVEY_CODE.test(String(value))) && tail.some((value) => value >= 9);
    if (areMissingCodes && gap >= 3 * maxGap && gap >= values[k] / 3) return k;
    maxGap = Math.max(maxGap, gap);
  }
  return values.length;
}

/**
 * Returns the observed `scores` (ascending) that are probably not scores: a survey code such as 9, 99 or -9 separated
 * from the rest by a large gap, or a rare value whose distance from the rest is a multiple of their range.
 */
export function findOutlierScores(scores: readonly number[], isRare: (score: number) => boolean): number[] {
  return [1, -1].flatMap((sign) => {
    const values = scores.map((score) => sign * score).sort((a, b) => a - b);
    const last = values.length - 1;
    let firstOutlier = findFirstMissingCode(values);
    if (firstOutlier > last && last >= 2) {
      const gap = values[last] - values[last - 1];
      const rangeMultiple = SURVEY_CODE.test(String(values[last])) && values[last] >= 9 ? 2 : 6;
      if (gap >= rangeMultiple * (values[last - 1] - values[0]) && gap >= 5 && isRare(sign * values[last]))
        firstOutlier = last;
    }
    return values.slice(firstOutlier).map((value) => sign * value + 0);
  });
}

/** Beside 0, a lone code such as 9 is a score if more than this proportion of the answers have it. */
const MAX_CODE_SHARE = 0.15;

/**
 * Whether the item with `scores` is worth 0 or a value such as 9. It looks like an item that nobody got right, with 9 for a
 * blank. But a code also occurs beside the real scores of other items, in `scoreSets`, and is seldom frequent.
 *
 * @param isRare Whether at most the given proportion of the item's answers have its top score.
 */
export function isAllOrNothing(
  scores: readonly number[],
  scoreSets: readonly number[][],
  isRare: (maxShare: number) => boolean,
): boolean {
  if (scores.length !== 2 || scores[0] !== 0) return false;
  const isCodeElsewhere = (other: number[]): boolean =>
    other.length > 2 && findOutlierScores(other, () => true).includes(scores[1]);
  if (scoreSets.some(isCodeElsewhere)) return false;
  return scoreSets.flat().every((score) => scores.includes(score)) || !isRare(MAX_CODE_SHARE);
}

const MAX_SHARED_CODE_COUNT = 8;
/** A gap of this many steps separates scores from codes. */
const MIN_GAP_STEPS = 3;

const poolScores = (scoreSets: readonly number[][]): number[] => [...new Set(scoreSets.flat())].sort((a, b) => a - b);

/**
 * Returns the values that are probably missing-response codes because of their pattern across items: a few whole
 * numbers, well above the evenly spaced scores, on half or more of the items that also have those scores.
 */
export function findSharedMissingCodes(scoreSets: readonly number[][]): number[] {
  const values = poolScores(scoreSets).filter((value) => value >= 0);
  let step = values[1] - values[0];
  for (let k = 2; k < values.length; k++) {
    const gap = values[k] - values[k - 1];
    const codes = values.slice(k);
    if (gap >= MIN_GAP_STEPS * step && codes.length <= MAX_SHARED_CODE_COUNT && codes.every(Number.isInteger)) {
      // An item that is worth 0 or 5 has only one of the low scores.
      const affectedCount = scoreSets.filter((scores) => scores[1] < codes[0] && scores.includes(codes[0])).length;
      const isUsualCode = codes[0] >= 6 && codes.every((code) => /[6-9]$/.test(String(code)));
      if (affectedCount >= Math.max(2, isUsualCode ? 0 : scoreSets.length / 2)) return codes;
    }
    // A scale of 1 to 7 leaves a small gap below the code 9, but no item has an 8.
    const hasCode = (scores: number[]): boolean => scores.length > 3 && scores.includes(9);
    if (
      codes.join() === '9' &&
      gap >= 2 * step &&
      scoreSets.filter(hasCode).length >= Math.max(3, scoreSets.length / 4)
    )
      return codes;
    step = Math.max(step, gap);
  }
  return [];
}

/**
 * Returns the negative scores if they could as well be missing-response codes. Fractions are penalties, and a scale
 * such as −2 to 2 is centred, so neither is returned.
 */
export function findUnexplainedNegatives(scoreSets: readonly number[][]): number[] {
  const values = poolScores(scoreSets);
  const negatives = values.filter((value) => value < 0);
  const isCentred = negatives.length > 1 && negatives.every((value) => values.includes(-value));
  return isCentred || !negatives.every(Number.isInteger) ? [] : negatives;
}
