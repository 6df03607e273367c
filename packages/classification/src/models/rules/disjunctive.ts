import type { DiagnosticItemModel } from '../item-model';
import { createCondensationModel } from './categorical';

/** DINO: the key is 1 if any requirement is met, and 0 otherwise. */
export const DISJUNCTIVE_MODEL: DiagnosticItemModel = {
  ...createCondensationModel({ getWeight: () => 1, toKey: (metCount) => Number(metCount > 0) }),
  computeIdealScore: ({ bottom, top }, _, key) => (key > 0 ? top : bottom),
  describeClass: (_, key) => (key > 0 ? 'any met' : 'none met'),
};
