import type { Answers } from '@itemwise/estimation';
import { addInto } from '@itemwise/numerics';
import { INVALID } from '@itemwise/responses';
import type { CostFunction } from '../classifiers/cost-function';
import { createLatentValues, type LatentValues } from '../latent/latent-values';
import { computeProfilePosterior, createStateCostFunction } from '../latent/likelihood';
import type { DiagnosticTest } from '../models/diagnostic-test';

/** Longer lists of states are not cached, so that memory does not grow as examinees × profiles. */
const MAX_CACHED_STATES = 128;

/** Which profiles an E-step may omit. */
export interface Pruning {
  /** A profile may be omitted if its posterior probability is under this multiple of the examinee's highest. */
  minPosteriorRatio: number;
  /** Whether each examinee keeps the profiles of their last search, in place of a search at the current values. */
  reusesProfiles?: boolean;
}

/** The E-step for single examinees, over their probable states only. A state is `component·profileCount + profile`. */
export class PrunedPass {
  /** At `profile·itemCount + item`: the offset in the flat values of the probabilities of the profile's class. */
  private readonly rowOffsets: Int32Array;
  private readonly cachedStates: (Uint32Array | undefined)[];
  /** The items that the current examinee answered, and the outcomes. */
  private readonly answeredItems: Int32Array;
  private readonly outcomes: Int32Array;
  private answerCount = 0;
  private readonly costs = new Float64Array(MAX_CACHED_STATES);
  private pruning: Pruning = { minPosteriorRatio: 0 };
  /** For each component, in the layout of the flat values. */
  private logValues: Float64Array[] = [];
  private counts: Float64Array[] = [];
  private computeCosts?: CostFunction;

  constructor(
    private readonly test: DiagnosticTest,
    private readonly answers: Answers,
  ) {
    const { space, items } = test;
    this.rowOffsets = new Int32Array(space.count * items.length);
    createLatentValues(test).items.forEach((rows, j) => {
      const offsets = rows.map((row) => row.byteOffset / row.BYTES_PER_ELEMENT);
      const { profileClasses } = items[j].partition;
      for (let t = 0; t < space.count; t++) this.rowOffsets[t * items.length + j] = offsets[profileClasses[t]];
    });
    this.cachedStates = Array.from(answers.examineeForms, () => undefined);
    this.answeredItems = new Int32Array(items.length);
    this.outcomes = new Int32Array(items.length);
  }

  start(components: LatentValues[], pruning: Pruning): void {
    this.pruning = pruning;
    this.logValues = components.map(({ flat }) => flat.map(Math.log));
    this.counts = components.map(({ flat }) => new Float64Array(flat.length));
    this.computeCosts = createStateCostFunction(this.test, this.answers, components);
  }

  /** Accumulates `examinee` and returns their log-likelihood, or returns undefined if the search is abandoned. */
  add(examinee: number, weight: number): number | undefined {
    const { minPosteriorRatio, reusesProfiles } = this.pruning;
    this.loadAnswers(examinee);
    const cached = reusesProfiles ? this.cachedStates[examinee] : undefined;
    if (cached) return this.addPosterior(cached, this.computeStateCosts(cached), weight);
    const found = this.computeCosts?.search?.(examinee, -Math.log(minPosteriorRatio));
    this.cachedStates[examinee] =
      found && found.profiles.length <= MAX_CACHED_STATES ? found.profiles.slice() : undefined;
    return found && this.addPosterior(found.profiles, found.costs, weight);
  }

  /** Adds each component's expected counts to `counts`. */
  finish(counts: LatentValues[]): void {
    counts.forEach(({ flat }, h) => addInto(flat, this.counts[h]));
  }

  private loadAnswers(examinee: number): void {
    const { forms, examineeForms, offsets, cells } = this.answers;
    const form = forms[examineeForms[examinee]];
    let answerCount = 0;
    for (let n = 0, offset = offsets[examinee]; n < form.length; n++, offset++) {
      if (cells[offset] >= INVALID) continue;
      this.answeredItems[answerCount] = form[n];
      this.outcomes[answerCount++] = cells[offset];
    }
    this.answerCount = answerCount;
  }

  private computeStateCosts(states: Uint32Array): Float64Array {
    const { rowOffsets, answeredItems, outcomes, answerCount, costs } = this;
    const profileCount = this.test.space.count;
    for (let e = 0; e < states.length; e++) {
      const logValues = this.logValues[Math.floor(states[e] / profileCount)];
      const profile = states[e] % profileCount;
      const first = Math.imul(profile, outcomes.length);
      let cost = -logValues[profile];
      for (let n = 0; n < answerCount; n++)
        cost -= logValues[(rowOffsets[(first + answeredItems[n]) | 0] + outcomes[n]) | 0];
      costs[e] = cost;
    }
    return costs.subarray(0, states.length);
  }

  /** Overwrites `costs` with the posterior, adds that to the counts, and returns the log-likelihood. */
  private addPosterior(states: Uint32Array, costs: Float64Array, weight: number): number {
    const { rowOffsets, answeredItems, outcomes, answerCount } = this;
    const profileCount = this.test.space.count;
    const logLikelihood = computeProfilePosterior(costs, costs);
    for (let e = 0; e < states.length; e++) {
      const counts = this.counts[Math.floor(states[e] / profileCount)];
      const profile = states[e] % profileCount;
      const first = Math.imul(profile, outcomes.length);
      const count = weight * costs[e];
      counts[profile] += count;
      for (let n = 0; n < answerCount; n++)
        counts[(rowOffsets[(first + answeredItems[n]) | 0] + outcomes[n]) | 0] += count;
    }
    return logLikelihood;
  }
}
