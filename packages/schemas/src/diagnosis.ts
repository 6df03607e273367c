import * as z from 'zod';
import { calibrationSchema } from './calibration';
import { BLANK_RULES, hierarchySchema, idealResponseTableSchema, qMatrixSchema } from './definition';
import { DIAGNOSIS_FORMAT_VERSION, upgradeDiagnosis } from './format-upgrades';
import { formSchema, itemSchema, MODEL_NAMES } from './items';
import { LIMITS } from './limits';
import { codedMessageSchema } from './messages/types';
import { calibrationSettingsSchema } from './settings';
import { statisticSchema } from './statistic';

export const CLASSIFIERS = ['likelihood', 'gdd', 'gdd-domains', 'hamming', 'rule-space', 'ahm'] as const;
export const RULES = ['additive', 'conjunctive', 'disjunctive', 'main-effects', 'saturated'] as const;
/** `auto` chooses each item's rule from the answers, and `by-scores` from its score range and Q row. */
export const RULE_SETTINGS = ['auto', 'by-scores', ...RULES] as const;
export const PROFILE_STATUSES = ['classified', 'no-answers', 'too-few-answers'] as const;

export type Classifier = (typeof CLASSIFIERS)[number];
export type Rule = (typeof RULES)[number];
export type RuleSetting = (typeof RULE_SETTINGS)[number];
export type ProfileStatus = (typeof PROFILE_STATUSES)[number];

export const CLASSIFIER_NAMES: Record<Classifier, string> = {
  likelihood: 'likelihood classifier',
  gdd: 'GDD-P',
  'gdd-domains': 'GDD-P on correlated domains',
  hamming: 'unweighted distance',
  'rule-space': 'rule space',
  ahm: 'attribute hierarchy method',
};

export const diagnosisSettingsSchema = calibrationSettingsSchema
  .pick({ priors: true, slopes: true, seed: true, group: true, weight: true })
  .extend({
    classifier: z.enum(CLASSIFIERS).default('likelihood'),
    omitCredit: calibrationSettingsSchema.shape.omitCredit,
    rule: z.enum(RULE_SETTINGS).default('auto'),
    /** Whether to add latent levels of carelessness where BIC prefers them. By default, on unless `priors` is `none`. */
    carelessness: z.boolean().optional(),
    /**
     * `assessed`: each attribute's most probable level, or a range where the examinee's items cannot tell levels apart.
     * `profile`: the levels of the most probable profile, whatever the examinee was asked.
     */
    verdicts: z.enum(['assessed', 'profile']).default('assessed'),
    /** In an assessment whose windows are linked, whether the released diagnoses fix the parameters of later ones. */
    linkWindows: z.boolean().optional(),
    /** Also run a second classifier (GDD-P beside the likelihood classifier, else that one), and estimate consistency. */
    compare: z.boolean().default(true),
    /** Calibrate with each model for scored items, and select the one with the lowest BIC. */
    chooseModel: z.boolean().default(false),
    /** Look for Q entries that the responses contradict. */
    validateQMatrix: z.boolean().default(false),
  });

/** An attribute has the levels 0 to `topLevel`. */
export const attributeSchema = z.object({ name: z.string(), topLevel: z.number().int().min(1) });

/** An item's condensation rule and score range in a diagnosis. */
export const itemRuleSchema = z.object({
  item: z.string(),
  /** With a Q row for each step, the step's number from 1. It is tried at the score `bottom`, and passed at `top`. */
  step: z.number().int().min(1).optional(),
  /** `table`: user-supplied ideal responses. `single-choice` and `multi-mark`: a Q row for each option. */
  rule: z.enum([...RULES, 'table', 'single-choice', 'multi-mark']),
  /** A marked item is right or wrong, unless this makes its score the number of options judged rightly. */
  countsOptions: z.boolean(),
  /** The ideal scores with none, and with all, of the required attribute levels. */
  bottom: z.number(),
  top: z.number(),
  /** The score that one level earns, if it is not 1. */
  unit: z.number().positive().optional(),
  /** Whether a `multi-mark` item has pair terms. */
  optionPairs: z.boolean().optional(),
});

/** `share` of the examinees have `offset` added to their log odds of a slip, and `lean` to the log odds that a slip is upward. */
const carelessnessLevelSchema = z.object({
  share: z.number().positive().max(1),
  offset: z.number().min(-50).max(50),
  lean: z.number().min(-50).max(50),
});

const probabilitiesSchema = z.array(z.number().min(0).max(1));

/** The parameters of the likelihood classifier's latent class model. */
export const latentClassesSchema = z.object({
  /** Each profile's population proportion, in the order in which `design` lists profiles. */
  shares: probabilitiesSchema.max(LIMITS.profiles),
  /** In the order of the model's `rules`. */
  items: z.array(
    z.object({
      item: z.string(),
      scores: z.array(z.number()),
      /** Each class's ideal score. Under a rule without ideal scores, a number whose bit n says that the nth requirement or option is met. */
      classes: z.array(z.number()),
      /** `probabilities[class][score]`. */
      probabilities: z.array(probabilitiesSchema),
      /** With a Q row for each option, the response that each of `scores` belongs to. */
      responses: z.array(z.string()).optional(),
      /** A description of each class. */
      labels: z.array(z.string()).optional(),
      /** In the layout of `probabilities`. */
      standardErrors: z.array(z.array(statisticSchema)).optional(),
      /** The expected score of the highest class minus that of the lowest, as a proportion of the score range. */
      discrimination: z.number().optional(),
    }),
  ),
  /** Absent if examinees do not differ in carelessness. The items' probabilities are averages over these levels. */
  carelessness: z.array(carelessnessLevelSchema).max(16).optional(),
});

const pairMemberSchema = itemRuleSchema.pick({ item: true, step: true });

/** The fit of the latent class model. */
const diagnosisFitSchema = z.object({
  aic: z.number(),
  bic: z.number(),
  /** The root mean square, and the mean absolute value, of the residual correlations of all `pairCount` item pairs. */
  srmsr: z.number().optional(),
  madCor: z.number().optional(),
  pairCount: z.number().int(),
  /** The pairs with the largest |z|, in that order. `z` tests the Fisher-transformed correlations; `p` is Holm-adjusted. */
  pairs: z.array(
    z.object({
      first: pairMemberSchema,
      second: pairMemberSchema,
      examinees: z.number(),
      observed: z.number(),
      expected: z.number(),
      z: z.number(),
      p: z.number(),
    }),
  ),
});

/** A proportion of examinees, for the whole profile and for each attribute in order. */
export const ratesSchema = z.object({ profile: statisticSchema, attributes: z.array(statisticSchema) });

export const qMatrixValidationSchema = z.object({
  /** How many examinees the check used. */
  examinees: z.number().int(),
  /** The entries that the data contradict, strongest first. `evidence` is a log Bayes factor, from BIC. */
  findings: z.array(
    z.object({
      item: z.string(),
      option: z.string().optional(),
      step: z.number().int().optional(),
      attribute: z.string(),
      stated: z.number().int(),
      suggested: z.number().int(),
      evidence: z.number(),
    }),
  ),
  /** The Q-matrix with every suggestion applied. */
  suggested: qMatrixSchema,
});

const currentDiagnosisModelSchema = z.object({
  formatVersion: z.literal(
    DIAGNOSIS_FORMAT_VERSION,
    `this release reads format versions 1 to ${DIAGNOSIS_FORMAT_VERSION}`,
  ),
  /** Whether every fit that the main classifier rests on converged. */
  converged: z.boolean(),
  /** These three describe the latent class fit, where there is one. The log-likelihood is without the prior. */
  logLikelihood: z.number().optional(),
  iterations: z.number().int().optional(),
  freeParameters: z.number().int().optional(),
  fit: diagnosisFitSchema.optional(),
  /** The items whose parameters come from earlier diagnoses, and whether the profile proportions do too. */
  link: z.object({ items: z.array(z.string()), keptShares: z.boolean() }).optional(),
  /** Those in the fit who answered at least one item that counts. */
  examinees: z.number().int(),
  settings: diagnosisSettingsSchema,
  /** The classifier that runs beside `settings.classifier`. */
  comparison: z.enum(CLASSIFIERS).optional(),
  attributes: z.array(attributeSchema),
  profileCount: z.number().int(),
  /** For each classifier, how often two parallel tests would give the same result. */
  consistency: z.array(z.object({ classifier: z.enum(CLASSIFIERS), ...ratesSchema.shape })),
  /** The in-sample bias that is subtracted from the likelihood classifier's mean posterior probabilities to estimate its accuracy. */
  optimism: ratesSchema.optional(),
  /** Every posterior over the profiles is raised to 1 / `temperature` and normalised. Absent means 1. */
  temperature: z.number().min(1).optional(),
  /** The item models that were tried, best first. */
  modelChoice: z
    .array(
      z.object({
        model: z.enum(MODEL_NAMES),
        logLikelihood: z.number(),
        freeParameters: z.number().int(),
        bic: z.number(),
      }),
    )
    .optional(),
  validation: qMatrixValidationSchema.optional(),
  warnings: z.array(z.string()),
  /** The code and parameters of each of `warnings`. Absent in files that were written without them. */
  codedWarnings: z.array(codedMessageSchema).optional(),
  blank: z.enum(BLANK_RULES),
  missing: z.array(z.string()),
  id: z.string().optional(),
  forms: z.array(formSchema).optional(),
  items: z.array(itemSchema).max(LIMITS.items),
  qMatrix: qMatrixSchema,
  hierarchy: hierarchySchema.optional(),
  idealResponses: idealResponseTableSchema.optional(),
  /** One rule for each item, or step, that is used in classification. */
  rules: z.array(itemRuleSchema).min(1),
  latentClasses: latentClassesSchema.optional(),
  /** The item models behind GDD-P, rule space and the attribute hierarchy method. */
  calibration: calibrationSchema.optional(),
});

/**
 * `diagnosis.json`: all that classifying needs. It is also a test definition, for reading later responses. Parsing
 * upgrades an earlier format.
 */
export const diagnosisModelSchema = z.preprocess(
  (stored: z.input<typeof currentDiagnosisModelSchema>) => upgradeDiagnosis(stored),
  currentDiagnosisModelSchema,
);

export type CarelessnessLevel = z.output<typeof carelessnessLevelSchema>;
export type DiagnosisFit = z.output<typeof diagnosisFitSchema>;
export type DiagnosisSettings = z.output<typeof diagnosisSettingsSchema>;
export type DiagnosisSettingsInput = z.input<typeof diagnosisSettingsSchema>;
export type Attribute = z.output<typeof attributeSchema>;
export type ItemRule = z.output<typeof itemRuleSchema>;
export type LatentClasses = z.output<typeof latentClassesSchema>;
export type Rates = z.output<typeof ratesSchema>;
export type QMatrixValidation = z.output<typeof qMatrixValidationSchema>;
export type DiagnosisModel = z.output<typeof diagnosisModelSchema>;

/** One classifier's result. Each array has an entry per examinee, which is NaN for one with no answers. */
export interface Classification {
  classifier: Classifier;
  /** `lowest[attribute][examinee]`: the minimum level among the tied profiles. A level is determined where it equals `highest`.
   * An attribute is not assessed where the two span all its levels. */
  lowest: Float64Array[];
  highest: Float64Array[];
  /**
   * `reached[attribute][level − 1][examinee]`, under `assessed` verdicts: 1 if the reported level is that or higher, 0 if
   * it is lower, and the probability if a tie leaves it open. NaN if the form cannot distinguish it from the level below.
   */
  reached?: Float64Array[][];
  /** How many profiles fit best: 1 without a tie. */
  tied: Float64Array;
  /** The distance to the nearest profile. Absent for the likelihood classifier. */
  distance?: Float64Array;
  /** The posterior probability of the profile (in a tie, of any one of them), if the model has latent classes. */
  probability?: Float64Array;
}

export interface Misconception {
  name: string;
  choiceCounts: Float64Array;
}

/** The main classifier's result, in the order of the input. */
export interface Profiles extends Classification {
  attributes: Attribute[];
  ids: string[];
  status: ProfileStatus[];
  /** `next[attribute][examinee]`: the level to learn next. NaN at the top level, for a range, and while a prerequisite is lacking. */
  next: Float64Array[];
  /** `levelProbabilities[attribute][level][examinee]`, if the model has latent classes. */
  levelProbabilities?: Float64Array[][];
  comparison?: Classification;
  /** With a Q row for each option: for each wrong idea, the number of an examinee's choices that point to it. */
  misconceptions?: Misconception[];
  /** The responses' other columns. */
  carried: Map<string, string[]>;
}

/** Weighted, among those who were classified. */
const attributeMasterySchema = z.object({
  attribute: z.string(),
  /** The sum of the rates of "this level or higher". Under `verdicts: 'profile'`, a range counts as its midpoint. */
  mean: statisticSchema,
  /** The proportion at each level, from those rates. Under `verdicts: 'profile'`, a range counts in none. */
  levels: z.array(statisticSchema),
  /** The proportion of everyone with a range, or not assessed. */
  undecided: statisticSchema,
});
export type AttributeMastery = z.output<typeof attributeMasterySchema>;

const groupMasterySchema = z.object({
  group: z.string(),
  examinees: statisticSchema,
  mastery: z.array(attributeMasterySchema),
});

const classifierSummarySchema = z.object({
  classifier: z.enum(CLASSIFIERS),
  /** The proportion of examinees with tied profiles. */
  tied: statisticSchema,
  mastery: z.array(attributeMasterySchema),
  /** Empty unless a group column is named. */
  groups: z.array(groupMasterySchema),
  /** The commonest profiles, ties left out. */
  commonProfiles: z.array(z.object({ levels: z.array(statisticSchema), share: statisticSchema })),
  /** The estimated proportion classified correctly, if the model has latent classes. */
  accuracy: ratesSchema.optional(),
  consistency: ratesSchema.optional(),
});
export type ClassifierSummary = z.output<typeof classifierSummarySchema>;

/** Plain JSON, with no entry per examinee. */
export const diagnosisSummarySchema = z.object({
  attributes: z.array(attributeSchema),
  examinees: statisticSchema,
  classified: statisticSchema,
  group: z.string().optional(),
  weight: z.string().optional(),
  /** The main classifier, then the comparison if there is one. */
  classifiers: z.array(classifierSummarySchema),
  /** The proportion on whom the classifiers agree, among examinees whose profile (or attribute) is tied under neither. */
  agreement: ratesSchema.optional(),
  /** The model's warnings, and those about ties and accuracy. */
  warnings: z.array(z.string()),
  codedWarnings: z.array(codedMessageSchema).optional(),
});
export type DiagnosisSummary = z.output<typeof diagnosisSummarySchema>;

export interface DiagnosisResult {
  model: DiagnosisModel;
  profiles: Profiles;
  summary: DiagnosisSummary;
}

export const designSettingsSchema = diagnosisSettingsSchema.pick({ rule: true });
export type DesignSettingsInput = z.input<typeof designSettingsSchema>;
