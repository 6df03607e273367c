import { checkSamplingSettings } from '@itemwise/estimation';
import { type AssessmentDefinition, InputError } from '@itemwise/schemas';
import type { ServiceContext } from '../context';
import { checkAssessmentDefinition } from './definitions';

function checkRawCutForms({ rawCuts = [], forms = [] }: AssessmentDefinition): void {
  const availableForms = forms.map(({ name }) => name);
  // Without declared forms, a vendor's export may still bring some.
  if (forms.length === 0) return;
  for (const { form } of rawCuts) {
    if (form !== undefined && !availableForms.some((name) => name.toLowerCase() === form.toLowerCase()))
      throw new InputError({ code: 'raw-cut-unknown-form', parameters: { form, availableForms } });
  }
}

/** Like `checkAssessmentDefinition`, but also throws the errors that a run's settings would give on any responses. */
export function checkRunSettings(input: AssessmentDefinition): AssessmentDefinition {
  const definition = checkAssessmentDefinition(input);
  const { calibration, review, scoring } = definition;
  if (calibration.method === 'mcmc') checkSamplingSettings(calibration);
  if (review.referenceGroup !== undefined && calibration.group === undefined)
    throw new InputError({ code: 'dif-reference-needs-group' });
  if (scoring.scoring === 'summed' && scoring.estimator !== 'eap' && scoring.estimator !== 'wle')
    throw new InputError({ code: 'summed-scoring-estimator', parameters: { estimator: scoring.estimator } });
  checkRawCutForms(definition);
  return definition;
}

/**
 * Checks the settings and the diagnosis of a definition that a caller sends. A stored one is not checked: it must stay
 * usable, so that it can be corrected.
 */
export async function checkRunnableDefinition(
  { threads }: ServiceContext,
  input: AssessmentDefinition,
): Promise<AssessmentDefinition> {
  const definition = checkRunSettings(input);
  if (definition.qMatrix) await threads.run('checkDiagnosisDefinition', { definition, settings: definition.diagnosis });
  return definition;
}
