// Items that were not reached lower a score, but say nothing about ability, so they must not add to its claimed precision.
import { contributesToAbility, estimateAbilities } from '@itemwise/estimation';
import {
  applyNotReached,
  listSpeededExaminees,
  recodeResponses,
  type Responses,
  selectExaminees,
} from '@itemwise/responses';
import type { Calibration, Control, ReportedAbilities, ScoringSettings } from '@itemwise/schemas';

/**
 * For examinees whose form ends in a run of blanks, takes the posterior from the items that they reached. Under pattern
 * scoring, it also raises the interval's upper end to that from those items. Estimates and standard errors are unchanged.
 */
export async function allowForUnreachedItems(
  abilities: ReportedAbilities,
  responses: Responses,
  calibration: Calibration,
  { omitCredit = calibration.settings.omitCredit, scoring = calibration.reporting?.scoring }: ScoringSettings,
  { signal }: Control,
): Promise<ReportedAbilities> {
  const indices = listSpeededExaminees(responses).filter((i) => !Number.isNaN(abilities.reported.theta[i]));
  if (indices.length === 0) return abilities;
  const reached = applyNotReached(selectExaminees(responses, indices), { notReached: 'not-administered' });
  const answers = recodeResponses(reached, calibration.items.filter(contributesToAbility));
  const eap = await estimateAbilities(answers, calibration, { estimator: 'eap', omitCredit }, { signal });
  const wleSettings = { estimator: 'wle', omitCredit, includeIntervals: true } as const;
  const wle = scoring === 'summed' ? undefined : await estimateAbilities(answers, calibration, wleSettings, { signal });

  // The columns of `abilities.posterior` may be those of the scores.
  const posterior = { theta: abilities.posterior.theta.slice(), se: abilities.posterior.se.slice() };
  const upper = abilities.reported.upper?.slice();
  indices.forEach((i, n) => {
    if (answers.offsets[n + 1] === answers.offsets[n]) return;
    posterior.theta[i] = eap.theta[n];
    posterior.se[i] = eap.se[n];
    if (upper && wle?.upper) upper[i] = Math.max(upper[i], wle.upper[n]);
  });
  return { reported: { ...abilities.reported, ...(upper && { upper }) }, posterior };
}
