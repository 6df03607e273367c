import * as z from 'zod';
import { BLANK_RULES } from './definition';
import { MODEL_NAMES } from './items';
import { reportingSettingsSchema } from './reporting-rules';

/** Settings that decide which item models are fitted. */
export const modelSettingsSchema = z.object({
  model: z.enum(MODEL_NAMES).default('graded'),
  priors: z.enum(['hierarchical', 'weak', 'none']).default('hierarchical'),
  slopes: z.enum(['keyed', 'free']).default('keyed'),
  optionPairs: z.boolean().default(true),
});

/** The rules for blanks that a calibration saves, and that scoring follows unless its settings state others. */
export const omissionRulesSchema = z.object({
  /** What an omitted item earns: an average wrong answer, the worst response, or an average random response. */
  omitCredit: z.enum(['wrong', 'lowest', 'chance']).default('wrong'),
  /** What the blanks after an examinee's last answer mean. */
  notReached: z.enum(BLANK_RULES).default('omitted'),
  /** The minimum number of answered items for a score. Unstated: 1, or half the form if `notReached` is `not-administered`. */
  minimumAnswers: z.int().min(1).optional(),
});

export const calibrationSettingsSchema = modelSettingsSchema.extend({
  method: z.enum(['em', 'mcmc']).default('em'),
  standardErrors: z.boolean().default(true),
  maxIterations: z.number().int().min(1).max(100_000).default(500),
  chains: z.number().int().min(1).max(64).default(4),
  /** Draws kept from each chain. */
  draws: z.number().int().min(10).max(100_000).default(1000),
  seed: z
    .number()
    .int()
    .min(0)
    .max(2 ** 31 - 1)
    .default(1),
  /** Columns of the responses, used only when named. */
  group: z.string().optional(),
  weight: z.string().optional(),
  /** The value of the `group` column that DIF compares the other groups with. Unstated, the largest group. */
  referenceGroup: z.string().optional(),
  /** Whether DIF matches examinees again without the items that show DIF. It does unless this is false. */
  purify: z.boolean().optional(),
  /** A column of groups that each have their own mean and SD in calibration, or `none`. Unstated, the groups are the forms. */
  population: z.string().min(1).optional(),
  /** Whether calibration counts an omission as `omitCredit` scores it, or ignores it. */
  omitCalibration: z.enum(['as-scored', 'ignore']).default('as-scored'),
  ...omissionRulesSchema.shape,
  /** If stated, marked items keep the option model whatever `model` is. */
  markedModel: z.literal('option').optional(),
  /** The items that may be anchors. Unstated, every common item. */
  anchorItems: z.array(z.string()).min(1).optional(),
  /** Whether an anchor that has drifted is estimated anew, as it is unless this is stated, or only reported. */
  drift: z.enum(['release', 'report']).optional(),
  /** The D of D·a·(θ − b) in `item-bank.csv`. Unstated, 1. */
  logisticConstant: z.number().positive().optional(),
});

/** An unstated setting, other than `estimator`, is the calibration's. */
export const scoringSettingsSchema = z.object({
  estimator: z.enum(['eap', 'map', 'wle', 'ml']).default('eap'),
  omitCredit: omissionRulesSchema.shape.omitCredit.unwrap().optional(),
  notReached: z.enum(BLANK_RULES).optional(),
  minimumAnswers: omissionRulesSchema.shape.minimumAnswers,
  ...reportingSettingsSchema.shape,
});

export type ModelSettings = z.output<typeof modelSettingsSchema>;
export type CalibrationSettings = z.output<typeof calibrationSettingsSchema>;
export type CalibrationSettingsInput = z.input<typeof calibrationSettingsSchema>;
export type ScoringSettings = z.output<typeof scoringSettingsSchema>;
export type ScoringSettingsInput = z.input<typeof scoringSettingsSchema>;
export type Estimator = ScoringSettings['estimator'];
export type OmitCredit = CalibrationSettings['omitCredit'];

/** The column of the responses that `population` names, if it names one. */
export function getPopulationColumn({ population }: Pick<CalibrationSettings, 'population'>): string | undefined {
  return population === 'none' ? undefined : population;
}
