import * as z from 'zod';
import { alignColumns } from '@itemwise/classification';
import { mean, sum } from '@itemwise/numerics';
import { type Control, createTable, formatDecimal, type Outputs, parseInput } from '@itemwise/schemas';
import { createPaperConditions, createRuleConditions, type StudyCondition } from './conditions';
import { compareRulesReplication, type RuleResult } from './rule-replication';
import { replicationSettingsSchema, runReplications } from './run-replications';

export const ruleStudySchema = replicationSettingsSchema.extend({
  replications: replicationSettingsSchema.shape.replications.unwrap().default(10),
  /** `rules`: dichotomous data from each rule and a mixture. `paper`: the 36 conditions of Sun et al. (2013). */
  conditions: z.enum(['all', 'rules', 'paper']).default('all'),
});
export type RuleStudyOptions = z.input<typeof ruleStudySchema> & Control;

/** Means over the replications. `veryLikelyRight` is a proportion of the verdicts worded "Very likely". */
type ConditionResult = Pick<StudyCondition, 'study' | 'structure' | 'slippage'> & Omit<RuleResult, 'veryLikely'>;

export interface RuleStudy {
  settings: z.output<typeof ruleStudySchema>;
  conditions: ConditionResult[];
}

/** Compares the default diagnosis with the true rules, GDD-P and the Bayes classifier, and checks its claims. */
export async function studyRules(options: RuleStudyOptions = {}): Promise<RuleStudy> {
  const settings = parseInput(ruleStudySchema, options, 'settings');
  const design = [
    ...(settings.conditions === 'paper' ? [] : createRuleConditions()),
    ...(settings.conditions === 'rules' ? [] : createPaperConditions()),
  ];
  const job = { name: 'compareRulesReplication', run: compareRulesReplication, extra: {} } as const;
  const replications = await runReplications(job, design, settings, options);
  const conditions = design.map(({ study, structure, slippage }, c): ConditionResult => {
    const getValues = (name: keyof RuleResult): number[] => replications[c].map((result) => result[name]);
    return {
      study,
      structure,
      slippage,
      byDefault: mean(getValues('byDefault')),
      trueRules: mean(getValues('trueRules')),
      gdd: mean(getValues('gdd')),
      bayes: mean(getValues('bayes')),
      claimed: mean(getValues('claimed')),
      veryLikelyRight: sum(getValues('veryLikelyRight')) / sum(getValues('veryLikely')),
    };
  });
  return { settings, conditions };
}

export function createRuleStudyOutputs(study: RuleStudy): Outputs {
  const table = createTable(study.conditions, {
    study: (row) => row.study,
    structure: (row) => row.structure,
    slippage: (row) => row.slippage,
    default_cpcr: (row) => row.byDefault,
    true_rules_cpcr: (row) => row.trueRules,
    gdd_cpcr: (row) => row.gdd,
    bayes_cpcr: (row) => row.bayes,
    claimed_cpcr: (row) => row.claimed,
    very_likely_right: (row) => row.veryLikelyRight,
  });
  return { 'study.csv': { table }, 'study.json': { json: study } };
}

export function describeRuleStudy({ settings, conditions }: RuleStudy): string {
  const formatRate = (rate: number): string => formatDecimal(rate, 3);
  const formatSummary = (label: string, getValue: (row: ConditionResult) => number): string[] => {
    const values = conditions.map(getValue).filter(Number.isFinite);
    return [label, ...[mean(values), Math.min(...values), Math.max(...values)].map(formatRate)];
  };
  return [
    `Right profiles: the mean of ${settings.replications} replications, with ${settings.noise} noise`,
    alignColumns(
      [
        ['Data', 'Structure', 'Slippage', 'Default', 'True rules', 'GDD-P', 'Bayes', 'Claimed', '"Very likely" right'],
        ...conditions.map((row) => [
          row.study,
          row.structure,
          `${Math.round(100 * row.slippage)}%`,
          ...[row.byDefault, row.trueRules, row.gdd, row.bayes, row.claimed, row.veryLikelyRight].map(formatRate),
        ]),
      ],
      2,
    ),
    '',
    alignColumns([
      ['Over the conditions', 'Mean', 'Lowest', 'Highest'],
      formatSummary('Default minus true rules', (row) => row.byDefault - row.trueRules),
      formatSummary('Default minus GDD-P', (row) => row.byDefault - row.gdd),
      formatSummary('Default minus Bayes', (row) => row.byDefault - row.bayes),
      formatSummary(
        "Errors ÷ Bayes' (taken as at least 4%)",
        (row) => 1 + (row.bayes - row.byDefault) / Math.max(0.04, 1 - row.bayes),
      ),
      formatSummary('Absolute error of the claimed rate', (row) => Math.abs(row.claimed - row.byDefault)),
      formatSummary('"Very likely" verdicts that are right', (row) => row.veryLikelyRight),
    ]),
  ].join('\n');
}
