import { createSurveyOutputs, describeSurvey } from '@itemwise/estimation';
import { estimateAssessmentSurvey, type ScoringBasis } from '@itemwise/pipeline';
import { COMMAND_CONTEXT, InputError, type Outputs } from '@itemwise/schemas';
import type { StoredResponses } from '../batches/stored-responses';
import type { Holds } from '../results/holds';
import { SURVEY_FILES } from '../runs/artefacts';
import { assembleResponses } from './assemble-responses';

/**
 * The files of a run's population estimates, without the examinees in `holds`. If the sample does not allow them, the
 * only file gives the reason, and the run's other results stand.
 */
export async function computeSurveyFiles(
  stored: StoredResponses | undefined,
  basis: ScoringBasis,
  holds: Holds,
): Promise<{ outputs: Outputs; description?: string }> {
  const { definition } = basis;
  if (!stored || !definition.survey) return { outputs: {} };
  try {
    const { responses } = assembleResponses(stored, definition);
    const withheld = [...basis.withheld, ...holds];
    const result = await estimateAssessmentSurvey(responses, { ...basis, withheld }, definition.survey);
    return { outputs: createSurveyOutputs(result), description: describeSurvey(result.estimates, COMMAND_CONTEXT) };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return {
      outputs: { [SURVEY_FILES.faults]: { json: error.faults } },
      description: `Warning: There are no population estimates. See ${SURVEY_FILES.faults}.`,
    };
  }
}
