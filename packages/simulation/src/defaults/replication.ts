import { hash } from 'node:crypto';
import { correlation, covariance, createRandom, mean, variance } from '@itemwise/numerics';
import {
  collectRunFlags,
  createFitPlan,
  createScoringPlan,
  createSummaryPlan,
  fitModels,
  scoreBatch,
  summarizeResults,
} from '@itemwise/pipeline';
import {
  assessmentDefinitionSchema,
  type Calibration,
  type Control,
  InputError,
  type ScaledResults,
} from '@itemwise/schemas';
import type { ProgrammeCondition } from './conditions';
import { GRADE_MEANS } from './designs';
import {
  EQUAL_GROUP_COLUMN,
  MISKEYED_ITEM_INDEX,
  type SimulatedProgramme,
  simulateProgramme,
  UNEQUAL_GROUP_COLUMN,
} from './simulate-programme';
import { measureSubscores, type SubscoreMeasures } from './subscore-measures';

const CUT = { level: 'Pass', score: 470 };
/** With fewer examinees, the groups are often too small for DIF. */
const MIN_DIF_EXAMINEES = 100;

export interface ProgrammeReplication {
  condition: ProgrammeCondition;
  seed: number;
  replication: number;
}

/** The results of one replication. Errors are in points of the default scale, and a measure that does not apply is absent. */
export interface Measures extends Partial<SubscoreMeasures> {
  /** 1 if the data were refused or the fit did not converge, and otherwise 0. */
  failed: number;
  /** The mean scale score minus the true mean. */
  bias?: number;
  /** The slope of the regression of the scale score on the true score. */
  slope?: number;
  rmse?: number;
  /** The residual SD of the true score, given θ, the scale score or the raw score on its best linear scale. */
  thetaError?: number;
  scaleScoreError?: number;
  rawScoreError?: number;
  /** θ's correlation with the true ability, minus the raw score's. */
  correlationGain?: number;
  /** The proportion of reported intervals that contain the true score. */
  coverage?: number;
  /** The squared correlation of θ with the true ability. */
  actualReliability?: number;
  claimedReliability?: number;
  /** The claimed empirical and marginal reliability, minus the actual. */
  reliabilityError?: number;
  marginalReliabilityError?: number;
  actualAccuracy?: number;
  claimedAccuracy?: number;
  accuracyError?: number;
  /** The reported difference between the highest and the lowest grade, divided by the true difference. */
  growthRatio?: number;
  /** The proportion of items flagged for DIF between unequal groups, minus that between random groups. No item has DIF. */
  extraDifRate?: number;
  /** 1 if a flag names the condition's flaw, and otherwise 0. */
  flawFlagged?: number;
  /** The proportion of sound items that have a flag of severity `problem`. */
  falseProblemRate?: number;
  /** 1 if a flag of the whole test names a flaw that is absent, and otherwise 0. */
  falseTestFlag?: number;
}

/** The codes of the run flags that name each flaw. */
const FLAW_FLAG_CODES: Partial<Record<ProgrammeCondition['flaw'], string[]>> = {
  speededness: ['speeded-blanks'],
  miskey: ['likely-miskey', 'likely-reversed', 'negative-discrimination'],
  'random-answers': ['low-reliability'],
};

/** Compares the results of the examinees who have a score with their true scores. */
function measureScores(
  { scaleScore, scaleLower, scaleUpper, level, scores }: ScaledResults,
  trueScores: Float64Array,
  grades: Uint8Array,
  { design }: ProgrammeCondition,
): Omit<Measures, 'failed'> & Required<Pick<Measures, 'actualReliability' | 'actualAccuracy'>> {
  const scoredIndices = [...scaleScore.keys()].filter((i) => !Number.isNaN(scaleScore[i]));
  const select = (values: Float64Array): number[] => scoredIndices.map((i) => values[i]);
  const computeMean = (getValue: (i: number) => number | boolean): number =>
    mean(scoredIndices.map((i) => Number(getValue(i))));
  const truth = select(trueScores);
  const [thetaCorrelation, scaleCorrelation, rawCorrelation] = [scores.theta, scaleScore, scores.rawScore].map(
    (values) => correlation(select(values), truth),
  );
  const computeResidualSd = (r: number): number => Math.sqrt(variance(truth) * (1 - r * r));
  const computeGrowth = (values: Float64Array): number => {
    const [lowest, highest] = [0, GRADE_MEANS.length - 1].map((grade) =>
      mean(scoredIndices.filter((i) => grades[i] === grade).map((i) => values[i])),
    );
    return highest - lowest;
  };
  return {
    bias: computeMean((i) => scaleScore[i] - trueScores[i]),
    slope: covariance(select(scaleScore), truth) / variance(truth),
    rmse: Math.sqrt(computeMean((i) => (scaleScore[i] - trueScores[i]) ** 2)),
    thetaError: computeResidualSd(thetaCorrelation),
    scaleScoreError: computeResidualSd(scaleCorrelation),
    rawScoreError: computeResidualSd(rawCorrelation),
    correlationGain: thetaCorrelation - rawCorrelation,
    coverage:
      scaleLower && scaleUpper && computeMean((i) => scaleLower[i] <= trueScores[i] && trueScores[i] <= scaleUpper[i]),
    actualReliability: thetaCorrelation ** 2,
    actualAccuracy: computeMean((i) => level[i] > 0 === Math.round(trueScores[i]) >= CUT.score),
    ...(design === 'unequal-groups' && { growthRatio: computeGrowth(scaleScore) / computeGrowth(trueScores) }),
  };
}

async function computeDifRate(
  { responses }: SimulatedProgramme,
  calibration: Calibration,
  group: string,
): Promise<number> {
  const saved = { ...calibration, settings: { ...calibration.settings, group } };
  const { itemAnalysis } = await fitModels(responses, { calibration: { saved }, itemAnalysis: true });
  return mean(itemAnalysis.items.map(({ flags }) => Number(flags.some(({ code }) => code === 'dif'))));
}

/** Runs the programme as the service runs an assessment whose definition has only items, forms and a cut. */
async function measureProgramme(
  programme: SimulatedProgramme,
  condition: ProgrammeCondition,
  control: Control,
): Promise<Measures> {
  const { responses, abilities, grades } = programme;
  const definition = assessmentDefinitionSchema.parse({ items: responses.items, ...responses.reading, cuts: [CUT] });
  const { calibration, review } = await fitModels(responses, createFitPlan(definition), control);
  const basis = { definition, withheld: [], calibration };
  const results = await scoreBatch(responses, createScoringPlan(basis), control);
  if (condition.domains) {
    const failed = Number(!calibration.converged || !calibration.domainModel?.converged);
    const { subscores = [] } = results.scaled.scores;
    return { failed, ...measureSubscores(calibration, subscores, programme.domainAbilities) };
  }
  const { scaled: summary } = await summarizeResults([results], createSummaryPlan(basis));

  const flawCodes = FLAW_FLAG_CODES[condition.flaw];
  const flawedItem = condition.flaw === 'miskey' ? responses.items[MISKEYED_ITEM_INDEX].name : undefined;
  const runFlags = collectRunFlags(calibration, review);
  const { empirical = NaN, marginal = NaN } = review.reliability;
  const claims = {
    failed: Number(!calibration.converged),
    claimedReliability: empirical,
    flawFlagged:
      flawCodes && Number(runFlags.some(({ code, item }) => flawCodes.includes(code) && item === flawedItem)),
    falseTestFlag: Number(review.flags?.some(({ code }) => !flawCodes?.includes(code)) ?? false),
  };
  if (condition.flaw === 'random-answers') return claims;

  const trueScores = abilities.map((ability) => definition.scale.mean + definition.scale.sd * ability);
  const claimedAccuracy = summary.scores.cutAccuracy[0].accuracy;
  const measures = measureScores(results.scaled, trueScores, grades, condition);
  return {
    ...claims,
    ...measures,
    reliabilityError: empirical - measures.actualReliability,
    marginalReliabilityError: marginal - measures.actualReliability,
    claimedAccuracy,
    falseProblemRate: mean(
      review.items
        .filter(({ item }) => item !== flawedItem)
        .map(({ flags }) => Number(flags[0]?.severity === 'problem')),
    ),
    accuracyError: claimedAccuracy - measures.actualAccuracy,
    ...(condition.examinees >= MIN_DIF_EXAMINEES && {
      extraDifRate:
        (await computeDifRate(programme, calibration, UNEQUAL_GROUP_COLUMN)) -
        (await computeDifRate(programme, calibration, EQUAL_GROUP_COLUMN)),
    }),
  };
}

/** The data depend only on the arguments, so a condition has the same results in any selection of conditions. */
export async function runProgrammeReplication(
  { condition, seed, replication }: ProgrammeReplication,
  { signal, threads }: Control,
): Promise<Measures> {
  const conditionSeed = hash('sha256', JSON.stringify([seed, condition]), 'buffer').readInt32BE();
  const programme = simulateProgramme(condition, createRandom(conditionSeed, replication));
  try {
    return await measureProgramme(programme, condition, { signal, threads });
  } catch (error) {
    if (error instanceof InputError) return { failed: 1 };
    throw error;
  }
}
