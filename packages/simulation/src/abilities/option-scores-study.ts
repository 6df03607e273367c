import { score } from '@itemwise/estimation';
import { selectExaminees } from '@itemwise/responses';
import { correlation, mean } from '@itemwise/numerics';
import {
  type Control,
  LIMITS,
  MARKED_FORMATS,
  type MarkedFormat,
  type MarkScores,
  parseInput,
  reportProgressAndYield,
} from '@itemwise/schemas';
import * as z from 'zod';
import {
  computeStandardError,
  drawReplicationSeeds,
  type Recovery,
  recoverySettingsSchema,
  RecoveryTally,
  refitModel,
  selectMethods,
} from './recovery';
import { simulate } from './simulate';

export const optionScoresSettingsSchema = recoverySettingsSchema.extend({
  formats: z
    .array(z.enum(MARKED_FORMATS))
    .min(1)
    .default([...MARKED_FORMATS]),
  items: z.number().int().min(3).max(200).default(20),
  options: z.number().int().min(2).max(LIMITS.multiMarkOptions).default(4),
  /** The published model has no pair terms. */
  optionPairs: z.boolean().default(false),
});

/** Scoring rules by their column in `scores.csv`, signed so that higher is better. */
const SCORING_RULES = {
  weighted_hamming: (marks) => marks.weightedHamming.map((distance) => -distance),
  exact_matches: (marks) => marks.exactMatches,
  options_right: (marks) => marks.optionsRight,
  plus_minus: (marks) => marks.plusMinus,
  formula_score: (marks) => marks.formulaScore,
  elimination_score: (marks) => marks.eliminationScore,
  hamming_theta: (marks) => marks.hammingTheta,
} satisfies Record<string, (marks: MarkScores) => Float64Array>;

export type OptionScoresStudyOptions = z.input<typeof optionScoresSettingsSchema> & Control;

/** Means over data sets, with their standard errors. */
export interface ScoreQuality {
  format: MarkedFormat;
  score: string;
  /** With true ability. */
  correlation: number;
  correlationSe: number;
  skewness: number;
  skewnessSe: number;
  /** Mean absolute skewness. */
  absoluteSkewness: number;
}

export interface OptionScoresStudy {
  settings: z.output<typeof optionScoresSettingsSchema>;
  recovery: (Recovery & { model: MarkedFormat })[];
  scores: ScoreQuality[];
}

function computeSkewness(values: Float64Array): number {
  const centre = mean(values);
  const computeMoment = (power: number): number => mean(values.map((value) => (value - centre) ** power));
  return computeMoment(3) / computeMoment(2) ** 1.5;
}

/** Each data set has two groups of `examinees`: items are calibrated on one, and the other is scored with EM's weights. */
export async function studyOptionScores(options: OptionScoresStudyOptions = {}): Promise<OptionScoresStudy> {
  const settings = parseInput(optionScoresSettingsSchema, options, 'settings');
  const { formats, examinees, items, optionPairs, replications } = settings;
  const study: OptionScoresStudy = { settings, recovery: [], scores: [] };
  const halves = [0, examinees].map((first) => Array.from({ length: examinees }, (_, n) => first + n));
  for (const format of formats) {
    const tallies = { em: new RecoveryTally('em'), mcmc: new RecoveryTally('mcmc') };
    const ruleResults = Object.entries(SCORING_RULES).map(([name, getScores]) => ({
      name,
      getScores,
      correlations: [] as number[],
      skewnesses: [] as number[],
    }));
    for (const [r, seed] of drawReplicationSeeds(settings, MARKED_FORMATS.indexOf(format)).entries()) {
      await reportProgressAndYield(options, format, r / replications);
      const data = simulate({
        seed,
        model: format,
        examinees: 2 * examinees,
        items,
        options: settings.options,
        optionPairs,
      });
      const [fitted, heldOut] = halves.map((half) => selectExaminees(data.responses, half));
      for (const method of selectMethods(r, settings)) {
        const calibration = await refitModel(fitted, data.calibration, { ...settings, method }, options);
        tallies[method].add(calibration, data.calibration);
        const marks = method === 'em' && (await score(heldOut, calibration)).marks;
        if (!marks) continue;
        for (const { getScores, correlations, skewnesses } of ruleResults) {
          correlations.push(correlation(getScores(marks), data.abilities.subarray(examinees)));
          skewnesses.push(computeSkewness(getScores(marks)));
        }
      }
    }
    study.recovery.push(
      ...Object.values(tallies).flatMap((tally) => tally.summarise().map((row) => ({ model: format, ...row }))),
    );
    study.scores.push(
      ...ruleResults.map(({ name, correlations, skewnesses }) => ({
        format,
        score: name,
        correlation: mean(correlations),
        correlationSe: computeStandardError(correlations),
        skewness: mean(skewnesses),
        skewnessSe: computeStandardError(skewnesses),
        absoluteSkewness: mean(skewnesses.map(Math.abs)),
      })),
    );
  }
  return study;
}
