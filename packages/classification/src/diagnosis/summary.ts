import { sum } from '@itemwise/numerics';
import { getCarriedColumn, parseWeights } from '@itemwise/responses';
import {
  addToThresholdTotals,
  type Attribute,
  type AttributeMastery,
  type Classification,
  type ClassifierSummary,
  createThresholdTotals,
  createWarningFields,
  type DiagnosisModel,
  type DiagnosisSettingsInput,
  type DiagnosisSummary,
  estimateMastery,
  listWarnings,
  type Profiles,
  type Rates,
  type ThresholdTotals,
} from '@itemwise/schemas';
import { listClassifiers } from '../classifiers/classify';
import { collectResultWarnings } from './warnings';

const MAX_COMMON_PROFILES = 10;

/** Weighted totals. `levels[attribute]` has one entry per level, and a final entry for undecided examinees. */
interface MasteryTally {
  examinees: number;
  weight: number;
  /** For each attribute, the weighted sum of the midpoints of the undecided examinees' ranges. */
  midpoints: Float64Array;
  levels: Float64Array[];
  thresholds: ThresholdTotals[];
}

interface ClassifierTally {
  all: MasteryTally;
  groups: Map<string, MasteryTally>;
  tied: number;
  /** Total weight per profile. The key encodes each level as one character code. */
  profiles: Map<string, number>;
  accuracy: Rates;
  /** For each attribute, the total weight in `accuracy`. */
  accuracyWeights: Float64Array;
}

const createZeroRates = (attributes: Attribute[]): Rates => ({ profile: 0, attributes: attributes.map(() => 0) });
const divideOrZero = (part: number, denominator: number): number => (denominator > 0 ? part / denominator : 0);

function createMasteryTally(attributes: Attribute[]): MasteryTally {
  const levels = attributes.map(({ topLevel }) => new Float64Array(topLevel + 2));
  const thresholds = attributes.map(({ topLevel }) => createThresholdTotals(topLevel));
  return { examinees: 0, weight: 0, midpoints: new Float64Array(attributes.length), levels, thresholds };
}

function addMastery(
  tally: MasteryTally,
  { lowest, highest, reached }: Classification,
  i: number,
  weight: number,
): void {
  tally.examinees++;
  tally.weight += weight;
  for (let k = 0; k < lowest.length; k++) {
    const levels = tally.levels[k];
    if (lowest[k][i] !== highest[k][i]) tally.midpoints[k] += (weight * (lowest[k][i] + highest[k][i])) / 2;
    levels[lowest[k][i] === highest[k][i] ? lowest[k][i] : levels.length - 1] += weight;
    if (reached) addToThresholdTotals(tally.thresholds[k], reached[k], i, weight);
  }
}

/** Under `assessed` verdicts, mastery comes from the threshold rates. Otherwise a range counts as its midpoint. */
function computeMastery(
  { weight, midpoints, levels, thresholds }: MasteryTally,
  { attributes, settings }: DiagnosisModel,
): AttributeMastery[] {
  return attributes.map(({ name, topLevel }, k) => {
    const levelWeights = [...levels[k].subarray(0, -1)];
    const undecided = divideOrZero(levels[k][topLevel + 1], weight);
    if (settings.verdicts === 'assessed')
      return { attribute: name, ...estimateMastery({ levels: levelWeights, thresholds: thresholds[k] }), undecided };
    const levelSum = sum(levelWeights.map((levelWeight, level) => level * levelWeight));
    return {
      attribute: name,
      mean: divideOrZero(levelSum + midpoints[k], weight),
      levels: levelWeights.map((levelWeight) => divideOrZero(levelWeight, weight)),
      undecided,
    };
  });
}

/**
 * Accumulates the posterior probability of the reported profile and levels. Under `assessed` verdicts, a tie or range is
 * right if it contains the truth, and an attribute that is not assessed is skipped. Otherwise a tie is a random pick.
 */
function addAccuracy(
  { accuracy, accuracyWeights }: ClassifierTally,
  isAssessedOnly: boolean,
  result: Classification,
  probabilities: Float64Array[][],
  i: number,
  weight: number,
): void {
  accuracy.profile += weight * (result.probability?.[i] ?? 0) * (isAssessedOnly ? result.tied[i] : 1);
  for (let k = 0; k < probabilities.length; k++) {
    const low = result.lowest[k][i];
    const high = result.highest[k][i];
    if (isAssessedOnly && high - low + 1 === probabilities[k].length) continue;
    accuracyWeights[k] += weight;
    for (let level = low; level <= high; level++)
      accuracy.attributes[k] += (weight * probabilities[k][level][i]) / (isAssessedOnly ? 1 : high - low + 1);
  }
}

/** Whether the examinee has tied profiles, or a range on an attribute that their form does not fully assess. */
function isUndecided({ lowest, highest, tied }: Classification, i: number): boolean {
  return tied[i] > 1 || lowest.some((levels, k) => levels[i] !== highest[k][i]);
}

function addAgreement(
  agreeing: Rates,
  decided: Rates,
  a: Classification,
  b: Classification,
  i: number,
  weight: number,
): void {
  let allEqual = true;
  for (let k = 0; k < a.lowest.length; k++) {
    if (a.lowest[k][i] !== a.highest[k][i] || b.lowest[k][i] !== b.highest[k][i]) continue;
    decided.attributes[k] += weight;
    if (a.lowest[k][i] === b.lowest[k][i]) agreeing.attributes[k] += weight;
    else allEqual = false;
  }
  if (isUndecided(a, i) || isUndecided(b, i)) return;
  decided.profile += weight;
  if (allEqual) agreeing.profile += weight;
}

/**
 * Summarises mastery, ties, accuracy and agreement over `shards`. `group` and `weight` name carried columns, and
 * default to the model's settings.
 */
export async function summariseProfiles(
  model: DiagnosisModel,
  shards: Iterable<Profiles> | AsyncIterable<Profiles>,
  { group, weight }: Pick<DiagnosisSettingsInput, 'group' | 'weight'> = model.settings,
): Promise<DiagnosisSummary> {
  const { attributes } = model;
  const classifiers = listClassifiers(model);
  const tallies = classifiers.map((): ClassifierTally => {
    return {
      all: createMasteryTally(attributes),
      groups: new Map(),
      tied: 0,
      profiles: new Map(),
      accuracy: createZeroRates(attributes),
      accuracyWeights: new Float64Array(attributes.length),
    };
  });
  const agreeing = createZeroRates(attributes);
  const decided = createZeroRates(attributes);
  let examinees = 0;
  for await (const shard of shards) {
    const { comparison, levelProbabilities } = shard;
    const groups = group === undefined ? undefined : getCarriedColumn(shard, group);
    const weights = weight === undefined ? undefined : parseWeights(shard, weight);
    examinees += shard.ids.length;
    (comparison ? [shard, comparison] : [shard]).forEach((result, m) => {
      const tally = tallies[m];
      for (let i = 0; i < shard.ids.length; i++) {
        if (shard.status[i] !== 'classified') continue;
        const examineeWeight = weights?.[i] ?? 1;
        addMastery(tally.all, result, i, examineeWeight);
        if (groups) {
          const groupTally = tally.groups.getOrInsertComputed(groups[i], () => createMasteryTally(attributes));
          addMastery(groupTally, result, i, examineeWeight);
        }
        if (levelProbabilities)
          addAccuracy(tally, model.settings.verdicts === 'assessed', result, levelProbabilities, i, examineeWeight);
        if (m > 0) addAgreement(agreeing, decided, shard, result, i, examineeWeight);
        if (isUndecided(result, i)) tally.tied += examineeWeight;
        else {
          const key = String.fromCharCode(...result.lowest.map((levels) => levels[i]));
          tally.profiles.set(key, (tally.profiles.get(key) ?? 0) + examineeWeight);
        }
      }
    });
  }

  const summaries = tallies.map(({ all, groups, tied, profiles, accuracy, accuracyWeights }, m): ClassifierSummary => {
    const consistency = model.consistency.find(({ classifier }) => classifier === classifiers[m]);
    const optimism = (classifiers[m] === 'likelihood' && model.optimism) || createZeroRates(attributes);
    const computeWeightedMean = (total: number): number => divideOrZero(total, all.weight);
    return {
      classifier: classifiers[m],
      tied: computeWeightedMean(tied),
      mastery: computeMastery(all, model),
      groups: [...groups]
        .sort(([a], [b]) => a.localeCompare(b, 'en', { numeric: true }))
        .map(([name, tally]) => ({
          group: name,
          examinees: tally.examinees,
          mastery: computeMastery(tally, model),
        })),
      commonProfiles: [...profiles]
        .sort((a, b) => b[1] - a[1])
        .slice(0, MAX_COMMON_PROFILES)
        .map(([key, total]) => ({
          levels: Array.from(key, (level) => level.charCodeAt(0)),
          share: computeWeightedMean(total),
        })),
      accuracy:
        model.latentClasses && all.weight > 0
          ? {
              profile: Math.max(0, computeWeightedMean(accuracy.profile) - optimism.profile),
              attributes: accuracy.attributes.map((total, k) =>
                Math.max(0, total / accuracyWeights[k] - optimism.attributes[k]),
              ),
            }
          : undefined,
      consistency: consistency && { profile: consistency.profile, attributes: consistency.attributes },
    };
  });
  return {
    attributes,
    examinees,
    classified: tallies[0].all.examinees,
    group,
    weight,
    classifiers: summaries,
    agreement:
      decided.profile > 0
        ? {
            profile: agreeing.profile / decided.profile,
            attributes: agreeing.attributes.map((total, k) => total / decided.attributes[k]),
          }
        : undefined,
    ...createWarningFields([...listWarnings(model), ...collectResultWarnings(summaries[0], attributes)]),
  };
}
