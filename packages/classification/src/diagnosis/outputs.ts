import {
  type Attribute,
  type Classification,
  createQMatrixTable,
  createTable,
  type DiagnosisModel,
  type DiagnosisResult,
  type DiagnosisSummary,
  hasOptionOrStepRows,
  InputError,
  type Outputs,
  type OutputTable,
  type Profiles,
  type QMatrixValidation,
} from '@itemwise/schemas';
import { createModelTables } from './model-tables';

const RESERVED_COLUMNS = ['id', 'tied', 'distance', 'probability', 'status'];

/** Throws if an attribute name collides with another column of `profiles.csv`. */
export function checkAttributeNames(names: readonly string[]): void {
  const attributeMasteries = new Set([...RESERVED_COLUMNS, ...names]);
  const conflictingName = names.find(
    (name) =>
      RESERVED_COLUMNS.includes(name) ||
      names.includes(/^(.*)_(lowest|highest|next|p\d+)$/.exec(name)?.[1] ?? '') ||
      attributeMasteries.has(/^(?:gdd|likelihood)_(.*)$/.exec(name)?.[1] ?? ''),
  );
  if (conflictingName === undefined) return;
  throw new InputError({
    code: 'attribute-name-reserved',
    parameters: { attribute: conflictingName },
    file: 'Q-matrix',
  });
}

/** One classifier's output columns. An attribute's level is NaN where the tied profiles differ on it. */
function createClassificationColumns(result: Classification, attributes: Attribute[], prefix: string): OutputTable {
  const { lowest, highest, tied, distance, probability } = result;
  return [
    ...attributes.map(({ name }, k) => ({
      name,
      values: lowest[k].map((level, i) => (level === highest[k][i] ? level : NaN)),
    })),
    { name: 'tied', values: tied },
    ...(distance ? [{ name: 'distance', values: distance }] : []),
    ...(probability ? [{ name: 'probability', values: probability }] : []),
  ].map(({ name, values }) => ({ name: prefix + name, values }));
}

/** `profiles.csv`. Its columns depend on the model and the carried columns' names alone. */
export function profilesTable(profiles: Profiles): OutputTable {
  const { attributes, comparison, levelProbabilities, misconceptions } = profiles;
  const formatMisconceptions = (_: string, i: number): string =>
    (misconceptions ?? []).flatMap(({ name, choiceCounts }) => (choiceCounts[i] > 0 ? name : [])).join('|');
  const columns: OutputTable = [
    { name: 'id', values: profiles.ids },
    ...createClassificationColumns(profiles, attributes, ''),
    { name: 'status', values: profiles.status },
    ...attributes.flatMap(({ name }, k) => [
      { name: `${name}_lowest`, values: profiles.lowest[k] },
      { name: `${name}_highest`, values: profiles.highest[k] },
      { name: `${name}_next`, values: profiles.next[k] },
      ...(levelProbabilities?.[k] ?? []).map((values, level) => ({ name: `${name}_p${level}`, values })),
    ]),
    ...(comparison ? createClassificationColumns(comparison, attributes, `${comparison.classifier}_`) : []),
    ...(misconceptions ? [{ name: 'misconceptions', values: profiles.ids.map(formatMisconceptions) }] : []),
  ];
  const usedNames = new Set(columns.map(({ name }) => name.toLowerCase()));
  const carried = [...profiles.carried].map(([name, values]) => ({
    name: usedNames.has(name.toLowerCase()) ? `input_${name}` : name,
    values,
  }));
  return [...columns, ...carried];
}

/**
 * Mastery by classifier and group, as in Table 12 of Sun et al. (2013). The overall rows come first, with a null group.
 */
function createMasteryTable({ classifiers, attributes, classified }: DiagnosisSummary): OutputTable {
  const rows = classifiers.flatMap(({ classifier, mastery, groups }) =>
    [{ group: null, examinees: classified, mastery }, ...groups].flatMap(({ mastery: attributeMasteries, ...group }) =>
      attributeMasteries.map((attribute) => ({ classifier, ...group, ...attribute })),
    ),
  );
  const levels = Array.from(
    { length: 1 + Math.max(...attributes.map(({ topLevel }) => topLevel)) },
    (_, level) => level,
  );
  return [
    ...createTable(rows, {
      classifier: (row) => row.classifier,
      group: (row) => (row.group === '' ? '(blank)' : row.group),
      examinees: (row) => row.examinees,
      attribute: (row) => row.attribute,
      mean: (row) => row.mean,
      undecided: (row) => row.undecided,
    }),
    ...levels.map((level) => ({ name: `level_${level}`, values: rows.map((row) => row.levels[level] ?? null) })),
  ];
}

export function validationOutputs({ findings, suggested }: QMatrixValidation): Outputs {
  const table = createTable(findings, {
    item: (row) => row.item,
    ...(hasOptionOrStepRows(suggested) && { option: (row) => row.option, step: (row) => row.step }),
    attribute: (row) => row.attribute,
    stated: (row) => row.stated,
    suggested: (row) => row.suggested,
    evidence: (row) => row.evidence,
  });
  return { 'q-matrix-validation.csv': { table }, 'suggested-q-matrix.csv': { table: createQMatrixTable(suggested) } };
}

/** The output files of a diagnosis, except the per-examinee `profiles.csv`. */
export function createDiagnosisSummaryOutputs(model: DiagnosisModel, summary: DiagnosisSummary): Outputs {
  return {
    'diagnosis.json': { json: model },
    'diagnosis-summary.json': { json: summary },
    'mastery.csv': { table: createMasteryTable(summary) },
    ...createModelTables(model),
    ...(model.validation && validationOutputs(model.validation)),
  };
}

export function diagnosisOutputs({ model, profiles, summary }: DiagnosisResult): Outputs {
  return { 'profiles.csv': { table: profilesTable(profiles) }, ...createDiagnosisSummaryOutputs(model, summary) };
}
