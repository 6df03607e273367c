import {
  createTable,
  describeSampling,
  type DimensionEstimates,
  formatCount,
  formatDecimal,
  formatGroupLabel,
  formatMessage,
  type IntervalEstimate,
  LIBRARY_CONTEXT,
  type MessageContext,
  type Outputs,
  type OutputTable,
  type PopulationFigures,
  type SurveyEstimates,
} from '@itemwise/schemas';
import type { PlausibleValues } from './analyse-sample';

export interface SurveyResult {
  estimates: SurveyEstimates;
  ids: string[];
  /** In the order of `ids`. NaN for an examinee who has no score. */
  plausibleValues: PlausibleValues;
}

interface GroupRow {
  group: string;
  examinees: number;
  figures: PopulationFigures | null;
}

const OVERALL_LABEL = 'all';
const MAX_DESCRIBED_ROWS = 12;

function listGroupRows({ groupNames }: SurveyEstimates, { groups }: DimensionEstimates): GroupRow[] {
  return groupNames.map((name, g) => ({
    group: formatGroupLabel(name),
    examinees: name.examinees,
    figures: groups[g],
  }));
}

function createFiguresTable(rows: GroupRow[], { scale }: SurveyEstimates, levels: string[]): OutputTable {
  const fields: Parameters<typeof createTable<GroupRow>>[1] = {
    group: ({ group }) => group,
    mean: ({ figures }) => figures?.mean.estimate,
    se: ({ figures }) => figures?.mean.se,
    sd: ({ figures }) => figures?.sd.estimate,
    sd_se: ({ figures }) => figures?.sd.se,
    lower: ({ figures }) => figures?.mean.lower,
    upper: ({ figures }) => figures?.mean.upper,
    examinees: ({ examinees }) => examinees,
    scale_mean: ({ figures }) => figures && scale.mean + scale.sd * figures.mean.estimate,
    scale_se: ({ figures }) => scale.sd * (figures?.mean.se ?? NaN),
  };
  levels.forEach((level, k) => {
    fields[`share_${level}`] = ({ figures }) => figures?.levels[k].estimate;
    fields[`share_${level}_se`] = ({ figures }) => figures?.levels[k].se;
  });
  return createTable(rows, fields);
}

/** The tables of one dimension, by file name. Without a group column, the only group is everyone. */
function createDimensionTables(estimates: SurveyEstimates, dimension: DimensionEstimates): Record<string, OutputTable> {
  const levels = dimension === estimates ? estimates.levels : [];
  const overall = [{ group: OVERALL_LABEL, examinees: estimates.examinees, figures: dimension.overall }];
  const groups = listGroupRows(estimates, dimension);
  return {
    'group-estimates.csv': createFiguresTable(groups.length > 0 ? groups : overall, estimates, levels),
    ...(groups.length > 0 && {
      'overall-estimates.csv': createFiguresTable(overall, estimates, levels),
      'group-differences.csv': createTable(dimension.differences, {
        group: ({ group }) => groups[group].group,
        reference: ({ reference }) => groups[reference].group,
        difference: ({ estimate }) => estimate,
        se: ({ se }) => se,
        lower: ({ lower }) => lower,
        upper: ({ upper }) => upper,
      }),
    }),
    'regression.csv': createTable(dimension.regression, {
      term: ({ term }) => term,
      estimate: ({ estimate }) => estimate,
      se: ({ se }) => se,
    }),
  };
}

/** Joins the domains' tables of each name, after a column `domain`. */
function createDomainOutputs(estimates: SurveyEstimates): Outputs {
  const { domains } = estimates;
  const tables = domains.map((domain) => createDimensionTables(estimates, domain));
  return Object.fromEntries(
    Object.entries(tables.at(0) ?? {}).map(([file, columns]) => {
      const names = domains.flatMap(({ name }, d) => Array.from(tables[d][file][0].values, () => name));
      const joined = columns.map(({ name }, k) => ({
        name,
        values: tables.flatMap((table) => Array.from(table[file][k].values)),
      }));
      return [`domain-${file}`, { table: [{ name: 'domain', values: names }, ...joined] }];
    }),
  );
}

export function createSurveyOutputs({ estimates, ids, plausibleValues }: SurveyResult): Outputs {
  const createColumns = (prefix: string, sets: Float64Array[]): OutputTable =>
    sets.map((values, m) => ({ name: `${prefix}pv${m + 1}`, values }));
  const table = [
    { name: 'id', values: ids },
    ...createColumns('', plausibleValues.overall),
    ...plausibleValues.domains.flatMap(({ name, values }) => createColumns(`${name}_`, values)),
  ];
  const tables = Object.entries(createDimensionTables(estimates, estimates));
  return {
    ...Object.fromEntries(tables.map(([name, columns]) => [name, { table: columns }])),
    ...createDomainOutputs(estimates),
    'plausible-values.csv': { table },
    'estimates.json': { json: estimates },
  };
}

const formatEstimate = ({ estimate, se }: IntervalEstimate): string =>
  `${formatDecimal(estimate, 3)} (SE ${formatDecimal(se, 3)})`;

/** Returns a plain-text summary of the estimates, on the θ scale. */
export function describeSurvey(estimates: SurveyEstimates, context: MessageContext = LIBRARY_CONTEXT): string {
  const { examinees, plausibleValues, overall, differences, warnings } = estimates;
  const groups = listGroupRows(estimates, estimates);
  const rows = [{ group: 'Everyone', examinees, figures: overall }, ...groups];
  return [
    `Estimated the population from ${formatCount(examinees, 'examinee')}, with ${formatCount(plausibleValues, 'plausible value')} each. ${describeSampling(estimates)}`,
    ...rows
      .slice(0, MAX_DESCRIBED_ROWS)
      .flatMap(({ group, figures }) =>
        figures ? `  ${group}: mean ${formatEstimate(figures.mean)}, SD ${formatDecimal(figures.sd.estimate, 3)}` : [],
      ),
    ...(rows.length > MAX_DESCRIBED_ROWS
      ? [`  …and ${formatCount(rows.length - MAX_DESCRIBED_ROWS, 'other group')}.`]
      : []),
    ...(differences.length > MAX_DESCRIBED_ROWS ? [] : differences).map(
      (difference) =>
        `  ${groups[difference.group].group} minus ${groups[difference.reference].group}: ${formatEstimate(difference)}`,
    ),
    ...warnings.map((warning) => `  Warning: ${formatMessage(warning, context)}`),
  ].join('\n');
}
