import { decodeMarks, encodeMarks, getRawScores, listPermittedResponses } from '@itemwise/responses';
import { normalQuantile, sum } from '@itemwise/numerics';
import type { MarkedItem } from '@itemwise/schemas';
import type { RestScores } from './rest-scores';

/** A candidate key needs this response count and item-rest correlation, and Bonferroni-corrected significance. */
const MIN_RESPONSE_COUNT = 5;
const MIN_CORRELATION = 0.1;
const SIGNIFICANCE_LEVEL = 0.01;
/** The declared key is much worse if its correlation is at most this fraction of the best response's. */
const MAX_CORRELATION_RATIO = 0.7;
/** The z-scores at which a difference is significant, and at which an option's correlation determines its mark. */
const SIGNIFICANT_Z = 2;
const DECISIVE_Z = 3;

/** The response with the highest item-rest correlation, or undefined if that correlation is not significant. */
function findBestResponse(
  item: MarkedItem,
  restScores: RestScores,
  answerCount: number,
): { marks: number; correlation: number } | undefined {
  const total = sum(restScores.weights);
  const responses = listPermittedResponses(item);
  const correlations = responses.map((_, c) =>
    (restScores.weights[c] / total) * answerCount >= MIN_RESPONSE_COUNT
      ? restScores.computeCategoryCorrelation(c, total) || 0
      : 0,
  );
  const best = Math.max(...correlations);
  const comparisonCount = Math.max(1, correlations.filter((correlation) => correlation !== 0).length - 1);
  const threshold = Math.max(
    MIN_CORRELATION,
    normalQuantile(1 - SIGNIFICANCE_LEVEL / comparisonCount) / Math.sqrt(answerCount),
  );
  return best >= threshold ? { marks: responses[correlations.indexOf(best)], correlation: best } : undefined;
}

/**
 * Suggests a replacement key from the item-rest correlations of the options and of whole responses. The rest score
 * excludes the item, so the candidate is independent of the declared key. It is returned if the declared key correlates
 * much worse, or if every option on which the two differ significantly favours the candidate.
 */
export function suggestKey(
  item: MarkedItem,
  restScores: RestScores,
  answerCount: number,
  optionCorrelations: readonly number[],
): string[] | undefined {
  const bestResponse = findBestResponse(item, restScores, answerCount);
  if (!bestResponse) return undefined;
  const responses = listPermittedResponses(item);
  const scores = getRawScores(item);
  const optionZScores = optionCorrelations.map((correlation) => correlation * Math.sqrt(answerCount));
  // The best response is biased toward frequent responses, so a decisive option correlation overrides its mark.
  const adjustedMarks = optionZScores.reduce(
    (marks, z, k) => (z >= DECISIVE_Z ? marks | (1 << k) : z <= -DECISIVE_Z ? marks & ~(1 << k) : marks),
    bestResponse.marks,
  );
  const candidateMarks = responses.includes(adjustedMarks) ? adjustedMarks : bestResponse.marks;
  if (scores[responses.indexOf(candidateMarks)] === 1) return undefined;

  const keyMarks = encodeMarks(item, item.key);
  const supportZScores = optionZScores.flatMap((z, k) =>
    ((candidateMarks ^ keyMarks) >> k) & 1 ? [(keyMarks >> k) & 1 ? -z : z] : [],
  );
  const keyCorrelation = restScores.computeCorrelation(scores) || 0;
  const isKeyMuchWorse =
    keyCorrelation <= MAX_CORRELATION_RATIO * bestResponse.correlation &&
    bestResponse.correlation - keyCorrelation >= SIGNIFICANT_Z * Math.sqrt(2 / answerCount);
  const isKeySupported = keyCorrelation >= MIN_CORRELATION && supportZScores.every((z) => z <= -SIGNIFICANT_Z);
  const isCandidateSupported = candidateMarks === bestResponse.marks && supportZScores.every((z) => z >= SIGNIFICANT_Z);
  return (isKeyMuchWorse && !isKeySupported) || isCandidateSupported ? decodeMarks(item, candidateMarks) : undefined;
}
