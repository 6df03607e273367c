import { clamp } from '@itemwise/numerics';
import { calibrationSettingsSchema, MARKED_FORMATS } from '@itemwise/schemas';
import * as z from 'zod';

export const FORMATS = ['right-wrong', 'steps', ...MARKED_FORMATS, 'mixed'] as const;
export const DESIGNS = ['one-form', 'random-forms', 'unequal-groups', 'multistage', 'adaptive'] as const;
export const FLAWS = [
  'none',
  'omissions',
  'speededness',
  'guessing',
  'left-skew',
  'right-skew',
  'miskey',
  'random-answers',
] as const;

/** For each structure of three domains, the true correlation between them. */
export const DOMAIN_CORRELATIONS = { distinct: 0.5, similar: 0.85, identical: 1 };
const DOMAIN_STRUCTURES = ['distinct', 'similar', 'identical'] as const;

export const SURVEY_NAMES = ['short-test', 'small-groups', 'linked-forms', 'clusters', 'replicates'] as const;

export interface ProgrammeCondition {
  examinees: number;
  /** The number of items that each examinee is given. */
  items: number;
  format: (typeof FORMATS)[number];
  design: (typeof DESIGNS)[number];
  flaw: (typeof FLAWS)[number];
  /** If present, the items take turns at three domains, and only the subscores are measured. */
  domains?: (typeof DOMAIN_STRUCTURES)[number];
}

/** If any list of levels is stated, the study crosses the lists, and takes the other factors from `BASE_LEVELS`. */
export const defaultsStudySettingsSchema = z.object({
  examinees: z.array(z.int().min(15).max(100_000)).min(1).optional(),
  items: z.array(z.int().min(8).max(200)).min(1).optional(),
  formats: z.array(z.enum(FORMATS)).min(1).optional(),
  designs: z.array(z.enum(DESIGNS)).min(1).optional(),
  flaws: z.array(z.enum(FLAWS)).min(1).optional(),
  domains: z.array(z.enum(DOMAIN_STRUCTURES)).min(1).optional(),
  /** The samples on which population estimates are checked. The standard set has all. */
  surveys: z.array(z.enum(SURVEY_NAMES)).min(1).optional(),
  /** Unstated, small samples get more replications than large ones. */
  replications: z.int().min(1).max(1000).optional(),
  seed: calibrationSettingsSchema.shape.seed,
});
export type DefaultsStudySettings = z.output<typeof defaultsStudySettingsSchema>;
type FactorLevels = Required<Omit<DefaultsStudySettings, 'replications' | 'seed' | 'surveys'>>;

const BASE_LEVELS: FactorLevels = {
  examinees: [600],
  items: [30],
  formats: ['single'],
  designs: ['one-form'],
  flaws: ['none'],
  domains: [],
};

/** The full factorial design has thousands of cells. Each entry crosses the factors that interact. */
const DEFAULT_CROSSINGS: Partial<FactorLevels>[] = [
  { examinees: [15, 25, 50, 100, 600], items: [8, 30], formats: ['right-wrong', 'steps', 'single', 'subset'] },
  { examinees: [50, 600], formats: ['elimination', 'choose', 'true-false', 'mixed'] },
  { examinees: [50, 600], items: [200], formats: ['right-wrong', 'single'] },
  { examinees: [10_000, 100_000], formats: ['right-wrong', 'single'] },
  { examinees: [50, 600], formats: ['right-wrong', 'single', 'subset'], flaws: [...FLAWS] },
  { examinees: [150, 3000], formats: ['right-wrong', 'single'], designs: [...DESIGNS] },
  { examinees: [1500], formats: ['mixed'], designs: [...DESIGNS], flaws: ['omissions', 'guessing', 'left-skew'] },
  { examinees: [25, 100, 600], formats: ['right-wrong', 'single', 'mixed'], domains: [...DOMAIN_STRUCTURES] },
  { examinees: [1500], formats: ['right-wrong'], designs: DESIGNS.slice(1), domains: ['distinct', 'identical'] },
  { flaws: ['omissions', 'guessing', 'left-skew'], domains: ['distinct', 'identical'] },
];

/** Unless `replications` is set, a condition simulates about this many examinees in all, within these bounds. */
const EXAMINEES_PER_CONDITION = 2000;
const MIN_REPLICATIONS = 3;
const MAX_REPLICATIONS = 40;

function crossLevels(levels: Partial<FactorLevels>): ProgrammeCondition[] {
  const getLevels = <Factor extends keyof FactorLevels>(factor: Factor): FactorLevels[Factor] =>
    levels[factor] ?? BASE_LEVELS[factor];
  const conditions = getLevels('designs').flatMap((design) =>
    getLevels('flaws').flatMap((flaw) =>
      getLevels('formats').flatMap((format) =>
        getLevels('items').flatMap((items) =>
          getLevels('examinees').map((examinees) => ({ design, flaw, format, items, examinees })),
        ),
      ),
    ),
  );
  const structures = getLevels('domains');
  if (structures.length === 0) return conditions;
  return structures.flatMap((domains) => conditions.map((condition) => ({ ...condition, domains })));
}

export function listSurveys({
  replications,
  seed,
  surveys,
  ...levels
}: DefaultsStudySettings): (typeof SURVEY_NAMES)[number][] {
  return surveys ?? (Object.values(levels).some(Boolean) ? [] : [...SURVEY_NAMES]);
}

export function listConditions({
  replications,
  seed,
  surveys,
  ...levels
}: DefaultsStudySettings): ProgrammeCondition[] {
  const conditions = (Object.values(levels).some(Boolean) ? [levels] : surveys ? [] : DEFAULT_CROSSINGS).flatMap(
    crossLevels,
  );
  return [...new Map(conditions.map((condition) => [JSON.stringify(condition), condition])).values()];
}

export function getDefaultReplicationCount({ examinees }: ProgrammeCondition): number {
  return clamp(Math.round(EXAMINEES_PER_CONDITION / examinees), MIN_REPLICATIONS, MAX_REPLICATIONS);
}
