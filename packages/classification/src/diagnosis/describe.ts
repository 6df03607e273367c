import {
  CLASSIFIER_NAMES,
  describeLatentModel,
  type DiagnosisResult,
  formatCount,
  formatDecimal,
  formatMessage,
  formatPercent,
  formatQRowName,
  listWarnings,
  type MessageContext,
  type QMatrixValidation,
  type Rates,
} from '@itemwise/schemas';

const MAX_LISTED_FINDINGS = 10;

/** Formats rows as a text table. The first `labelColumnCount` columns are left-aligned, and the rest right-aligned. */
export function alignColumns(rows: string[][], labelColumnCount: number = 1): string {
  const widths = rows[0].map((_, c) => Math.max(...rows.map((row) => row[c].length)));
  const padCell = (cell: string, c: number): string =>
    c < labelColumnCount ? cell.padEnd(widths[c]) : cell.padStart(widths[c]);
  return rows.map((row) => row.map(padCell).join('  ').trimEnd()).join('\n');
}

export function describeValidation({ findings, examinees }: QMatrixValidation): string {
  const prefix = `The answers of ${formatCount(examinees, 'examinee')} contradict`;
  if (findings.length === 0) return `${prefix} no entry of the Q-matrix.`;
  const rows = findings
    .slice(0, MAX_LISTED_FINDINGS)
    .map(({ attribute, stated, suggested, evidence, ...row }) => [
      formatQRowName(row),
      attribute,
      `${stated}`,
      `${suggested}`,
      evidence.toFixed(1),
    ]);
  const truncationNote = findings.length > rows.length ? ', most clearly these' : '';
  return [
    `${prefix} ${findings.length} of the Q-matrix's entries${truncationNote}:`,
    alignColumns([['Item', 'Attribute', 'Stated', 'Suggested', 'Log Bayes factor'], ...rows], 2),
  ].join('\n');
}

export function describeDiagnosis(
  { model, summary }: Pick<DiagnosisResult, 'model' | 'summary'>,
  context?: MessageContext,
): string {
  const { attributes, classified, examinees, classifiers, agreement } = summary;
  const [primary, comparison] = classifiers;
  const formatRateColumn = (name: string, rateValues: Rates | undefined): string[][] =>
    rateValues ? [[name, ...rateValues.attributes.map(formatPercent), formatPercent(rateValues.profile)]] : [];
  const columns = [
    ['Attribute', ...attributes.map(({ name, topLevel }) => `${name} (0–${topLevel})`), 'Whole profile'],
    ['Mean level', ...primary.mastery.map(({ mean }) => formatDecimal(mean)), ''],
    ...formatRateColumn('Undecided', {
      profile: primary.tied,
      attributes: primary.mastery.map(({ undecided }) => undecided),
    }),
    ...formatRateColumn('Accuracy', primary.accuracy),
    ...formatRateColumn('Consistency', primary.consistency),
    ...(comparison
      ? [[`Mean, ${comparison.classifier}`, ...comparison.mastery.map(({ mean }) => formatDecimal(mean)), '']]
      : []),
    ...formatRateColumn('Agreement', agreement),
  ];
  const unansweredNote =
    examinees > classified ? ` ${formatCount(examinees - classified, 'examinee')} gave no answers.` : '';
  return [
    `Classified ${formatCount(classified, 'examinee')} into ${formatCount(model.profileCount, 'profile')}, on ` +
      `${formatCount(new Set(model.rules.map(({ item }) => item)).size, 'item')} (${CLASSIFIER_NAMES[primary.classifier]}).${unansweredNote}`,
    ...describeLatentModel(model),
    ...(model.modelChoice
      ? [`Item model by BIC: ${model.modelChoice.map(({ model, bic }) => `${model} ${bic.toFixed(0)}`).join(', ')}.`]
      : []),
    alignColumns(columns[0].map((_, r) => columns.map((column) => column[r]))),
    ...(model.validation ? [describeValidation(model.validation)] : []),
    ...listWarnings(summary).map((warning) => `  Warning: ${formatMessage(warning, context)}`),
  ].join('\n');
}
