import type { ItemRule } from '@itemwise/schemas';
import type { DiagnosticItemModel } from './item-model';
import { ADDITIVE_MODEL } from './rules/additive';
import { CONJUNCTIVE_MODEL } from './rules/conjunctive';
import { DISJUNCTIVE_MODEL } from './rules/disjunctive';
import { MAIN_EFFECTS_MODEL } from './rules/main-effects';
import { MULTI_MARK_MODEL } from './rules/multi-mark';
import { SATURATED_MODEL } from './rules/saturated';
import { SINGLE_CHOICE_MODEL } from './rules/single-choice';
import { TABLE_MODEL } from './rules/table';

const DIAGNOSTIC_ITEM_MODELS: Record<ItemRule['rule'], DiagnosticItemModel> = {
  additive: ADDITIVE_MODEL,
  conjunctive: CONJUNCTIVE_MODEL,
  disjunctive: DISJUNCTIVE_MODEL,
  'main-effects': MAIN_EFFECTS_MODEL,
  saturated: SATURATED_MODEL,
  table: TABLE_MODEL,
  'single-choice': SINGLE_CHOICE_MODEL,
  'multi-mark': MULTI_MARK_MODEL,
};

export function getDiagnosticItemModel({ rule }: Pick<ItemRule, 'rule'>): DiagnosticItemModel {
  return DIAGNOSTIC_ITEM_MODELS[rule];
}
