import type { Answers } from '@itemwise/estimation';
import { clamp, type EmResult, type EmStep, runEm, sum } from '@itemwise/numerics';
import { INVALID } from '@itemwise/responses';
import { type CarelessnessLevel, type Control, reportProgressAndYield } from '@itemwise/schemas';
import { LatentEStep } from '../e-step/latent-e-step';
import type { Pruning } from '../e-step/pruned-pass';
import type { DiagnosticTest } from '../models/diagnostic-test';
import { computeCarelessnessLogPrior, createComponents, updateCarelessness } from './carelessness';
import { createLatentItem, type LatentItem, type LatentSettings, MIN_EXPECTED_COUNT } from './latent-item';
import type { PriorShape } from './prior-shape';
import { createLatentValues, type LatentValues } from './latent-values';
import { HierarchicalItemPrior, HierarchicalProfilePrior } from './hierarchical-prior';

const STAGE = 'Fitting latent classes';
/** Mean pseudo-count per profile under the weak prior. */
const PROFILE_PRIOR_COUNT = 1;

/** A hierarchical prior is estimated for at most this many iterations, and is then fixed, so that EM converges. */
const MAX_PRIOR_ITERATIONS = 25;
/**
 * With carelessness, the fixed point only approximately maximises the log posterior, so extrapolations can cycle near it.
 * They stop after this many iterations, and plain EM then stops when the log posterior no longer rises.
 */
const MAX_ACCELERATED_ITERATIONS = 40;
/** Each examinee's probable profiles are searched for again once EM has gained this much per examinee. */
const MAX_GAIN_BETWEEN_SEARCHES = 0.5;
/** Estimating the prior needs less precision than the last steps, so it prunes more profiles. */
const PRIOR_PHASE_POSTERIOR_RATIO = 1e-4;

/** The parameters that an earlier model supplies. */
export interface LatentAnchor {
  /** For each item, its fixed probabilities, or undefined if it is estimated. */
  items: (Float64Array[] | undefined)[];
  carelessness: CarelessnessLevel[];
  /** The prior means of the profile proportions, if the earlier model has the same profiles. */
  proportions?: Float64Array;
  fixesProportions: boolean;
}

export interface LatentOptions extends LatentSettings, Control {
  maxIterations?: number;
  anchor?: LatentAnchor;
}

export interface LatentEstimate {
  values: LatentValues;
  /** The expected counts at `values`, including prior pseudo-counts. */
  counts: LatentValues;
  /** Excludes the log prior. */
  logLikelihood: number;
  logPosterior: number;
  /** Present under the hierarchical prior. */
  priorShape?: PriorShape;
  iterations: number;
  converged: boolean;
}

interface LatentStep extends EmStep {
  gain: number;
  /** `counts` without the prior's pseudo-counts. */
  dataCounts: Float64Array;
  logLikelihood: number;
  counts: Float64Array;
}

/** Observed frequency of each outcome of each item, with add-one smoothing. */
function countOutcomes({ items }: DiagnosticTest, { forms, examineeForms, offsets, cells }: Answers): Float64Array[] {
  const counts = items.map(({ scores }) => new Float64Array(scores.length).fill(1));
  for (let i = 0; i < examineeForms.length; i++) {
    const form = forms[examineeForms[i]];
    for (let n = 0, offset = offsets[i]; n < form.length; n++, offset++)
      if (cells[offset] < INVALID) counts[form[n]][cells[offset]]++;
  }
  return counts;
}

/** An EM point is the probabilities, then the shares of the carelessness levels, then their offsets, then their leans. */
function encodePoint(flat: Float64Array, levels: CarelessnessLevel[]): Float64Array {
  const point = new Float64Array(flat.length + 3 * levels.length);
  point.set(flat);
  point.set(
    [...levels.map(({ share }) => share), ...levels.map(({ offset }) => offset), ...levels.map(({ lean }) => lean)],
    flat.length,
  );
  return point;
}

function decodeLevels(point: Float64Array, start: number): CarelessnessLevel[] {
  const levelCount = (point.length - start) / 3;
  return Array.from({ length: levelCount }, (_, h) => ({
    share: point[start + h],
    offset: point[start + levelCount + h],
    lean: point[start + 2 * levelCount + h],
  }));
}

/** EM for the posterior mode of one test's latent class model, on one set of answers. Omissions are missing data. */
export class LatentEm implements Disposable {
  readonly eStep: LatentEStep;
  private readonly items: LatentItem[];
  private readonly prior: LatentValues;
  private readonly itemPrior?: HierarchicalItemPrior;
  private readonly profilePrior?: HierarchicalProfilePrior;
  private readonly buffer: LatentValues;
  /** For each probability, the total count of its distribution in the last step. */
  private readonly totals: LatentValues;

  constructor(
    readonly test: DiagnosticTest,
    private readonly answers: Answers,
    private readonly options: LatentOptions,
  ) {
    this.items = test.items.map((item) => createLatentItem(item, options));
    this.buffer = createLatentValues(test);
    this.totals = createLatentValues(test);
    this.prior = createLatentValues(test);
    this.prior.proportions.fill(options.priors === 'none' ? MIN_EXPECTED_COUNT : PROFILE_PRIOR_COUNT);
    options.anchor?.proportions?.forEach((proportion, t) => {
      this.prior.proportions[t] = Math.max(
        this.prior.proportions[t] * test.space.count * proportion,
        MIN_EXPECTED_COUNT,
      );
    });
    this.items.forEach((item, j) => item.prior.forEach((counts, c) => this.prior.items[j][c].set(counts)));
    if (options.priors === 'hierarchical') {
      this.itemPrior = new HierarchicalItemPrior(test, this.prior);
      if (!options.anchor?.proportions)
        this.profilePrior = new HierarchicalProfilePrior(test.space, this.prior.proportions);
    }
    this.eStep = new LatentEStep(test, answers, options);
  }

  /**
   * A starting point: the prior means or, if `isTilted`, the observed frequencies tilted toward each class's ideal score.
   * From the first alone, one class can absorb all examinees if observed scores are far from some ideal scores.
   */
  createStart(isTilted: boolean): LatentValues {
    const frequencies = isTilted ? countOutcomes(this.test, this.answers) : undefined;
    this.buffer.proportions.fill(1);
    this.items.forEach(({ targets }, j) => {
      const tilts = frequencies?.[j].map((count, s) => count / sum(targets.map((target) => target[s])));
      targets.forEach((target, c) => this.buffer.items[j][c].set(target.map((mean, s) => mean * (tilts?.[s] ?? 1))));
    });
    return createLatentValues(this.test, this.applyConstraints(), this.options.anchor?.carelessness);
  }

  /** Runs EM from both starting points, because the likelihood can be multimodal, and returns the better mode. */
  async runFromDefaultStarts(tolerance: number): Promise<LatentEstimate> {
    const first = await this.run(this.createStart(false), tolerance);
    const second = await this.run(this.createStart(true), tolerance);
    return second.logPosterior > first.logPosterior ? second : first;
  }

  /** EM stops when the gain per examinee is below `tolerance`, which is also the last E-step's `minPosteriorRatio`. */
  async run(start: LatentValues, tolerance: number): Promise<LatentEstimate> {
    const { maxIterations = 2000 } = this.options;
    const examineeCount = this.answers.examineeForms.length;
    let iterations = 0;
    let gainSinceSearch = Infinity;
    let previousObjective = -Infinity;
    const runPhase = (from: Float64Array, limit: number, updatesPrior: boolean): Promise<EmResult<LatentStep>> => {
      const accelerationEnd = start.carelessness.length > 0 ? iterations + MAX_ACCELERATED_ITERATIONS : Infinity;
      return runEm(
        {
          start: from,
          computeStep: async (current) => {
            // Only the phase that estimates the prior reuses profiles, so the result is a fixed point of searched steps.
            const reusesProfiles = updatesPrior && gainSinceSearch < MAX_GAIN_BETWEEN_SEARCHES;
            const minPosteriorRatio = updatesPrior ? Math.max(tolerance, PRIOR_PHASE_POSTERIOR_RATIO) : tolerance;
            const step = await this.computeStep(current, updatesPrior, {
              minPosteriorRatio,
              reusesProfiles,
            });
            gainSinceSearch = (reusesProfiles ? gainSinceSearch : 0) + Math.abs(step.gain) / examineeCount;
            const hasPeaked = ++iterations > accelerationEnd + 1 && step.objective <= previousObjective;
            previousObjective = step.objective;
            return hasPeaked ? { ...step, gain: 0 } : step;
          },
          projectPoint: (extrapolated, emPoint) =>
            iterations < accelerationEnd ? this.projectPoint(extrapolated, emPoint) : emPoint,
          tolerance: tolerance * examineeCount,
          maxIterations: Math.max(1, limit),
        },
        (fraction) => reportProgressAndYield(this.options, STAGE, fraction),
      );
    };
    let startPoint = encodePoint(start.flat, start.carelessness);
    if (this.itemPrior)
      startPoint = (await runPhase(startPoint, Math.min(maxIterations, MAX_PRIOR_ITERATIONS), true)).step.next;
    const { point, step, converged } = await runPhase(startPoint, maxIterations - iterations, false);
    const values = this.decodePoint(point);
    const priorShape = this.itemPrior?.shape;
    // The objective under a fixed prior omits the prior's own terms, so it is not comparable between runs.
    const logPosterior = this.itemPrior
      ? step.logLikelihood + this.updatePrior(values, step.dataCounts)
      : step.objective;
    return {
      values,
      counts: createLatentValues(this.test, step.counts),
      logLikelihood: step.logLikelihood,
      logPosterior,
      priorShape,
      iterations,
      converged,
    };
  }

  [Symbol.dispose](): void {
    this.eStep[Symbol.dispose]();
  }

  private decodePoint(point: Float64Array): LatentValues {
    const { length } = this.buffer.flat;
    return createLatentValues(this.test, point.subarray(0, length), decodeLevels(point, length));
  }

  /** Converts `buffer` from weights to the constrained maximum-likelihood probabilities, and returns a copy. */
  private applyConstraints(): Float64Array {
    const { proportions, items, flat } = this.buffer;
    const { anchor } = this.options;
    if (anchor?.proportions && anchor.fixesProportions) proportions.set(anchor.proportions);
    else for (let t = 0, total = sum(proportions); t < proportions.length; t++) proportions[t] /= total;
    this.items.forEach((item, j) => {
      const fixedRows = anchor?.items[j];
      if (fixedRows) fixedRows.forEach((row, c) => items[j][c].set(row));
      else item.constrain(items[j]);
    });
    return flat.slice();
  }

  /** The log density of the current prior at the first `probabilities`, up to a constant. */
  private computeLogDirichlet(probabilities: Float64Array): number {
    return sum(probabilities.map((probability, n) => this.prior.flat[n] * Math.log(probability)));
  }

  /** Re-estimates the hierarchical prior from `values` and their expected counts, and returns the log prior of `values`. */
  private updatePrior(values: LatentValues, flatCounts: Float64Array): number {
    const counts = createLatentValues(this.test, flatCounts);
    return (
      (this.itemPrior?.update(values, counts) ?? 0) +
      (this.profilePrior?.update(values.proportions, counts.proportions) ??
        this.computeLogDirichlet(values.proportions))
    );
  }

  private async computeStep(point: Float64Array, updatesPrior: boolean, pruning: Pruning): Promise<LatentStep> {
    const { test, prior, totals } = this;
    const values = this.decodePoint(point);
    const { flat, carelessness: levels } = values;
    const components = createComponents(test, values);
    const { componentCounts, counts: dataCounts, logLikelihood } = await this.eStep.run(components, pruning);
    const logPrior = updatesPrior ? this.updatePrior(values, dataCounts) : this.computeLogDirichlet(flat);
    const counts = dataCounts.map((count, n) => count + prior.flat[n]);
    totals.flat.set(counts);
    for (const row of [totals.proportions, ...totals.items.flat()]) row.fill(sum(row));
    this.buffer.flat.set(counts);
    const next = this.applyConstraints();
    const step = {
      logLikelihood,
      counts,
      dataCounts,
      objective: logLikelihood + logPrior,
      next: encodePoint(next, levels),
      gain: sum(counts.map((count, n) => count * Math.log(next[n] / flat[n]))),
      scales: encodePoint(
        next.map((probability, n) => Math.sqrt(totals.flat[n] / Math.max(probability, flat[n]))),
        levels,
      ),
    };
    if (levels.length === 0 || this.options.anchor) return step;
    const countsByLevel = componentCounts.map((levelCounts) => createLatentValues(test, levelCounts));
    const update = updateCarelessness(test, levels, components, countsByLevel);
    step.objective += computeCarelessnessLogPrior(levels);
    step.next = encodePoint(next, update.levels);
    update.levels.forEach(({ share, offset, lean }, h) => {
      step.gain += update.levelCounts[h] * Math.log(share / levels[h].share);
      step.gain += (update.offsetPrecisions[h] * (offset - levels[h].offset) ** 2) / 2;
      step.gain += (update.leanPrecisions[h] * (lean - levels[h].lean) ** 2) / 2;
      step.scales[flat.length + h] = Math.sqrt(update.levelCounts[h]) / share;
      step.scales[flat.length + levels.length + h] = Math.sqrt(update.offsetPrecisions[h]);
      step.scales[flat.length + 2 * levels.length + h] = Math.sqrt(update.leanPrecisions[h]);
    });
    return step;
  }

  /** EM recovers slowly from probabilities near 0, so an extrapolated one is at least a quarter of the EM update. */
  private projectPoint(point: Float64Array, emPoint: Float64Array): Float64Array {
    const { flat } = this.buffer;
    for (let n = 0; n < flat.length; n++) flat[n] = this.totals.flat[n] * Math.max(point[n], emPoint[n] / 4);
    const emLevels = decodeLevels(emPoint, flat.length);
    if (this.options.anchor) return encodePoint(this.applyConstraints(), emLevels);
    const levels = decodeLevels(point, flat.length).map(({ share, offset, lean }, h) => ({
      share: Math.max(share, emLevels[h].share / 4),
      offset: clamp(offset, emLevels[h].offset - 1, emLevels[h].offset + 1),
      lean: clamp(lean, emLevels[h].lean - 1, emLevels[h].lean + 1),
    }));
    const totalShare = sum(levels.map(({ share }) => share));
    return encodePoint(
      this.applyConstraints(),
      levels.map((level) => ({ ...level, share: level.share / totalShare })),
    );
  }
}
