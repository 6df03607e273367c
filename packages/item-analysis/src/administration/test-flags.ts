import { createPresentationOrderLookup, hasAnyAnswer, INVALID, OMITTED, type Responses } from '@itemwise/responses';
import type { TestFlag } from '@itemwise/schemas';
import type { RawScoreLayout } from '../classical/raw-score-layout';
import { createFlag } from '../flags';
import { sampleExamineeIndices } from '../sample';
import { BLANK, POSITIVE, TrailingBlanks, TrailingZeros, ZERO } from './speededness';
import { hasSpikeAtZero, type ScoreFrequencies, testZeroInflation } from './zero-scores';

/** Larger groups are sampled. That still finds a block of zero scores of about one examinee in a thousand. */
const MAX_SAMPLE_SIZE = 20_000;
const SAMPLE_SEED = 1;
// Large samples make every test significant, so each flag also requires a minimum effect size.
const MAX_ZERO_INFLATION_P = 0.02;
const MIN_ZERO_INFLATION_RATIO = 2.5;
const MAX_ZERO_RUN_P = 0.001;
const MIN_ZERO_RUN_ODDS_RATIO = 2;
/** The minimum excess of examinees who do not finish, as a proportion and as a count. */
const MIN_UNFINISHED_PROPORTION = 0.05;
const MIN_UNFINISHED_COUNT = 3;

/** Calls `visit` with each examinee's outcomes on the scored items, in presentation order. The buffer is reused. */
function forEachOutcomeSequence(
  responses: Responses,
  { starts, points, isScored }: RawScoreLayout,
  examinees: Uint32Array,
  visit: (outcomes: Uint8Array, positiveCount: number, formIndex: number) => void,
): void {
  const { items, forms, examineeForms, offsets, cells } = responses;
  const getPresentationOrder = createPresentationOrderLookup(responses);
  const buffer = new Uint8Array(items.length);
  for (const i of examinees) {
    const form = forms[examineeForms[i]];
    let length = 0;
    let positiveCount = 0;
    for (const k of getPresentationOrder(i)) {
      if (!isScored[form[k]]) continue;
      const cell = cells[offsets[i] + k];
      const isPositive = points[starts[form[k]] + ((cell - INVALID) & OMITTED)] > 0;
      buffer[length++] = isPositive ? POSITIVE : cell === OMITTED ? BLANK : ZERO;
      positiveCount += Number(isPositive);
    }
    if (length > 0) visit(buffer.subarray(0, length), positiveCount, examineeForms[i]);
  }
}

/** Flags a block of all-zero examinees, and speededness with unreached items left blank or coded as zero. */
export function findTestFlags(responses: Responses, layout: RawScoreLayout): TestFlag[] {
  const respondents = responses.examineeForms.map((_, i) => i).filter((i) => hasAnyAnswer(responses, i));
  const sample = sampleExamineeIndices(respondents, MAX_SAMPLE_SIZE, SAMPLE_SEED);
  const frequencies: ScoreFrequencies = new Map();
  const trailingBlanks = new TrailingBlanks();
  const trailingZeros = new TrailingZeros(responses.items.length);
  forEachOutcomeSequence(responses, layout, sample, (outcomes, positiveCount, formIndex) => {
    frequencies.getOrInsertComputed(outcomes.length, (length) => new Float64Array(length + 1))[positiveCount]++;
    trailingBlanks.add(outcomes);
    if (positiveCount > 0) trailingZeros.add(outcomes, positiveCount, formIndex);
  });

  const flags: TestFlag[] = [];
  const inflation = hasSpikeAtZero(frequencies) && testZeroInflation(frequencies);
  if (
    inflation &&
    inflation.p < MAX_ZERO_INFLATION_P &&
    inflation.zeroCount >= MIN_ZERO_INFLATION_RATIO * inflation.expectedZeroCount
  ) {
    const proportion = inflation.zeroCount / sample.length;
    const expectedProportion = inflation.expectedZeroCount / sample.length;
    flags.push(createFlag('problem', { code: 'all-zero-examinees', parameters: { proportion, expectedProportion } }));
  }
  const minUnfinishedCount = Math.max(MIN_UNFINISHED_COUNT, MIN_UNFINISHED_PROPORTION * sample.length);
  const { count, expectedCount } = trailingBlanks;
  // Three Poisson standard deviations allow for chance in a small group with many omissions.
  if (count - expectedCount >= Math.max(minUnfinishedCount, 3 * Math.sqrt(expectedCount)))
    flags.push(createFlag('problem', { code: 'speeded-blanks', parameters: { proportion: count / sample.length } }));
  const zeroRuns = trailingZeros.count >= minUnfinishedCount ? trailingZeros.computeResult() : undefined;
  // The odds ratio is absent if it is 0 or infinite.
  if (
    zeroRuns &&
    zeroRuns.p < MAX_ZERO_RUN_P &&
    zeroRuns.effectSize < 0 &&
    (zeroRuns.oddsRatio ?? Infinity) >= MIN_ZERO_RUN_ODDS_RATIO
  ) {
    const proportion = trailingZeros.count / sample.length;
    flags.push(createFlag('problem', { code: 'speeded-zeros', parameters: { proportion } }));
  }
  return flags;
}
