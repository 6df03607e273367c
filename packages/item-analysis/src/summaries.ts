import {
  describeModelFit,
  FLAG_TITLES,
  formatCount,
  formatList,
  formatMessage,
  type ItemAnalysis,
  type MessageContext,
  type ModelComparison,
  type PersonFit,
  type Reliability,
  TEST_FLAG_TITLES,
  type TestReview,
} from '@itemwise/schemas';

/** The maximum number of problems printed with their message. Other flags are listed by title. */
const MAX_DETAILED_PROBLEMS = 8;
/** Response patterns with Zh below this value are counted as aberrant. */
const UNUSUAL_ZH = -2;

function describeFlags({ items, flags: testFlags = [], notes }: ItemAnalysis, context?: MessageContext): string[] {
  const allFlags = items.flatMap(({ item, flags }) => flags.map((flag) => ({ item, ...flag })));
  const detailed = allFlags.filter(({ severity }) => severity === 'problem').slice(0, MAX_DETAILED_PROBLEMS);
  const others = allFlags.filter((flag) => flag.severity !== 'note' && !detailed.includes(flag));
  return [
    ...testFlags.map((flag) => `  ${TEST_FLAG_TITLES[flag.code]}: ${formatMessage(flag, context)}`),
    ...detailed.map(({ item, message }) => `  ${item}: ${message}`),
    ...Object.entries(FLAG_TITLES).flatMap(([code, title]) => {
      const names = new Set(others.filter((flag) => flag.code === code).map(({ item }) => item));
      return names.size > 0 ? `  ${title}: ${formatList([...names])}.` : [];
    }),
    ...notes.map((note) => `  Note: ${note}`),
  ];
}

function describeItems(
  verb: string,
  analysis: ItemAnalysis,
  reliability: Reliability,
  context: MessageContext | undefined,
  extraLines: string[] = [],
): string {
  const { items, dif } = analysis;
  const flaggedCount = items.filter(({ flags }) => flags.some(({ severity }) => severity !== 'note')).length;
  const coefficients = Object.entries(reliability).flatMap(([name, value]: [string, number | undefined]) =>
    value === undefined ? [] : `${name} ${value.toFixed(3)}`,
  );
  const verdicts = [
    (flaggedCount > 0 || !analysis.flags) && `${flaggedCount || 'none'} ${flaggedCount > 1 ? 'need' : 'needs'} a look`,
    analysis.flags && 'the test as a whole has a problem',
  ];
  const lines = [
    `${verb} ${formatCount(items.length, 'item')}: ${verdicts.filter(Boolean).join(', and ')}.`,
    coefficients.length > 0 && `  Reliability: ${coefficients.join(', ')}.`,
    dif &&
      `  DIF by "${dif.column}" compares ${formatCount(dif.groups.length - 1, 'group')} with the reference group, "${dif.reference}".`,
    ...extraLines,
    ...describeFlags(analysis, context),
  ];
  return lines.filter(Boolean).join('\n');
}

/** A plain-text summary of `analysis`. */
export function describeItemAnalysis(analysis: ItemAnalysis, context?: MessageContext): string {
  return describeItems('Analysed', analysis, { alpha: analysis.alpha }, context);
}

export function describeReview(review: TestReview, context?: MessageContext): string {
  const { sampled, examinees, reliability } = review;
  const samplingNote = `  Fit and curves rest on a random sample of ${formatCount(sampled, 'examinee')}.`;
  return describeItems('Reviewed', review, reliability, context, [
    `  Model fit: ${describeModelFit(review.modelFit)}`,
    ...(sampled < examinees ? [samplingNote] : []),
  ]);
}

export function describePersonFit({ zh }: PersonFit): string {
  const finiteValues = zh.filter((value) => !Number.isNaN(value));
  const unusualCount = finiteValues.filter((value) => value < UNUSUAL_ZH).length;
  return `Unusual answers (Zh below ${UNUSUAL_ZH}): ${unusualCount} of ${formatCount(finiteValues.length, 'examinee')}. Chance alone gives up to 2 in 100.`;
}

export function describeComparison({ models, best, examinees, folds }: ModelComparison): string {
  const rows = [
    ['Model', 'Parameters', 'AIC', 'BIC', ...(folds > 0 ? ['Held out', 'Gap (SE)'] : [])],
    ...models.map(({ name, converged, freeParameters, aic, bic, heldOut }, rank) => [
      converged ? name : `${name} (not converged)`,
      String(freeParameters),
      aic.toFixed(1),
      bic.toFixed(1),
      ...(heldOut ? [heldOut.logLikelihood.toFixed(1)] : []),
      ...(heldOut && rank > 0 ? [`${heldOut.gap.toFixed(1)} (${heldOut.gapSe.toFixed(1)})`] : []),
    ]),
  ];
  const widths = rows[0].map((_, k) => Math.max(...rows.map((row) => row[k]?.length ?? 0)));
  const bestByCriterion = Object.entries({ 'held-out likelihood': best.heldOut, AIC: best.aic, BIC: best.bic });
  return [
    `Compared ${formatCount(models.length, 'model')} on ${formatCount(examinees, 'examinee')}.`,
    ...rows.map(
      (row) => `  ${row.map((cell, k) => (k > 0 ? cell.padStart(widths[k]) : cell.padEnd(widths[k]))).join('  ')}`,
    ),
    ...bestByCriterion.flatMap(([criterion, name]) => (name === undefined ? [] : `  Best by ${criterion}: ${name}.`)),
  ].join('\n');
}
