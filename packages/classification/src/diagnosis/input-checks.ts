import { type Blueprint, createBlueprint } from '../models/blueprint';
import type { RuleOptions } from '../models/item-rules';
import { getDiagnosticItemModel } from '../models/registry';
import { checkDefinition, countRespondents, OMITTED, type Responses, tallyItems } from '@itemwise/responses';
import { type DiagnosisSettings, InputError, type Item, type TestDefinitionInput } from '@itemwise/schemas';
import { checkBlanks } from '@itemwise/estimation';

/** Validates the Q-matrix, hierarchy and ideal responses against `items`, and returns their blueprint. */
export function parseBlueprint(
  items: Item[],
  { qMatrix, hierarchy, idealResponses }: TestDefinitionInput,
  options: RuleOptions,
): Blueprint {
  return createBlueprint(items, checkDefinition({ items, qMatrix, hierarchy, idealResponses }), options);
}

/** Throws, as calibration does, if blanks have no declared meaning and may be items that were not administered. */
export function checkUndeclaredBlanks(responses: Responses): void {
  const { reading, cells } = responses;
  if (reading.forms || reading.blank || !cells.includes(OMITTED)) return;
  checkBlanks(responses, tallyItems(responses), countRespondents(responses));
}

export function checkRuleClassifier({ rule, classifier }: DiagnosisSettings): void {
  const isRuleStated = rule !== 'auto' && rule !== 'by-scores';
  if (isRuleStated && !getDiagnosticItemModel({ rule }).hasIdealScores && classifier !== 'likelihood') {
    throw new InputError({ code: 'rule-requires-likelihood-classifier', parameters: { rule } });
  }
}
