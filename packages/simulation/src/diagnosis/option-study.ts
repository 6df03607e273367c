import * as z from 'zod';
import { alignColumns } from '@itemwise/classification';
import { mean, variance } from '@itemwise/numerics';
import { type Control, createTable, formatDecimal, type Outputs, parseInput } from '@itemwise/schemas';
import { createOptionConditions } from './conditions';
import { compareOptionsReplication } from './rule-replication';
import { replicationSettingsSchema, runReplications } from './run-replications';

export const optionStudySchema = replicationSettingsSchema.extend({
  replications: replicationSettingsSchema.shape.replications.unwrap().default(10),
  /** Each proportion of the option rows to replace with a wrong row. */
  wrongRows: z.array(z.number().min(0).max(0.5)).min(1).max(10).default([0, 0.1, 0.25]),
});
export type OptionStudyOptions = z.input<typeof optionStudySchema> & Control;

export interface OptionStudy {
  settings: z.output<typeof optionStudySchema>;
  /** Errors are rates of wrong profiles, as means over the replications. */
  conditions: {
    format: string;
    slippage: number;
    wrongRows: number;
    rightWrongErrors: number;
    optionErrors: number;
    /** The proportion of the errors under right/wrong scoring that is saved, and its Monte Carlo standard error. */
    saved: number;
    savedSe: number;
  }[];
}

/** Compares diagnosis option by option with right/wrong scoring of the same answers. */
export async function studyOptions(options: OptionStudyOptions = {}): Promise<OptionStudy> {
  const settings = parseInput(optionStudySchema, options, 'settings');
  const design = createOptionConditions();
  const extra = { wrongRows: settings.wrongRows };
  const job = { name: 'compareOptionsReplication', run: compareOptionsReplication, extra } as const;
  const replications = await runReplications(job, design, settings, options);
  const conditions = design.flatMap(({ study: format, slippage }, c) =>
    settings.wrongRows.map((wrongRows, n) => {
      const rightWrongErrors = mean(replications[c].map(({ rightWrong }) => rightWrong));
      const savings = replications[c].map(({ rightWrong, byOption }) => (rightWrong - byOption[n]) / rightWrongErrors);
      return {
        format,
        slippage,
        wrongRows,
        rightWrongErrors,
        optionErrors: mean(replications[c].map(({ byOption }) => byOption[n])),
        saved: mean(savings),
        savedSe: Math.sqrt(variance(savings) / savings.length),
      };
    }),
  );
  return { settings, conditions };
}

export function createOptionStudyOutputs(study: OptionStudy): Outputs {
  const table = createTable(study.conditions, {
    format: (row) => row.format,
    slippage: (row) => row.slippage,
    wrong_rows: (row) => row.wrongRows,
    right_wrong_errors: (row) => row.rightWrongErrors,
    option_errors: (row) => row.optionErrors,
    errors_saved: (row) => row.saved,
    errors_saved_se: (row) => row.savedSe,
  });
  return { 'study.csv': { table }, 'study.json': { json: study } };
}

export function describeOptionStudy({ settings, conditions }: OptionStudy): string {
  const formatRate = (rate: number, decimals: number = 0): string => `${formatDecimal(100 * rate, decimals)}%`;
  return [
    `Wrong profiles: the mean of ${settings.replications} replications (Monte Carlo standard error)`,
    alignColumns([
      ['Items', 'Slippage', 'Wrong option rows', 'Right/wrong', 'Option by option', 'Errors saved'],
      ...conditions.map((row) => [
        row.format,
        formatRate(row.slippage),
        formatRate(row.wrongRows),
        formatRate(row.rightWrongErrors, 1),
        formatRate(row.optionErrors, 1),
        `${formatRate(row.saved)} (${formatRate(row.savedSe)})`,
      ]),
    ]),
  ].join('\n');
}
