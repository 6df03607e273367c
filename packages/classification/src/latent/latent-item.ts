import { addInto, sum } from '@itemwise/numerics';
import type { DiagnosisSettings } from '@itemwise/schemas';
import type { DiagnosticItem } from '../models/diagnostic-test';
import { getDiagnosticItemModel } from '../models/registry';
import { computePriorFeatures, computePriorMeans, type PriorShape, WEAK_PRIOR_SHAPE } from './prior-shape';

export interface LatentSettings extends Pick<DiagnosisSettings, 'priors' | 'slopes'> {
  priorShape?: PriorShape;
}

/** Total pseudo-count of the weak prior in each class of an item whose classes have unrelated distributions. */
const CLASS_PRIOR_COUNT = 10;
/** Pseudo-count used without a prior. It keeps every probability positive, so no new response has likelihood 0. */
export const MIN_EXPECTED_COUNT = 1e-9;

/** One item's part of the latent class model. All rows are `[class][outcome]`. */
export interface LatentItem {
  /** Prior means. */
  targets: Float64Array[];
  /** Dirichlet pseudo-counts. */
  prior: Float64Array[];
  /** The M-step: turns expected counts into probabilities, in place. */
  maximise(rows: Float64Array[]): void;
  /** Converts positive weights to the constrained maximum-likelihood probabilities, in place. */
  constrain(rows: Float64Array[]): void;
  /**
   * The log marginal likelihood minus the log-likelihood at the posterior mode `rows`, by Laplace's approximation class
   * by class. It is BIC's penalty for large `classCounts`, and vanishes where the prior dominates.
   */
  computeLogOccamFactor(rows: Float64Array[], classCounts: number[]): number;
}

/** The item's parameter count, as a proportion of the count with an unrelated distribution for each class. */
export function computeFreeProportion(item: DiagnosticItem): number {
  const unconstrainedCount = item.idealScores.length * (item.scores.length - 1);
  return Math.min(1, getDiagnosticItemModel(item.rule).countParameters(item) / unconstrainedCount);
}

export function createLatentItem(item: DiagnosticItem, { priors, slopes, priorShape }: LatentSettings): LatentItem {
  const { coefficients, strength } = priorShape ?? WEAK_PRIOR_SHAPE;
  const model = getDiagnosticItemModel(item.rule);
  const targets = computePriorFeatures(item).map((features) =>
    computePriorMeans(features, coefficients, new Float64Array(features.length)),
  );
  // Classes that share parameters share the prior's weight, of which an item has at least that of two classes.
  const freeProportion = computeFreeProportion(item);
  const priorCount = strength * CLASS_PRIOR_COUNT * Math.min(1, Math.max(freeProportion, 2 / targets.length));
  const prior = targets.map((row) =>
    row.map((probability) => (priors === 'none' ? MIN_EXPECTED_COUNT : priorCount * probability)),
  );
  const constrain = model.createMStep(item, slopes === 'keyed');
  let priorMode: Float64Array[] | undefined;
  const findPriorMode = (): Float64Array[] => {
    const rows = prior.map((row) => row.slice());
    constrain(rows);
    return rows;
  };
  return {
    targets,
    prior,
    constrain,
    maximise(rows) {
      rows.forEach((row, c) => addInto(row, prior[c]));
      constrain(rows);
    },
    computeLogOccamFactor(rows, classCounts) {
      priorMode ??= freeProportion < 1 ? findPriorMode() : targets;
      const mode = priorMode;
      const logPrior = sum(rows.map((row, c) => sum(row.map((p, s) => prior[c][s] * Math.log(p / mode[c][s])))));
      const parametersPerClass = freeProportion * (item.scores.length - 1);
      return logPrior - (parametersPerClass / 2) * sum(classCounts.map((count) => Math.log(1 + count / priorCount)));
    },
  };
}
