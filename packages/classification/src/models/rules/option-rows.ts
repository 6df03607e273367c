// Shared by the models that have a Q row for each option.
import { getRawScores } from '@itemwise/responses';
import type { Item, MarkedItem } from '@itemwise/schemas';
import type { ProfileSpace } from '../../q-matrix/profiles';
import { mergeRows, splitRows } from '../../q-matrix/rows';
import type { DiagnosticItemModel, ItemSpecification } from '../item-model';
import { listRequiredAttributes, type Partition, partitionByKey } from '../partition';
import { CATEGORICAL_DEFAULTS } from './categorical';

export function requireMarkedItem(item: Item): MarkedItem {
  if (item.format !== 'scored') return item;
  throw new Error(`Expected an item with options; item "${item.name}" has the format "scored".`);
}

/** Splits the concatenated `row` of a marked item into a row for each option. */
export function getOptionRows({ item, row }: ItemSpecification): number[][] {
  return splitRows(row, row.length / requireMarkedItem(item).options.length);
}

export function meetsRow(profile: ArrayLike<number>, row: readonly number[]): boolean {
  return row.every((level, k) => profile[k] >= level);
}

/** A bit mask of the options whose row is nonzero and satisfies `predicate`. */
export function maskOptions(optionRows: number[][], predicate: (row: number[]) => boolean): number {
  return optionRows.reduce((mask, row, n) => (row.some(Boolean) && predicate(row) ? mask | (1 << n) : mask), 0);
}

/** `computeKey` is called once for each combination of levels of the attributes that the rows require. */
export function partitionByOptionRows(
  { attributes, count, levels }: ProfileSpace,
  specification: ItemSpecification,
  computeKey: (profile: Uint8Array) => number,
): Partition {
  const support = listRequiredAttributes(mergeRows(getOptionRows(specification)));
  const keyByCombination = new Map<number, number>();
  const keyByProfile = new Float64Array(count).map((_, t) => {
    const offset = t * attributes.length;
    const combination = support.reduce((code, k) => code * (attributes[k].topLevel + 1) + levels[offset + k], 0);
    return keyByCombination.getOrInsertComputed(combination, () =>
      computeKey(levels.subarray(offset, offset + attributes.length)),
    );
  });
  return partitionByKey(keyByProfile, support, specification.item.name);
}

export const OPTION_ROW_DEFAULTS: Omit<DiagnosticItemModel, 'partitionProfiles' | 'computeIdealScore'> = {
  ...CATEGORICAL_DEFAULTS,
  hasIdealScores: false,
  isNominal: true,
  mapCategories: (item) => getRawScores(item),
};
