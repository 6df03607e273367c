import type { Window } from '@itemwise/database';

/** A window's first `batches`, except the withdrawn ones. A run is such a set. */
export interface BatchSet {
  batches: number;
  withdrawnBatches: number[];
}

export function includesBatch({ batches, withdrawnBatches }: BatchSet, batchNumber: number): boolean {
  return batchNumber <= batches && !withdrawnBatches.includes(batchNumber);
}

export function getActiveBatches({ batchCount, withdrawnBatches }: Window): BatchSet {
  return { batches: batchCount, withdrawnBatches };
}

/** The batches that a run or a window calibrates on. */
export function getOnTimeBatches(inputs: Pick<Window, 'onTimeBatches' | 'withdrawnBatches'>): BatchSet {
  return { batches: inputs.onTimeBatches, withdrawnBatches: inputs.withdrawnBatches };
}

export const NO_BATCHES: BatchSet = { batches: 0, withdrawnBatches: [] };

/** The ascending numbers of the batches that `set` has and `other` lacks. */
export function subtractBatches(set: BatchSet, other: BatchSet): number[] {
  const later = Array.from({ length: Math.max(0, set.batches - other.batches) }, (_, k) => other.batches + k + 1);
  return [...new Set([...other.withdrawnBatches, ...later])]
    .filter((batchNumber) => includesBatch(set, batchNumber))
    .sort((a, b) => a - b);
}

export function isEmptyBatchSet({ batches, withdrawnBatches }: BatchSet): boolean {
  return withdrawnBatches.filter((batchNumber) => batchNumber <= batches).length === batches;
}

export function areEqualBatchSets(left: BatchSet, right: BatchSet): boolean {
  return subtractBatches(left, right).length === 0 && subtractBatches(right, left).length === 0;
}
