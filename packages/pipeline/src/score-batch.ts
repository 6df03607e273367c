import { classify } from '@itemwise/classification';
import { createReportingScale, estimateScores, resolveReportingRules, type ScoreOptions } from '@itemwise/estimation';
import { personFit } from '@itemwise/item-analysis';
import { applyNotReached, type Responses } from '@itemwise/responses';
import {
  type BlankRule,
  type Calibration,
  calibrationSchema,
  type Control,
  type DiagnosisModel,
  parseInput,
  type PersonFit,
  type Profiles,
  type ReportedScores,
  type ScaledResults,
  type Scores,
  type ScoringSettingsInput,
  scoringSettingsSchema,
} from '@itemwise/schemas';
import type { PlannedResults } from './plan';
import { createScaledResults } from './scaled-results';
import { applySuppressionRules, type SuppressionRules } from './suppression';
import { allowForUnreachedItems } from './unreached-items';

/** The steps of `scoreBatch`. An absent step is skipped. */
export interface ScoringPlan {
  /** The meaning of the blanks after an examinee's last answer. By default, that of the scores' settings or the calibration. */
  notReached?: BlankRule;
  /** By default, that of the scores' settings or the calibration. It applies to `scaled`, or without that to `profiles`. */
  minimumAnswers?: number;
  scores?: { calibration: Calibration; settings?: ScoringSettingsInput };
  profiles?: { model: DiagnosisModel };
  fit?: { calibration: Calibration };
  /** Requires `scores`, whose settings and calibration give the scale and the cuts. */
  scaled?: Pick<SuppressionRules, 'withheld'>;
}

/** Every column has an entry per examinee, in the order of the input. */
export interface BatchResults {
  scores: Scores;
  profiles: Profiles;
  fit: PersonFit;
  /** Holds the same `scores` and `profiles` objects. */
  scaled: ScaledResults;
  /** With `scaled`: the same results, in the library's form. */
  reportedScores?: ReportedScores;
}

/**
 * Scores, classifies and scales examinees on fitted models. An examinee's results do not depend on the other examinees,
 * so a window may be split into any batches. `scores` use the plan's estimator, which scale scores do not depend on.
 */
export async function scoreBatch<const Plan extends ScoringPlan>(
  input: Responses,
  plan: Plan,
  control: Control = {},
): Promise<PlannedResults<Plan, BatchResults>> {
  const settings = parseInput(scoringSettingsSchema, plan.scores?.settings ?? {}, 'settings');
  const calibration = plan.scores && parseInput(calibrationSchema, plan.scores.calibration, 'calibration');
  const savedSettings = (calibration ?? plan.fit?.calibration ?? plan.profiles?.model.calibration)?.settings;
  const notReached = plan.notReached ?? settings.notReached ?? savedSettings?.notReached;
  const responses = applyNotReached(input, { notReached });
  const rules = plan.scaled && resolveReportingRules(calibration, settings);
  const { scores, abilities: scoredAbilities } = calibration
    ? await estimateScores(responses, calibration, { ...settings, ...control }, rules !== undefined)
    : {};
  const abilities =
    calibration &&
    scoredAbilities &&
    (await allowForUnreachedItems(scoredAbilities, responses, calibration, settings, control));
  const profiles = plan.profiles && (await classify(responses, plan.profiles.model, control));
  const fit = plan.fit && (await personFit(responses, plan.fit.calibration, control));
  const results: Partial<BatchResults> = { scores, profiles, fit };
  const minimumAnswers = plan.minimumAnswers ?? settings.minimumAnswers ?? savedSettings?.minimumAnswers;
  const suppressionRules = { ...plan.scaled, minimumAnswers, notReached };
  if (rules) {
    if (!scores || !abilities) throw new Error('Expected a "scores" step in a plan with "scaled"; received none.');
    results.scaled = { ...createScaledResults(scores, abilities, rules), profiles };
    applySuppressionRules({ ...results.scaled, fit, abilities }, input, suppressionRules);
    const { status, scaleScore, scaleSe, level, scaleLower, scaleUpper } = results.scaled;
    results.reportedScores = {
      ...scores,
      ...{ scaleScore, scaleSe, level, scaleLower, scaleUpper },
      status: status.map((examineeStatus) => (examineeStatus === 'withheld' ? 'no-answers' : examineeStatus)),
      levels: createReportingScale(rules).levels,
      rules,
      abilities,
    };
  } else if (profiles) {
    const status = profiles.status.map((profileStatus) => (profileStatus === 'classified' ? 'scored' : profileStatus));
    applySuppressionRules({ status, profiles }, input, suppressionRules);
  }
  return results as PlannedResults<Plan, BatchResults>;
}

/** Scores examinees on a calibration, with their scale scores and levels. An unstated rule is the calibration's. */
export async function scoreExaminees(
  responses: Responses,
  calibration: Calibration,
  { signal, onProgress, threads, ...settings }: ScoreOptions = {},
): Promise<ReportedScores> {
  const plan = { scores: { calibration, settings }, scaled: {} };
  const { reportedScores } = await scoreBatch(responses, plan, { signal, onProgress, threads });
  return reportedScores as ReportedScores;
}
