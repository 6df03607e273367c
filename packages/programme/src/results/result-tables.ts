// The output files that have a row per examinee. They are built from stored results, one part at a time.
import { profilesTable } from '@itemwise/classification';
import type { ResultRows } from '@itemwise/database';
import { convertToScale, createScoresTable, createSubscoresTable } from '@itemwise/estimation';
import { personFitOutputs } from '@itemwise/item-analysis';
import type { AssessmentDefinition, OutputTable, RunSummary } from '@itemwise/schemas';
import { requireFound } from '../context';

export type TableBuilder = (results: ResultRows, summary: RunSummary) => OutputTable;

/** Replaces the scoring status `no-answers` with `withheld` or `too-few-answers` where those apply. */
function addUnscoredStatuses(table: OutputTable, { status }: ResultRows): OutputTable {
  const column = table.findIndex(({ name }) => name === 'status');
  const values = status.map((examineeStatus, i) =>
    examineeStatus === 'withheld' || examineeStatus === 'too-few-answers' ? examineeStatus : table[column].values[i],
  );
  return table.with(column, { name: 'status', values });
}

/** Builds the table of results.csv. A column whose name is already used gets an underscore suffix. */
function buildResultsTable(
  { scores, profiles, status, scaleScore, scaleSe, level }: ResultRows,
  { reporting }: RunSummary,
): OutputTable {
  const { levels, scale, domains } = reporting;
  const columns = new Map<string, OutputTable[number]['values']>(
    Object.entries({
      id: scores.ids,
      status,
      raw_score: scores.rawScore,
      scale_score: scaleScore,
      scale_se: scaleSe,
      ...(levels.length > 0 && { level: Array.from(level, (k) => levels[k] ?? null) }),
    }),
  );
  const attributeColumns = (profiles?.attributes ?? []).map(({ name }, k): [string, Float64Array] => [
    name,
    profiles?.lowest[k].map((lowest, i) => (lowest === profiles.highest[k][i] ? lowest : NaN)) ?? new Float64Array(),
  ]);
  const subscoreColumns = (scores.subscores ?? [])
    .filter((_, d) => domains?.[d].addsValue)
    .map(({ name, theta }): [string, Float64Array] => [
      `${name}_scale_score`,
      theta.map((value) => convertToScale(value, scale)),
    ]);
  for (const [preferredName, values] of [...subscoreColumns, ...attributeColumns, ...scores.carried]) {
    let name = preferredName;
    while (columns.has(name)) name += '_';
    columns.set(name, values);
  }
  return [...columns].map(([name, values]) => ({ name, values }));
}

function buildScoresTable(results: ResultRows, { reporting }: RunSummary): OutputTable {
  const table = createScoresTable(results.scores, { columns: results, reporting });
  return addUnscoredStatuses(table, results);
}

function buildStoredPersonFitTable({ fit, scores }: ResultRows): OutputTable {
  const output = personFitOutputs({ ...requireFound(fit, 'person fit'), ids: scores.ids })['person-fit.csv'];
  return 'table' in output ? output.table : [];
}

/** Returns the table builders, by file name, of the files with a row per examinee. */
export function listTableBuilders(
  { qMatrix, personFit }: AssessmentDefinition,
  { reporting }: RunSummary,
): Map<string, TableBuilder> {
  const files = new Map<string, TableBuilder>([
    ['results.csv', buildResultsTable],
    ['results.xlsx', buildResultsTable],
    ['scores.csv', buildScoresTable],
  ]);
  if (qMatrix)
    files.set('profiles.csv', (results) =>
      addUnscoredStatuses(profilesTable(requireFound(results.profiles, 'diagnosis')), results),
    );
  const { domains, scale } = reporting;
  if (domains) files.set('subscores.csv', ({ scores }) => createSubscoresTable(scores, scale));
  if (personFit) files.set('person-fit.csv', buildStoredPersonFitTable);
  return files;
}
