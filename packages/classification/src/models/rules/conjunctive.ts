import type { DiagnosticItemModel } from '../item-model';
import { createCondensationModel } from './categorical';

/** DINA: the key is 1 if every requirement is met, and 0 otherwise. */
export const CONJUNCTIVE_MODEL: DiagnosticItemModel = {
  ...createCondensationModel({
    getWeight: () => 1,
    toKey: (metCount, requirementCount) => Number(metCount === requirementCount),
  }),
  computeIdealScore: ({ bottom, top }, _, key) => (key > 0 ? top : bottom),
  describeClass: (_, key) => (key > 0 ? 'all met' : 'not all met'),
};
