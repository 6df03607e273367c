import type { DiagnosticItemModel } from '../item-model';
import { listRequiredAttributes, partitionByKey } from '../partition';
import { CATEGORICAL_DEFAULTS } from './categorical';

/** A custom table of ideal responses: the key is the profile's ideal score in the table. */
export const TABLE_MODEL: DiagnosticItemModel = {
  ...CATEGORICAL_DEFAULTS,
  partitionProfiles: (_, { item, row, tableScores = [] }) =>
    partitionByKey(Float64Array.from(tableScores), listRequiredAttributes(row), item.name),
  computeIdealScore: (_rule, _row, key) => key,
};
