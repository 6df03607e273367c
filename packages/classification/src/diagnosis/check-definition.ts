import { type DiagnosisSettings, InputError, type MessageCode, type TestDefinition } from '@itemwise/schemas';
import { inferPlannedItems } from '../design/design';
import { createBlueprint } from '../models/blueprint';
import { createDiagnosticTest } from '../models/diagnostic-test';
import { checkRuleClassifier } from './input-checks';
import { createLatentFitOptions } from './latent-stage';
import { checkAttributeNames } from './outputs';

/** The faults that do not depend on which scores an item turns out to have. */
const SCORE_INDEPENDENT_CODES: readonly string[] = [
  'too-many-profiles',
  'too-many-item-classes',
  'ideal-responses-missing-attribute',
  'ideal-responses-missing-item',
  'rule-with-ideal-responses',
] satisfies MessageCode[];

/** Throws the errors that `fitDiagnosis` would give for a validated `definition` on any responses. */
export function checkDiagnosisDefinition(input: { definition: TestDefinition; settings: DiagnosisSettings }): void {
  const { definition, settings } = input;
  checkRuleClassifier(settings);
  checkAttributeNames(definition.qMatrix?.attributes ?? []);
  if (settings.validateQMatrix && definition.idealResponses)
    throw new InputError({ code: 'validation-with-ideal-responses' });
  const options = { rule: settings.rule, tolerant: createLatentFitOptions(settings, {}).choosesRules };
  try {
    createDiagnosticTest(createBlueprint(inferPlannedItems(definition, settings.rule), definition, options));
  } catch (error) {
    const declaresScores = definition.items?.every((item) => item.format !== 'scored' || item.scores);
    if (declaresScores || !(error instanceof InputError) || SCORE_INDEPENDENT_CODES.includes(error.faults[0].code))
      throw error;
  }
}
