import type { Classification, DiagnosisSettings } from '@itemwise/schemas';
import type { DiagnosticTest } from '../models/diagnostic-test';
import type { ProfileSpace } from '../q-matrix/profiles';
import { getProfileCost, TIE_TOLERANCE } from './cost-function';
import type { ProfileCosts } from './profile-search';

/**
 * The levels that one form can distinguish. A range is a maximal run of an attribute's levels that no Q entry of the
 * form separates. If an attribute has one range, the form does not assess it.
 */
export class AssessedLevels {
  /** `[attribute][level]`: the ends of the range that contains the level, on the current form. */
  readonly lowest: Uint8Array[];
  readonly highest: Uint8Array[];
  /** `[attribute][level]`: the current examinee's posterior probability of the range that contains the level. */
  private readonly rangeProbabilities: Float64Array[];
  private readonly logProportions: Float64Array;
  private readonly minLogProportion: number;
  private form?: Uint16Array;
  private profileByLevels?: Map<string, number>;

  constructor(
    private readonly test: DiagnosticTest,
    proportions: Float64Array = new Float64Array(),
  ) {
    const { attributes } = test.space;
    this.lowest = attributes.map(({ topLevel }) => new Uint8Array(topLevel + 1));
    this.highest = attributes.map(({ topLevel }) => new Uint8Array(topLevel + 1));
    this.rangeProbabilities = attributes.map(({ topLevel }) => new Float64Array(topLevel + 1));
    this.logProportions = proportions.map(Math.log);
    this.minLogProportion = this.logProportions.reduce((least, value) => Math.min(least, value), 0);
  }

  setForm(form: Uint16Array): void {
    if (form === this.form) return;
    this.form = form;
    const { attributes } = this.test.space;
    const isSeparated = attributes.map(({ topLevel }) => new Uint8Array(topLevel + 2));
    for (const j of form) {
      const { row, rule } = this.test.items[j];
      // A table of ideal responses overrides the Q row, so it may separate any levels.
      if (rule.rule === 'table') for (const flags of isSeparated) flags.fill(1);
      for (let entry = 0; entry < row.length; entry++) isSeparated[entry % attributes.length][row[entry]] = 1;
    }
    attributes.forEach(({ topLevel }, k) => {
      for (let first = 0, level = 1; first <= topLevel; level++) {
        if (level <= topLevel && !isSeparated[k][level]) continue;
        this.lowest[k].fill(first, first, level);
        this.highest[k].fill(level - 1, first, level);
        first = level;
      }
    });
  }

  /**
   * Returns a profile that has each attribute in its most probable range. If the hierarchy permits none, it returns the
   * profile with the most attributes right in expectation. `modalProfile` is preferred if it qualifies.
   */
  selectProfile(
    modalProfile: number,
    posterior: Float64Array,
    levelProbabilities: Float64Array[][],
    examinee: number,
  ): number {
    const { attributes, count, levels } = this.test.space;
    let bestLevels: Uint8Array | undefined;
    for (let k = 0; k < attributes.length; k++) {
      const probabilities = this.rangeProbabilities[k];
      const lowest = this.lowest[k];
      for (let level = 0; level < lowest.length; level++)
        probabilities[level] =
          (lowest[level] < level ? probabilities[level - 1] : 0) + levelProbabilities[k][level][examinee];
      for (let level = 0; level < lowest.length; level++) probabilities[level] = probabilities[this.highest[k][level]];
      let best = levels[modalProfile * attributes.length + k];
      for (let level = 0; level < lowest.length; level++) {
        if (probabilities[level] <= probabilities[best] + TIE_TOLERANCE) continue;
        best = level;
        bestLevels ??= levels.slice(modalProfile * attributes.length, (modalProfile + 1) * attributes.length);
        bestLevels[k] = level;
      }
    }
    if (!bestLevels) return modalProfile;
    this.profileByLevels ??= new Map(
      Array.from({ length: count }, (_, t) => [
        levels.subarray(t * attributes.length, (t + 1) * attributes.length).join(),
        t,
      ]),
    );
    return this.profileByLevels.get(bestLevels.join()) ?? this.findBestPermittedProfile(posterior);
  }

  /** An upper bound on the cost of the profiles that have the same likelihood as `profile`. */
  computeMaxEquivalentCost(profile: number, found: ProfileCosts): number {
    return getProfileCost(found, profile) + this.logProportions[profile] - this.minLogProportion + TIE_TOLERANCE;
  }

  /**
   * Writes to `ties` the profiles that have the same likelihood as `profile`, and returns their count. Only the
   * population proportions distinguish them. The costs are −log(proportion × likelihood).
   */
  findEquivalentProfiles(profile: number, found: ProfileCosts, ties: Uint16Array): number {
    const { profiles, costs } = found;
    const { logProportions } = this;
    const likelihoodCost = getProfileCost(found, profile) + logProportions[profile];
    let count = 0;
    for (let n = 0; n < costs.length; n++) {
      const t = profiles[n];
      if (t === profile || Math.abs(costs[n] + logProportions[t] - likelihoodCost) < TIE_TOLERANCE) ties[count++] = t;
    }
    return count;
  }

  private findBestPermittedProfile(posterior: Float64Array): number {
    const { attributes, count, levels } = this.test.space;
    let bestProfile = 0;
    for (let t = 0, bestScore = -1; t < count; t++) {
      // The posterior breaks ties within a range.
      let score = 1e-6 * posterior[t];
      for (let k = 0; k < attributes.length; k++)
        score += this.rangeProbabilities[k][levels[t * attributes.length + k]];
      if (score <= bestScore) continue;
      bestProfile = t;
      bestScore = score;
    }
    return bestProfile;
  }
}

/**
 * Returns the next level to learn, `[attribute][examinee]`: `lowest` + 1. It is NaN at the top level, and where
 * `lowest` is 0 for a prerequisite. Under `assessed` verdicts, it is also NaN for a range, and a prerequisite that is
 * not assessed blocks nothing.
 */
export function computeNextLevels(
  { attributes, prerequisites }: ProfileSpace,
  { lowest, highest }: Classification,
  verdicts: DiagnosisSettings['verdicts'],
): Float64Array[] {
  const isAssessedOnly = verdicts === 'assessed';
  const isLacking = (l: number, i: number): boolean =>
    lowest[l][i] === 0 && !(isAssessedOnly && highest[l][i] === attributes[l].topLevel);
  return attributes.map(({ topLevel }, k) => {
    const next = new Float64Array(lowest[k].length);
    for (let i = 0; i < next.length; i++) {
      const level = lowest[k][i];
      next[i] = level < topLevel && !(isAssessedOnly && level < highest[k][i]) ? level + 1 : NaN;
    }
    for (const l of prerequisites[k]) for (let i = 0; i < next.length; i++) if (isLacking(l, i)) next[i] = NaN;
    return next;
  });
}
