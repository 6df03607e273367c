import * as z from 'zod';
import { BLANK_RULES } from './definition';
import { domainModelSchema } from './domain-model';
import { CALIBRATION_FORMAT_VERSION, upgradeCalibration } from './format-upgrades';
import { formSchema, markedItemSchema, scoredItemSchema } from './items';
import { LIMITS } from './limits';
import { codedMessageSchema } from './messages/types';
import { posteriorSchema } from './posterior';
import { reportingRulesSchema } from './reporting-rules';
import { calibrationSettingsSchema } from './settings';

export const estimateSchema = z.object({
  /** `a`, `d1`…, `guess`; or `a_A`, `d_A`, `g_A_B`. */
  name: z.string(),
  estimate: z.number(),
  /** Absent if standard errors were not requested, and for a parameter that is `held`. */
  se: z.number().optional(),
  /** Why the parameter is fixed: it is the reference category's, is constrained to 0 by the key, or is an anchor's. */
  held: z.enum(['reference', 'key', 'anchor']).optional(),
  /** From MCMC: the central 95% credible interval, and the chains' diagnostics. */
  lower: z.number().optional(),
  upper: z.number().optional(),
  essBulk: z.number().optional(),
  essTail: z.number().optional(),
  rhat: z.number().optional(),
});

const calibratedItemFields = {
  /** The number of responses that the parameters were estimated from. An anchor keeps its original count. */
  answers: z.number().int(),
  /** Empty for an item that is dropped, credited or has constant responses. It then does not affect θ. */
  parameters: z.array(estimateSchema),
  /** The standard error of the difficulty b = −d1 / a, of a right/wrong item under a dichotomous model. */
  difficultySe: z.number().optional(),
  /** The most frequent raw score on an item that has responses but no parameters. */
  modalScore: z.number().optional(),
};

export const calibratedItemSchema = z.discriminatedUnion('format', [
  scoredItemSchema.extend(calibratedItemFields),
  markedItemSchema.safeExtend(calibratedItemFields),
]);

/** `shift` is the change in expected score, as a proportion of the item's range. */
const driftTestSchema = z.object({
  item: z.string(),
  chiSquare: z.number(),
  df: z.number(),
  p: z.number(),
  shift: z.number(),
});

/** The result of linking this calibration to an earlier scale through anchor items. */
export const linkSchema = z.object({
  anchors: z.array(z.string()),
  /** Anchors released for drift, in order of release. */
  released: z.array(driftTestSchema),
  /** Under `drift: 'report'`: the anchors that would have been released. */
  drifted: z.array(driftTestSchema).optional(),
  /** The shift of each anchor that has not drifted. */
  shifts: z.array(driftTestSchema.pick({ item: true, shift: true })).optional(),
  meanSe: z.number().optional(),
  sdSe: z.number().optional(),
});

const currentCalibrationSchema = z.object({
  formatVersion: z.literal(
    CALIBRATION_FORMAT_VERSION,
    `this release reads format versions 1 to ${CALIBRATION_FORMAT_VERSION}`,
  ),
  converged: z.boolean(),
  /** Without the prior. */
  logLikelihood: z.number(),
  iterations: z.number().int(),
  /** The number of examinees who answered at least one calibrated item. */
  examinees: z.number().int(),
  freeParameters: z.number().int(),
  settings: calibrationSettingsSchema,
  /** The calibration group's abilities: N(0, 1) unless anchors fix the scale. */
  population: z.object({ mean: z.number(), sd: z.number().positive() }),
  /** The groups that have their own mean and SD, on the scale of `population`. Absent if there is only one. */
  populations: z
    .array(
      z.object({
        name: z.string(),
        examinees: z.int(),
        mean: z.number(),
        sd: z.number().positive(),
        meanSe: z.number().optional(),
      }),
    )
    .optional(),
  link: linkSchema.optional(),
  /** Present if the scored items span at least two domains. The overall score does not depend on it. */
  domainModel: domainModelSchema.optional(),
  /** If absent, every rule has its default. */
  reporting: reportingRulesSchema.optional(),
  blank: z.enum(BLANK_RULES),
  missing: z.array(z.string()),
  id: z.string().optional(),
  forms: z.array(formSchema).optional(),
  items: z.array(calibratedItemSchema).max(LIMITS.items),
  /** The items of the anchors' calibrations that this test lacks. They can anchor a later test, and are not scored. */
  bank: z.array(calibratedItemSchema).optional(),
  posterior: posteriorSchema.optional(),
  /** The text of each warning about the calibration. */
  warnings: z.array(z.string()),
  /** The code and parameters of each of `warnings`. Absent in files that were written without them. */
  codedWarnings: z.array(codedMessageSchema).optional(),
});

/**
 * `calibration.json`: everything that scoring needs. A scored item's `model` is the one that it was fitted with.
 * Parsing upgrades an earlier format.
 */
export const calibrationSchema = z.preprocess(
  (stored: z.input<typeof currentCalibrationSchema>) => upgradeCalibration(stored),
  currentCalibrationSchema,
);

export type Estimate = z.output<typeof estimateSchema>;
export type CalibratedItem = z.output<typeof calibratedItemSchema>;
export type Link = z.output<typeof linkSchema>;
export type Calibration = z.output<typeof calibrationSchema>;
export type Population = Calibration['population'];
