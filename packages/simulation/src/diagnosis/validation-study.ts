import * as z from 'zod';
import { alignColumns } from '@itemwise/classification';
import { sum } from '@itemwise/numerics';
import { type Control, parseInput } from '@itemwise/schemas';
import { createDinaConditions, createPaperConditions, type StudyCondition } from './conditions';
import { replicationSettingsSchema, runReplications } from './run-replications';
import { validateReplication, type ValidationResult } from './replication';

const SLIPPAGE = 0.2;

export const validationStudySchema = replicationSettingsSchema.extend({
  replications: replicationSettingsSchema.shape.replications.unwrap().default(10),
  examinees: replicationSettingsSchema.shape.examinees.unwrap().default(2000),
  /** The share of Q entries that are made wrong. */
  falsified: z.number().min(0).max(0.5).default(0.05),
});
export type ValidationStudyOptions = z.input<typeof validationStudySchema> & Control;

export interface ValidationStudy {
  settings: z.output<typeof validationStudySchema>;
  conditions: (Pick<StudyCondition, 'study' | 'structure'> & ValidationResult)[];
  total: ValidationResult;
}

function sumValidationResults(results: ValidationResult[]): ValidationResult {
  const sumField = (name: keyof ValidationResult): number => sum(results.map((result) => result[name]));
  return {
    falsified: sumField('falsified'),
    found: sumField('found'),
    restored: sumField('restored'),
    sound: sumField('sound'),
    flagged: sumField('flagged'),
  };
}

/**
 * Falsifies entries of the Q-matrices of the paper's studies, and counts those that validation finds. DINA data is
 * tried without a hierarchy only: with one, a conjunctive item's entry for a prerequisite changes no response.
 */
export async function studyQMatrix(options: ValidationStudyOptions = {}): Promise<ValidationStudy> {
  const settings = parseInput(validationStudySchema, options, 'settings');
  const design = [
    ...createPaperConditions().filter(({ slippage }) => slippage === SLIPPAGE),
    ...createDinaConditions([SLIPPAGE]).filter(({ structure }) => structure === 'independent'),
  ];
  const job = {
    name: 'validateReplication',
    run: validateReplication,
    extra: { falsified: settings.falsified },
  } as const;
  const results = await runReplications(job, design, settings, options);
  const conditions = design.map(({ study, structure }, c) => ({
    study,
    structure,
    ...sumValidationResults(results[c]),
  }));
  return { settings, conditions, total: sumValidationResults(conditions) };
}

export function describeValidationStudy({ conditions, total }: ValidationStudy): string {
  const formatRate = (numerator: number, denominator: number): string =>
    denominator > 0 ? `${((100 * numerator) / denominator).toFixed(1)}%` : '–';
  const rows = [...conditions, { study: 'All', structure: '', ...total }].map(
    ({ study, structure, falsified, found, restored, sound, flagged }) => [
      study,
      structure,
      `${falsified}`,
      formatRate(found, falsified),
      formatRate(restored, falsified),
      `${sound}`,
      formatRate(flagged, sound),
    ],
  );
  return alignColumns(
    [['Study', 'Structure', 'False entries', 'Found', 'Put right', 'Sound entries', 'Flagged'], ...rows],
    2,
  );
}
