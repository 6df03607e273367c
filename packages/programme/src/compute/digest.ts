import type { ScoringBasis } from '@itemwise/pipeline';
import type { Calibration } from '@itemwise/schemas';

/** These fields repeat others, or follow from the responses and the parameters. */
const DERIVED_FIELDS = new Set(['codedWarnings', 'difficultySe', 'modalScore']);
const FORMAT_1_SETTINGS = new Set([
  ...['model', 'priors', 'slopes', 'optionPairs', 'method', 'standardErrors', 'maxIterations'],
  ...['chains', 'draws', 'seed', 'group', 'weight'],
]);

/** The calibration without the rules that format 2 added. They take effect in the parameters and the results. */
function selectFormat1Fields({ reporting, ...calibration }: Calibration): object {
  const settings = Object.entries(calibration.settings).filter(([name]) => FORMAT_1_SETTINGS.has(name));
  return { ...calibration, formatVersion: 1, settings: Object.fromEntries(settings) };
}

/** The models as JSON for a run's digest. It has only the fields of format 1, so that format-1 runs keep their digests. */
export function serializeForDigest({ calibration, model }: ScoringBasis): string {
  return JSON.stringify([selectFormat1Fields(calibration), model], (key, value) => {
    if (key === 'calibration' && value) return selectFormat1Fields(value);
    return DERIVED_FIELDS.has(key) ? undefined : value;
  });
}
