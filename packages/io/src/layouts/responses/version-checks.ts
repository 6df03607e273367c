// Finds a column that separates versions of a test whose items, keys or item orders differ, where no forms are declared.
import { correlation, dot, mean, sum, variance } from '@itemwise/numerics';
import { getRawScores, INVALID, type Responses, sampleExaminees } from '@itemwise/responses';

const MAX_SAMPLE_SIZE = 2000;
const MAX_VERSION_COUNT = 30;
const MIN_ANSWERED_SHARE = 0.8;
const MIN_VERSION_SIZE = 5;
/** The likelihood-ratio χ² of one item that counts as evidence together with others, and on its own. */
const MIN_CHI_SQUARE = 6.6;
const DECISIVE_CHI_SQUARE = 27;
/** The total variation distance between two groups' responses to one item that counts as evidence on its own. */
const DECISIVE_DISTANCE = 0.25;
/** The difference in mean proportion correct below which two groups are equally able. */
const MAX_EQUAL_GAP = 0.1;
/** Those with another key agree among themselves about as often as the others do. Weak examinees do not. */
const MIN_AGREEMENT_RATIO = 0.8;
const MIN_ORDER_ITEM_COUNT = 8;
const MIN_MEAN_RELIABILITY = 0.75;
const MAX_ORDER_CORRELATION = 0.4;

/** How often each category of each item occurs in a group. */
type CategoryCounts = Uint32Array[];

interface Version {
  value: string;
  size: number;
  counts: CategoryCounts;
}

function countCategories(responses: Responses, scores: number[][], examinees: number[]): CategoryCounts {
  const { forms, examineeForms, offsets, cells } = responses;
  const counts = scores.map(({ length }) => new Uint32Array(length));
  for (const i of examinees)
    forms[examineeForms[i]].forEach((j, k) => {
      if (cells[offsets[i] + k] < INVALID) counts[j][cells[offsets[i] + k]]++;
    });
  return counts;
}

const findMode = (counts: Uint32Array): number => counts.indexOf(Math.max(...counts));
const computeMeanScore = (counts: Uint32Array, scores: number[]): number => dot(scores, counts) / sum(counts);

/** The likelihood-ratio χ² for the hypothesis that two rows of counts have one distribution. */
function computeChiSquare(left: number[], right: number[]): number {
  const sumTerms = (counts: number[]): number => sum(counts.map((count) => count && count * Math.log(count)));
  const margins = [sum(left), sum(right), ...left.map((count, c) => count + right[c])];
  return 2 * (sumTerms([...left, ...right, sum(left) + sum(right)]) - sumTerms(margins));
}

/** The χ² for two groups that each clearly prefer another response, one of which is the key. Otherwise 0. */
function computeKeyConflict(left: Uint32Array, right: Uint32Array, scores: number[]): number {
  const [leftMode, rightMode] = [findMode(left), findMode(right)];
  const [a, b, c, d] = [left[leftMode], left[rightMode], right[leftMode], right[rightMode]];
  if (scores[leftMode] === scores[rightMode] || a < 2 * b || d < 2 * c) return 0;
  return computeChiSquare([a, b], [c, d]);
}

function areDecisivelyDifferent(left: Uint32Array, right: Uint32Array): boolean {
  const [leftTotal, rightTotal] = [sum(left), sum(right)];
  const distance = sum(Array.from(left, (count, c) => Math.abs(count / leftTotal - right[c] / rightTotal))) / 2;
  // The χ² grows with the number of categories even if the groups are alike.
  const excess = computeChiSquare([...left], [...right]) - 2 * left.filter((count, c) => count + right[c] > 0).length;
  return distance >= DECISIVE_DISTANCE && excess >= DECISIVE_CHI_SQUARE;
}

/** Whether the `items` differ reliably in difficulty within each group, but in an unrelated order between the two. */
function haveUnrelatedDifficulties(groups: CategoryCounts[], scores: number[][], items: number[]): boolean {
  if (items.length < MIN_ORDER_ITEM_COUNT) return false;
  const [left, right] = groups.map((counts) => {
    const means = items.map((j) => computeMeanScore(counts[j], scores[j]));
    const squaredErrors = items.map((j, n) => {
      const squaredDeviations = scores[j].map((score) => (score - means[n]) ** 2);
      return computeMeanScore(counts[j], squaredDeviations) / sum(counts[j]);
    });
    return { means, reliability: 1 - mean(squaredErrors) / variance(means) };
  });
  const attenuation = Math.sqrt(left.reliability * right.reliability);
  return (
    Math.min(left.reliability, right.reliability) > MIN_MEAN_RELIABILITY &&
    correlation(left.means, right.means) / attenuation < MAX_ORDER_CORRELATION
  );
}

/** The category counts of each sampled group of the carried `column`. Empty if it has too many values to name versions. */
export function countVersions(responses: Responses, column: readonly string[]): Version[] {
  const examineesByValue = Map.groupBy(sampleExaminees(responses, MAX_SAMPLE_SIZE), (i) => column[i]);
  if (examineesByValue.size < 2 || examineesByValue.size > MAX_VERSION_COUNT) return [];
  const scores = responses.items.map((item) => [...getRawScores(item)]);
  return [...examineesByValue]
    .filter(([, examinees]) => examinees.length >= MIN_VERSION_SIZE)
    .map(([value, examinees]) => ({
      value,
      size: examinees.length,
      counts: countCategories(responses, scores, examinees),
    }));
}

/** Returns a version in which nobody answered an item that nearly everyone answered in another, with that item's index. */
export function findUnansweredItem(versions: readonly Version[]): { value: string; item: number } | undefined {
  for (const { value, counts } of versions.filter(({ counts }) => counts.some((each) => sum(each) > 0))) {
    const isAnsweredElsewhere = (j: number): boolean =>
      versions.some((other) => sum(other.counts[j]) > MIN_ANSWERED_SHARE * other.size);
    const item = counts.findIndex((each, j) => sum(each) === 0 && isAnsweredElsewhere(j));
    if (item >= 0) return { value, item };
  }
  return undefined;
}

/**
 * Returns the values of two `versions` whose examinees evidently had different keys or item orders, if there are
 * any. A weaker group also prefers some distractors, so a column that is not `isVersionHeader` needs far more evidence.
 */
export function findConflictingVersions(
  responses: Responses,
  versions: readonly Version[],
  isVersionHeader: boolean,
): string[] | undefined {
  const scores = versions.length > 1 ? responses.items.map((item) => [...getRawScores(item)]) : [];
  const areConflicting = (left: CategoryCounts, right: CategoryCounts): boolean => {
    const common = [...scores.keys()].filter(
      (j) => responses.items[j].status !== 'dropped' && Math.min(sum(left[j]), sum(right[j])) > 0,
    );
    const marked = common.filter((j) => responses.items[j].format !== 'scored');
    const chiSquares = marked.map((j) => computeKeyConflict(left[j], right[j], scores[j]));
    const conflictCount = chiSquares.filter((value) => value >= MIN_CHI_SQUARE).length;
    if (!isVersionHeader) {
      const [leftAgreement, rightAgreement] = [left, right].map((counts) =>
        mean(marked.map((j) => Math.max(...counts[j]) / sum(counts[j]))),
      );
      const ratio = Math.min(leftAgreement / rightAgreement, rightAgreement / leftAgreement);
      return conflictCount >= Math.max(5, 0.4 * marked.length) && ratio >= MIN_AGREEMENT_RATIO;
    }
    const gaps = marked
      .filter((_, n) => chiSquares[n] < MIN_CHI_SQUARE)
      .map((j) => computeMeanScore(left[j], scores[j]) - computeMeanScore(right[j], scores[j]));
    const areEquallyAble = Math.abs(mean(gaps)) < MAX_EQUAL_GAP;
    return (
      conflictCount >= Math.max(3, 0.25 * marked.length) ||
      (areEquallyAble && (conflictCount >= 3 || marked.some((j) => areDecisivelyDifferent(left[j], right[j])))) ||
      haveUnrelatedDifficulties([left, right], scores, common)
    );
  };
  for (const [n, left] of versions.entries()) {
    const right = versions.slice(n + 1).find(({ counts }) => areConflicting(left.counts, counts));
    if (right) return [left.value, right.value];
  }
  return undefined;
}
