import { restoreFittedItems } from '@itemwise/model';
import { calibrate } from '@itemwise/estimation';
import type { Responses } from '@itemwise/responses';
import { createRandom, mean, normalQuantile, sum, variance } from '@itemwise/numerics';
import { type Calibration, calibrationSettingsSchema, type Control } from '@itemwise/schemas';
import * as z from 'zod';

const { seed, chains, draws } = calibrationSettingsSchema.shape;

export type EstimationMethod = Calibration['settings']['method'];

/** Settings common to both recovery studies. MCMC runs on the first `mcmcReplications` data sets; EM runs on all. */
export const recoverySettingsSchema = z.object({
  replications: z.number().int().min(2).max(10_000).default(100),
  mcmcReplications: z.number().int().min(0).max(10_000).default(10),
  examinees: z.number().int().min(100).max(1_000_000).default(1000),
  chains: chains.unwrap().default(2),
  draws: draws.unwrap().default(1000),
  seed,
});
type RecoverySettings = z.output<typeof recoverySettingsSchema>;

/**
 * One seed per replication. Each model has its own `stream`, so its seeds are independent of the other models studied.
 */
export function drawReplicationSeeds({ seed, replications }: RecoverySettings, stream: number): number[] {
  const random = createRandom(seed, stream);
  return Array.from({ length: replications }, () => random.integer(2 ** 31));
}

export function selectMethods(replication: number, { mcmcReplications }: RecoverySettings): EstimationMethod[] {
  return replication < mcmcReplications ? ['em', 'mcmc'] : ['em'];
}

/** Fits the generating model, with default priors. */
export async function refitModel(
  responses: Responses,
  truth: Calibration,
  estimationSettings: Pick<RecoverySettings, 'chains' | 'draws'> & { method: EstimationMethod },
  { signal, threads }: Control,
): Promise<Calibration> {
  const { optionPairs, seed } = truth.settings;
  const { method, chains, draws } = estimationSettings;
  return (await calibrate(responses, { method, chains, draws, optionPairs, seed, signal, threads })).calibration;
}

export interface Recovery {
  method: EstimationMethod;
  replications: number;
  /** Number of fits that did not converge. They are included in every statistic. */
  notConverged: number;
  intervals: number;
  /** Proportion of 95% intervals that contain the true value. An estimate without an interval counts as not covered. */
  coverage: number;
  /** Computed between replications, because intervals within one data set are dependent. */
  coverageSe: number;
  slopeCoverage: number;
  /** Mean slope error, signed so that positive is away from 0. */
  slopeBias: number;
  slopeRmse: number;
  /** Of intercepts, pair terms and guessing. */
  otherRmse: number;
}

interface ParameterError {
  slope: boolean;
  /** Positive away from 0. */
  error: number;
  covered: boolean;
}

/** Accumulates one estimation method's parameter errors over replications. */
export class RecoveryTally {
  private readonly fits: ParameterError[][] = [];
  private notConverged = 0;

  constructor(private readonly method: EstimationMethod) {}

  add(fitted: Calibration, truth: Calibration): void {
    const criticalValue = normalQuantile(0.975);
    const fittedItems = restoreFittedItems(fitted);
    const errors = fitted.items.flatMap(({ parameters }, j) =>
      parameters.flatMap(
        (
          { estimate, se = NaN, lower = estimate - criticalValue * se, upper = estimate + criticalValue * se, held },
          p,
        ) => {
          // The generating model has no exact-match terms.
          const value = truth.items[j].parameters.at(p)?.estimate;
          if (value === undefined) return [];
          const parameterError = {
            slope: fittedItems[j]?.model.reportedKinds[p] === 'slope',
            error: Math.sign(value) * (estimate - value),
            covered: lower <= value && value <= upper,
          };
          return held === 'reference' ? [] : [parameterError];
        },
      ),
    );
    this.fits.push(errors);
    if (!fitted.converged) this.notConverged++;
  }

  /** Returns one row, or none if no fit was added. */
  summarise(): Recovery[] {
    const { fits, method, notConverged } = this;
    if (fits.length === 0) return [];
    const all = fits.flat();
    const [slopes, others] = [true, false].map((isSlope) => all.filter(({ slope }) => slope === isSlope));
    const computeCoverage = (errors: ParameterError[]): number => mean(errors.map(({ covered }) => Number(covered)));
    const computeRmse = (errors: ParameterError[]): number =>
      Math.sqrt(sum(errors.map(({ error }) => error ** 2)) / errors.length);
    return [
      {
        method,
        replications: fits.length,
        notConverged,
        intervals: all.length,
        coverage: computeCoverage(all),
        coverageSe: computeStandardError(fits.map(computeCoverage)),
        slopeCoverage: computeCoverage(slopes),
        slopeBias: mean(slopes.map(({ error }) => error)),
        slopeRmse: computeRmse(slopes),
        otherRmse: computeRmse(others),
      },
    ];
  }
}

export function computeStandardError(values: number[]): number {
  return Math.sqrt(variance(values) / values.length);
}
