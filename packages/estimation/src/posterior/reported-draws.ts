import { addInto, clamp } from '@itemwise/numerics';
import type { SampledStage } from './plan';
import type { StageDraws } from './run-chain';

/** A stage's draws as points of its parameter space, with the chains concatenated. */
export function listStagePoints({ space: { size } }: SampledStage, chains: readonly StageDraws[]): Float64Array[] {
  return chains.flatMap(({ points }) =>
    Array.from({ length: points.length / size }, (_, n) => points.subarray(n * size, (n + 1) * size)),
  );
}

/** For each reported parameter of the stage's item k, its value in every draw. */
export function computeReportedDraws(
  { space }: SampledStage,
  points: readonly Float64Array[],
  k: number,
): Float64Array[] {
  const columns: Float64Array[] = [];
  points.forEach((point, n) => {
    const { model, values } = space.getReportedItem(point, k);
    model.reportEstimates(values).forEach(({ estimate }, p) => {
      columns[p] ??= new Float64Array(points.length);
      columns[p][n] = estimate;
    });
  });
  return columns;
}

/** At most `maxCount` evenly spaced indices in [0, `count`). */
export function selectThinnedIndices(count: number, maxCount: number): number[] {
  const selectedCount = Math.min(count, maxCount);
  return Array.from({ length: selectedCount }, (_, k) => Math.floor(((k + 0.5) * count) / selectedCount));
}

/**
 * At most `maxCount` evenly spaced points, shifted so that their mean equals that of all `points`, then clamped to the
 * bounds. This removes the Monte Carlo error of thinning from linear functions of the point, which abilities nearly are.
 */
export function selectMeanMatchedPoints(
  { space }: SampledStage,
  points: readonly Float64Array[],
  maxCount: number,
): Float64Array[] {
  const selected = selectThinnedIndices(points.length, maxCount).map((n) => points[n]);
  const shift = new Float64Array(space.size);
  for (const point of points) addInto(shift, point, 1 / points.length);
  for (const point of selected) addInto(shift, point, -1 / selected.length);
  return selected.map((point) => point.map((value, p) => clamp(value + shift[p], space.lower[p], space.upper[p])));
}
