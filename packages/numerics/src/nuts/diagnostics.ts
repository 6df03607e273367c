// Rank-normalized split R-hat, and bulk and tail ESS, defined as R's `posterior` package defines them.
import { computeRanks, mean, quantile, variance } from '../statistics';
import { normalQuantile } from '../distributions';

export interface DrawSummary {
  mean: number;
  sd: number;
  /** The central 95% interval. */
  lower: number;
  upper: number;
  rhat: number;
  essBulk: number;
  essTail: number;
}

/** The largest lag in the autocorrelation sum. Only chains that barely mix reach it. */
const MAX_LAG = 2000;

function splitIntoChains(draws: Float64Array, chains: number): Float64Array[] {
  const length = draws.length / chains;
  return Array.from({ length: chains }, (_, chain) => draws.subarray(chain * length, (chain + 1) * length));
}

/** Drops the middle draw of each chain of odd length, so that the chains split into equal halves. */
function dropMiddleDraws(draws: Float64Array, chains: number): Float64Array {
  const length = draws.length / chains;
  return length % 2 === 0 ? draws : draws.filter((_, n) => n % length !== length >> 1);
}

function rankNormalize(draws: Float64Array): Float64Array {
  return computeRanks(draws).map((rank) => normalQuantile((rank - 3 / 8) / (draws.length + 1 / 4)));
}

/** The mean within-chain variance W, and the marginal variance estimate var⁺ that includes the between-chain variance. */
function estimateVariances(chains: Float64Array[]): { within: number; marginal: number } {
  const within = mean(chains.map(variance));
  return { within, marginal: within * (1 - 1 / chains[0].length) + variance(chains.map(mean)) };
}

function computeRhat(chains: Float64Array[]): number {
  const { within, marginal } = estimateVariances(chains);
  return Math.sqrt(marginal / within);
}

/** Effective sample size, with the autocorrelation sum truncated by Geyer's initial monotone sequence. */
function computeEffectiveSampleSize(chains: Float64Array[]): number {
  const { length } = chains[0];
  const count = length * chains.length;
  const { within, marginal } = estimateVariances(chains);
  const means = chains.map(mean);
  const computeAutocorrelation = (lag: number): number => {
    let total = 0;
    for (let c = 0; c < chains.length; c++) {
      const chain = chains[c];
      const chainMean = means[c];
      for (let n = lag; n < length; n++) total += (chain[n] - chainMean) * (chain[n - lag] - chainMean);
    }
    return 1 - (within - total / count) / marginal;
  };

  let even = 1;
  let odd = computeAutocorrelation(1);
  let total = 0;
  let monotoneBound = Infinity;
  let lag = 0;
  while (lag < Math.min(length - 5, MAX_LAG) && even + odd > 0) {
    monotoneBound = Math.min(monotoneBound, even + odd);
    total += monotoneBound;
    lag += 2;
    even = computeAutocorrelation(lag);
    odd = computeAutocorrelation(lag + 1);
  }
  const autocorrelationTime = lag === 0 ? 2 : 2 * total - 1 + (even > 0 || even + odd >= 0 ? even : 0);
  return marginal > 0 ? count / Math.max(autocorrelationTime, 1 / Math.log10(count)) : NaN;
}

/** Summarizes one quantity. `draws` holds `chains` concatenated chains. Diagnostics are NaN if the draws are constant. */
export function summarizeDraws(draws: Float64Array, chains: number): DrawSummary {
  const sorted = draws.toSorted();
  const halves = dropMiddleDraws(draws, chains);
  const splitIntoHalfChains = (values: Float64Array): Float64Array[] => splitIntoChains(values, 2 * chains);
  const scores = splitIntoHalfChains(rankNormalize(halves));
  const median = (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
  const folded = splitIntoHalfChains(rankNormalize(halves.map((value) => Math.abs(value - median))));
  const computeQuantileEss = (probability: number): number => {
    const threshold = quantile(sorted, probability);
    return computeEffectiveSampleSize(splitIntoHalfChains(halves.map((value) => Number(value <= threshold))));
  };
  return {
    mean: mean(draws),
    sd: Math.sqrt(variance(draws)),
    lower: quantile(sorted, 0.025),
    upper: quantile(sorted, 0.975),
    rhat: Math.max(computeRhat(scores), computeRhat(folded)),
    essBulk: computeEffectiveSampleSize(scores),
    essTail: Math.min(computeQuantileEss(0.05), computeQuantileEss(0.95)),
  };
}
