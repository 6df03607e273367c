import { sum } from '@itemwise/numerics';
import type { DiagnosticItemModel } from '../item-model';
import { createCondensationModel, listSingleEntryChanges } from './categorical';

/** Log prior odds against a row whose sum differs from the item's score range. */
const MISMATCH_LOG_ODDS = 10;

/** Equation 4 of Sun et al. (2013): the key is the sum of the Q entries that are met. */
export const ADDITIVE_MODEL: DiagnosticItemModel = {
  ...createCondensationModel({ getWeight: (requiredLevel) => requiredLevel, toKey: (totalWeight) => totalWeight }),
  computeIdealScore: ({ bottom, top }, row, key) => bottom + (key * (top - bottom)) / sum(row),
  listCandidateRows(space, item) {
    const { row } = item;
    // Moving one level from attribute k to attribute l preserves the row sum.
    const transfers = row.flatMap((sourceLevel, k) =>
      row.flatMap((targetLevel, l) => {
        const canTransfer = k !== l && sourceLevel > 0 && targetLevel < space.attributes[l].topLevel;
        return canTransfer ? [row.with(k, sourceLevel - 1).with(l, targetLevel + 1)] : [];
      }),
    );
    return [...listSingleEntryChanges(space, item), ...transfers];
  },
  computeRowPenalty: ({ row, rule }) =>
    sum(row) === Math.round((rule.top - rule.bottom) / (rule.unit ?? 1)) ? 0 : MISMATCH_LOG_ODDS,
};
