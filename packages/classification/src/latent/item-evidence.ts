// The marginal likelihood of one item's answers under a candidate rule or Q row, given the profile posteriors from the
// other items. Unlike the expected counts, it does not favour the item's current specification.
import type { Answers } from '@itemwise/estimation';
import { createRandom, sum } from '@itemwise/numerics';
import { INVALID } from '@itemwise/responses';
import { createProfileFinder } from '../classifiers/cost-function';
import type { DiagnosticItem, DiagnosticTest } from '../models/diagnostic-test';
import { createLatentItem, type LatentSettings } from './latent-item';
import type { LatentValues } from './latent-values';
import { computeProfilePosterior, createLikelihoodCostFunction, POSTERIOR_MARGIN } from './likelihood';

/** Profiles with a lower posterior probability are sampled systematically, which bounds the work without bias. */
const MIN_POSTERIOR_MASS = 1 / 256;
const MAX_ITERATIONS = 100;
const TOLERANCE = 0.02;
/** EM stops if this multiple of its last gain would not lift the evidence to the caller's threshold. */
const MAX_REMAINING_GAIN_RATIO = 10;

/** Examinee i has `mass[e]` on `profiles[e]`, for `starts[i]` ≤ e < `starts[i + 1]`. */
interface SparsePosteriors {
  starts: Uint32Array;
  profiles: Uint16Array;
  mass: Float32Array;
}

/** The examinees who answered an item, and their outcomes. */
interface ItemResponses {
  examinees: number[];
  outcomes: number[];
}

export interface ItemEvidence {
  /** The log marginal likelihood, up to a constant for each item. */
  logEvidence: number;
  /** The posterior mode, `[class][outcome]`. */
  rows: Float64Array[];
}

function computeSparsePosteriors(test: DiagnosticTest, answers: Answers, values: LatentValues): SparsePosteriors {
  const findProfiles = createProfileFinder(createLikelihoodCostFunction(test, answers, values));
  const random = createRandom(1);
  const examinees = answers.examineeForms.length;
  const capacity = examinees * Math.min(test.space.count, 1 / MIN_POSTERIOR_MASS + 1);
  const starts = new Uint32Array(examinees + 1);
  const profiles = new Uint16Array(capacity);
  const mass = new Float32Array(capacity);
  for (let i = 0, e = 0; i < examinees; starts[++i] = e) {
    const { profiles: candidates, costs: posterior } = findProfiles(i, POSTERIOR_MARGIN);
    computeProfilePosterior(posterior, posterior);
    for (let t = 0, remainingMass = random.uniform() * MIN_POSTERIOR_MASS; t < posterior.length; t++) {
      if (posterior[t] < MIN_POSTERIOR_MASS) {
        remainingMass -= posterior[t];
        if (remainingMass >= 0) continue;
        remainingMass += MIN_POSTERIOR_MASS;
      }
      profiles[e] = candidates[t];
      mass[e++] = Math.max(posterior[t], MIN_POSTERIOR_MASS);
    }
  }
  return { starts, profiles, mass };
}

function groupResponsesByItem({ forms, examineeForms, offsets, cells }: Answers, itemCount: number): ItemResponses[] {
  const itemResponses = Array.from({ length: itemCount }, (): ItemResponses => ({ examinees: [], outcomes: [] }));
  examineeForms.forEach((f, i) =>
    forms[f].forEach((j, n) => {
      if (cells[offsets[i] + n] >= INVALID) return;
      itemResponses[j].examinees.push(i);
      itemResponses[j].outcomes.push(cells[offsets[i] + n]);
    }),
  );
  return itemResponses;
}

/** Evaluates candidate specifications of single items, against the model `values` of `test`. */
export class ItemEvaluator {
  private readonly posteriors: SparsePosteriors;
  private readonly itemResponses: ItemResponses[];
  /** At `respondent·classCount + class`: unnormalised probabilities of the candidate's classes, given the other items. */
  private classWeights = new Float64Array();

  constructor(
    private readonly test: DiagnosticTest,
    private readonly answers: Answers,
    private readonly values: LatentValues,
    private readonly settings: LatentSettings,
  ) {
    this.posteriors = computeSparsePosteriors(test, answers, values);
    this.itemResponses = groupResponsesByItem(answers, test.items.length);
  }

  /** Fits `candidate` in place of item `j` by EM. An evidence that cannot reach `threshold` is underestimated. */
  evaluate(j: number, candidate: DiagnosticItem, threshold: number = -Infinity): ItemEvidence {
    const { maximise, computeLogOccamFactor } = createLatentItem(candidate, this.settings);
    let rows = this.computeClassWeights(j, candidate);
    for (let iteration = 1, previous = -Infinity; ; iteration++) {
      maximise(rows);
      const { counts, logLikelihood } = this.computeExpectedCounts(j, rows);
      const logEvidence = logLikelihood + computeLogOccamFactor(rows, counts.map(sum));
      const gain = logEvidence - previous;
      if (gain < TOLERANCE || logEvidence + MAX_REMAINING_GAIN_RATIO * gain < threshold || iteration === MAX_ITERATIONS)
        return { logEvidence, rows };
      previous = logEvidence;
      rows = counts;
    }
  }

  /** Sets `classWeights`, and returns the candidate's expected counts under the current model. */
  private computeClassWeights(j: number, candidate: DiagnosticItem): Float64Array[] {
    const { starts, profiles, mass } = this.posteriors;
    const { examinees, outcomes } = this.itemResponses[j];
    const size = candidate.idealScores.length;
    if (this.classWeights.length < examinees.length * size)
      this.classWeights = new Float64Array(examinees.length * size);
    const classWeights = this.classWeights.fill(0, 0, examinees.length * size);
    const currentClasses = this.test.items[j].partition.profileClasses;
    const candidateClasses = candidate.partition.profileClasses;
    const inverses = candidate.scores.map((_, s) => Float64Array.from(this.values.items[j], (row) => 1 / row[s]));
    const counts = new Float64Array(candidate.scores.length * size);
    for (let n = 0; n < examinees.length; n++) {
      const inverse = inverses[outcomes[n]];
      const weight = this.answers.weights?.[examinees[n]] ?? 1;
      const offset = outcomes[n] * size;
      for (let e = starts[examinees[n]], end = starts[examinees[n] + 1]; e < end; e++) {
        const c = candidateClasses[profiles[e]];
        classWeights[n * size + c] += mass[e] * inverse[currentClasses[profiles[e]]];
        counts[offset + c] += weight * mass[e];
      }
    }
    return candidate.idealScores.map((_, c) => Float64Array.from(candidate.scores, (__, s) => counts[s * size + c]));
  }

  private computeExpectedCounts(j: number, rows: Float64Array[]): { counts: Float64Array[]; logLikelihood: number } {
    const { examinees, outcomes } = this.itemResponses[j];
    const { classWeights } = this;
    const { weights } = this.answers;
    const size = rows.length;
    const table = new Float64Array(size * rows[0].length).map(
      (_, offset) => rows[offset % size][Math.floor(offset / size)],
    );
    const totals = new Float64Array(table.length);
    let logLikelihood = 0;
    for (let n = 0; n < outcomes.length; n++) {
      const offset = outcomes[n] * size;
      const weight = weights ? weights[examinees[n]] : 1;
      let likelihood = 0;
      for (let c = 0; c < size; c++) likelihood += classWeights[n * size + c] * table[offset + c];
      for (let c = 0, scale = weight / likelihood; c < size; c++)
        totals[offset + c] += classWeights[n * size + c] * scale;
      logLikelihood += weight * Math.log(likelihood);
    }
    return {
      counts: rows.map((row, c) => row.map((probability, s) => probability * totals[s * size + c])),
      logLikelihood,
    };
  }
}
