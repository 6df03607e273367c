// Reads replicate weights, and recognises from their ratios to the full weights how they were made.
import { mean, quantile } from '@itemwise/numerics';
import { parseWeights, type Responses } from '@itemwise/responses';
import { InputError, listReplicateColumns, type ReplicateMethod, type SurveySettings } from '@itemwise/schemas';
import { createFactor, type Factor } from './factor';

export interface ReplicateWeights {
  method: ReplicateMethod;
  /** For each replicate, each examinee's weight. */
  weights: Float64Array[];
  /** A variance is Σ `scales[r]`·(replicate r's estimate − the full sample's)². */
  scales: number[];
  /** The sampling units: examinees whose weights rise and fall together. */
  units: Factor;
  /** Whether each stratum has two units, and so gives one degree of freedom. */
  isPaired: boolean;
}

/** Adjustments for non-response move the ratios, so those within this range count as unchanged. */
const UNCHANGED_RATIOS = { min: 0.92, max: 1.25 };
/** In a balanced design, this proportion of the ratios lie within `RATIO_TOLERANCE` of k or 2 − k. */
const MIN_BALANCED_PROPORTION = 0.8;
const RATIO_TOLERANCE = 0.15;
const MAX_SAMPLED_RATIOS = 100_000;

const computeMedian = (values: Float64Array): number => quantile(values.toSorted(), 0.5);

/** The columns of replicate weights. Throws if there are fewer than 2. */
export function findReplicateColumns(
  { carried }: Pick<Responses, 'carried'>,
  prefix: string,
  weight?: string,
): string[] {
  const columns = listReplicateColumns(carried.keys(), prefix).filter(
    (name) => name.toLowerCase() !== weight?.toLowerCase(),
  );
  if (columns.length >= 2) return columns;
  throw new InputError({ code: 'replicate-columns-missing', parameters: { prefix, count: columns.length } });
}

/** Returns each replicate's ratios to `fullWeights`, NaN where those are 0. The columns may hold weights or ratios. */
function computeRatios(columns: Float64Array[], fullWeights: Float64Array, weight?: string): Float64Array[] {
  const averages = fullWeights.map((_, i) => mean(columns.map((column) => column[i])));
  const [weightError, ratioError] = [(i: number) => fullWeights[i], () => 1].map((getExpected) =>
    computeMedian(averages.map((value, i) => Math.abs(value / getExpected(i) - 1)).filter((_, i) => fullWeights[i])),
  );
  if (Math.min(weightError, ratioError) > 0.1 + 1 / columns.length)
    throw new InputError({ code: 'replicate-weights-mismatch', parameters: { weight } });
  return columns.map((column) =>
    column.map((value, i) => (fullWeights[i] > 0 ? value / (weightError <= ratioError ? fullWeights[i] : 1) : NaN)),
  );
}

function countDeletions(ratios: Float64Array[]): Uint32Array {
  const counts = new Uint32Array(ratios[0].length);
  for (const column of ratios) for (let i = 0; i < column.length; i++) counts[i] += Number(column[i] === 0);
  return counts;
}

/** Returns Fay's k, the ratio of the half-sample that is reduced, and whether all ratios are near k or 2 − k. */
function measureHalfSamples(ratios: Float64Array[]): { k: number; isBalanced: boolean } {
  const stride = Math.ceil((ratios.length * ratios[0].length) / MAX_SAMPLED_RATIOS);
  const sample = Float64Array.from(
    ratios.flatMap((column) => [...column.filter((ratio, i) => i % stride === 0 && ratio >= 0)]),
  );
  const k = Math.round(100 * computeMedian(sample.filter((ratio) => ratio < UNCHANGED_RATIOS.min))) / 100;
  const nearCount = sample.filter(
    (ratio) => Math.abs(Math.abs(ratio - 1) - (1 - k)) < RATIO_TOLERANCE * (1 - k),
  ).length;
  return { k, isBalanced: nearCount >= MIN_BALANCED_PROPORTION * sample.length };
}

/**
 * A replicate deletes one of a stratum's n units, and multiplies the others' weights by n / (n − 1), so its scale is
 * (n − 1) / n. If those others are never deleted, the stratum has only this replicate (JK2), and the scale is 1.
 */
function computeJackknifeScale(ratios: Float64Array, deletionCounts: Uint32Array, replicateCount: number): number {
  const minRatio = ratios.some((ratio) => ratio > UNCHANGED_RATIOS.max) ? UNCHANGED_RATIOS.max : 1 + 1e-4;
  const isRaised = (_: number, i: number): boolean => ratios[i] > minRatio;
  if (mean(deletionCounts.filter(isRaised)) < 0.5) return 1;
  const ratio = computeMedian(ratios.filter(isRaised));
  const unitCount = Math.min(replicateCount, Math.max(2, Math.round(ratio / (ratio - 1)))) || replicateCount;
  return (unitCount - 1) / unitCount;
}

/** Groups the examinees by a 32-bit hash of the replicates that raise or lower their weight. */
function inferSamplingUnits(ratios: Float64Array[]): Factor {
  const hashes = new Int32Array(ratios[0].length);
  for (const column of ratios) {
    for (let i = 0; i < column.length; i++) {
      const direction = column[i] < UNCHANGED_RATIOS.min ? 1 : column[i] > UNCHANGED_RATIOS.max ? 2 : 3;
      hashes[i] = Math.imul(hashes[i] ^ (hashes[i] >>> 15), 0x2c1b3c6d) + direction;
    }
  }
  return createFactor(hashes);
}

/** `fullWeights` are the values of the column `weight`, or 1 for everyone. */
export function readReplicateWeights(
  responses: Pick<Responses, 'ids' | 'carried'>,
  { replicateWeights: prefix, replicateMethod: stated, weight }: Partial<SurveySettings> & { weight?: string },
  fullWeights: Float64Array,
): ReplicateWeights | undefined {
  if (prefix === undefined) {
    if (stated) throw new InputError({ code: 'replicate-method-needs-weights' });
    return undefined;
  }
  const columns = findReplicateColumns(responses, prefix, weight).map((name) => parseWeights(responses, name));
  const ratios = computeRatios(columns, fullWeights, weight);
  const deletionCounts = countDeletions(ratios);
  const { k, isBalanced } = measureHalfSamples(ratios);
  const isJackknife = deletionCounts.includes(1) && deletionCounts.every((count) => count <= 1);
  const fits = { jackknife: isJackknife, brr: isBalanced && k === 0, fay: isBalanced };
  const found = (['jackknife', 'brr', 'fay'] as const).find((name) => fits[name]);
  const method = stated ?? found;
  if (!method || Number.isNaN(k)) throw new InputError({ code: 'replicate-method-unrecognized' });
  if (found && !fits[method])
    throw new InputError({ code: 'replicate-method-contradicted', parameters: { stated: method, found } });
  const scales = ratios.map((column) =>
    method === 'jackknife'
      ? computeJackknifeScale(column, deletionCounts, ratios.length)
      : 1 / (ratios.length * (method === 'fay' ? (1 - k) ** 2 : 1)),
  );
  const weights = ratios.map((column) => column.map((ratio, i) => ratio * fullWeights[i] || 0));
  const isPaired = method !== 'jackknife' || scales.every((scale) => scale === 1 || scale === 0.5);
  return { method, weights, scales, isPaired, units: inferSamplingUnits(ratios) };
}
