import type { PersonFit, Profiles, ResultStatus, ScaledResults, Scores } from '@itemwise/schemas';

/** Results in columns. Every `Float64Array` in it, at any depth, has an entry per examinee. */
export interface ResultRows extends ScaledResults {
  /** Each examinee's row in the window, ascending. */
  rows: Float64Array;
  fit?: Omit<PersonFit, 'ids'>;
}

/** The string columns of `ResultRows`. Scores and profiles share their ids and carried columns. */
export interface ResultLabels {
  ids: string[];
  status: ResultStatus[];
  scoreStatus: Scores['status'];
  profileStatus: Profiles['status'];
  carried: [name: string, values: string[]][];
}

const LABEL_FIELDS = ['ids', 'status', 'carried'] as const satisfies (keyof Scores & keyof Profiles)[];
const LABEL_FIELD_SET = new Set<string>(LABEL_FIELDS);

export type Unlabelled<Value> = Omit<Value, (typeof LABEL_FIELDS)[number]>;

/** `ResultRows` without its string columns. */
export interface NumericResults extends Omit<Unlabelled<ResultRows>, 'scores' | 'profiles'> {
  scores: Unlabelled<Scores>;
  profiles?: Unlabelled<Profiles>;
}

/** Deep-copies `results` without the string columns, applying `replace` to each numeric column. */
function replaceColumns(results: NumericResults, replace: (column: Float64Array) => Float64Array): NumericResults {
  function copyValue(value: unknown): unknown {
    if (value instanceof Float64Array) return replace(value);
    if (Array.isArray(value)) return value.map(copyValue);
    if (typeof value !== 'object' || value === null) return value;
    const copy: Record<string, unknown> = {};
    for (const [field, entry] of Object.entries(value)) if (!LABEL_FIELD_SET.has(field)) copy[field] = copyValue(entry);
    return copy;
  }
  return copyValue(results) as NumericResults;
}

/** Lists the numeric columns. The order is the same for all results of one run, apart from `posterior`. */
export function listNumericColumns(results: NumericResults): Float64Array[] {
  const columns: Float64Array[] = [];
  replaceColumns(results, (column) => {
    columns.push(column);
    return column;
  });
  return columns;
}

export function getResultLabels({ status, scores, profiles }: ResultRows): ResultLabels {
  const { ids, carried } = scores;
  return { ids, status, scoreStatus: scores.status, profileStatus: profiles?.status ?? [], carried: [...carried] };
}

export function attachLabels({ scores, profiles, ...reported }: NumericResults, labels: ResultLabels): ResultRows {
  const shared = { ids: labels.ids, carried: new Map(labels.carried) };
  return {
    ...reported,
    status: labels.status,
    scores: { ...scores, ...shared, status: labels.scoreStatus },
    profiles: profiles && { ...profiles, ...shared, status: labels.profileStatus },
  };
}

/** Builds each string column with `buildColumn`, which receives a selector for that column. */
function mapLabels(
  template: ResultLabels,
  buildColumn: <Value>(selectColumn: (labels: ResultLabels) => Value[]) => Value[],
): ResultLabels {
  return {
    ids: buildColumn(({ ids }) => ids),
    status: buildColumn(({ status }) => status),
    scoreStatus: buildColumn(({ scoreStatus }) => scoreStatus),
    profileStatus: buildColumn(({ profileStatus }) => profileStatus),
    carried: template.carried.map(([name], k) => [name, buildColumn(({ carried }) => carried[k][1])]),
  };
}

export function sliceResults(results: ResultRows, from: number, to: number): ResultRows {
  const labels = getResultLabels(results);
  return attachLabels(
    replaceColumns(results, (column) => column.subarray(from, to)),
    mapLabels(labels, (selectColumn) => selectColumn(labels).slice(from, to)),
  );
}

/** Copies the results of the examinees at `indices`. */
export function selectResults(results: ResultRows, indices: readonly number[]): ResultRows {
  const labels = getResultLabels(results);
  return attachLabels(
    replaceColumns(results, (column) => Float64Array.from(indices, (i) => column[i])),
    mapLabels(labels, (selectColumn) => {
      const values = selectColumn(labels);
      return values.length === 0 ? values : indices.map((i) => values[i]);
    }),
  );
}

/** Only results with unreached items have a `posterior` of their own. This gives one to any, as their last columns. */
function ensurePosterior({ posterior, ...results }: ResultRows): ResultRows {
  return { ...results, posterior: posterior ?? { theta: results.scores.theta, se: results.scores.se } };
}

/** Concatenates slices of one run's results, consuming one at a time. They total at most `maxRowCount` rows. */
export function joinResults(slices: Iterable<ResultRows>, maxRowCount: number): ResultRows {
  let numbers: NumericResults | undefined;
  let columns: Float64Array[] = [];
  let rowCount = 0;
  const labels: ResultLabels[] = [];
  let hasPosterior = false;
  for (const slice of slices) {
    const completed = ensurePosterior(slice);
    hasPosterior ||= slice.posterior !== undefined;
    if (numbers === undefined) {
      numbers = replaceColumns(completed, () => new Float64Array(maxRowCount));
      columns = listNumericColumns(numbers);
    }
    listNumericColumns(completed).forEach((column, k) => columns[k].set(column, rowCount));
    rowCount += slice.rows.length;
    labels.push(getResultLabels(slice));
  }
  if (!numbers) throw new Error('Expected at least 1 slice of results; received 0.');
  if (!hasPosterior) delete numbers.posterior;
  return attachLabels(
    replaceColumns(numbers, (column) => column.subarray(0, rowCount)),
    mapLabels(labels[0], (selectColumn) => {
      const values: ReturnType<typeof selectColumn> = [];
      for (const slice of labels) for (const value of selectColumn(slice)) values.push(value);
      return values;
    }),
  );
}
