import { sum } from '@itemwise/numerics';
import { describeRequirements } from '../../q-matrix/rows';
import type { DiagnosticItemModel } from '../item-model';
import { fitIsotonicDistributions } from '../monotone';
import { MAX_CLASSES } from '../partition';
import { ADDITIVE_MODEL } from './additive';
import { createCondensationModel, listSingleEntryChanges } from './categorical';

const MAX_REQUIREMENTS = Math.log2(MAX_CLASSES);

/** Keeps the requirements whose bit is set in `mask`. */
function selectMetRequirements<Entry>(requirements: Entry[], mask: number): Entry[] {
  return requirements.filter((_, n) => Math.floor(mask / 2 ** n) % 2 === 1);
}

/** G-DINA: the key is a bit mask, in which bit n is set if the row's nth requirement is met. */
export const SATURATED_MODEL: DiagnosticItemModel = {
  ...createCondensationModel({ getWeight: (_, requirementIndex) => 2 ** requirementIndex, toKey: (mask) => mask }),
  hasIdealScores: false,
  computeIdealScore: (rule, row, key, item) =>
    ADDITIVE_MODEL.computeIdealScore(rule, row, sum(selectMetRequirements(row.filter(Boolean), key)), item),
  describeClass: ({ row }, key, attributes) =>
    selectMetRequirements(describeRequirements(row, attributes), key).join(' + ') || 'none met',
  createMStep({ scores, partition: { keys } }, isMonotone) {
    // A class dominates another if its met requirements are a superset of the other's.
    const dominates = (upper: number, lower: number): boolean => (keys[lower] & ~keys[upper]) === 0;
    return (rows) => fitIsotonicDistributions(rows, scores, isMonotone ? dominates : undefined);
  },
  listCandidateRows: (space, item) =>
    listSingleEntryChanges(space, item).filter((row) => row.filter(Boolean).length <= MAX_REQUIREMENTS),
};
