import { collapseKeyedItem, collapseKeyedResponses } from '@itemwise/model';
import { hasAnyAnswer, recodeResponses, type Responses } from '@itemwise/responses';
import {
  type Calibration,
  calibrationSchema,
  type Control,
  type Estimator,
  InputError,
  type IntervalAbilities,
  type OmitCredit,
  parseInput,
  type ReportedAbilities,
  reportProgressAndYield,
  type Scores,
  type ScoreStatus,
  type ScoringSettingsInput,
  scoringSettingsSchema,
} from '@itemwise/schemas';
import { estimatePosteriorAbilities } from '../posterior/posterior-abilities';
import { estimateAbilities } from './abilities';
import { computeMarkScores, computeRawScores } from './credit';
import { contributesToAbility } from './calibration-scale';
import { estimateSubscores } from './subscores';
import { SummedScorer } from './summed-scorer';

export interface ScoreOptions extends ScoringSettingsInput, Control {}

/** Throws if the responses were read with a different meaning of blanks than the calibration's, unless set explicitly. */
export function checkReadingCompatibility(
  { items, reading }: Responses,
  calibration: Pick<Calibration, 'forms' | 'blank'>,
  requiredItems: readonly string[],
): void {
  if (reading.forms || reading.blank === 'not-administered') return;
  if (!reading.blank && (calibration.forms || calibration.blank === 'not-administered')) {
    throw new InputError({ code: 'responses-lack-forms' });
  }
  const present = new Set(items.map(({ name }) => name));
  const absent = requiredItems.filter((name) => !present.has(name));
  if (absent.length > 0) throw new InputError({ code: 'responses-lack-items', parameters: { items: absent } });
}

type AbilitySource = (estimator: Estimator) => Promise<IntervalAbilities>;

/** Returns a function that estimates abilities from response patterns, once for each estimator. */
function createPatternSource(
  answers: Responses,
  calibration: Calibration,
  { omitCredit, includeIntervals }: { omitCredit: OmitCredit; includeIntervals: boolean },
  control: Control,
): AbilitySource {
  // Chance credit depends on the number of options, which a collapsed item lacks.
  const isCollapsible = omitCredit !== 'chance';
  const modelAnswers = isCollapsible ? collapseKeyedResponses(answers) : answers;
  const model = isCollapsible ? { ...calibration, items: calibration.items.map(collapseKeyedItem) } : calibration;
  const abilitiesByEstimator = new Map<Estimator, Promise<IntervalAbilities>>();
  return (estimator) =>
    abilitiesByEstimator.getOrInsertComputed(estimator, () => {
      const estimate = calibration.posterior && estimator === 'eap' ? estimatePosteriorAbilities : estimateAbilities;
      const settings = { estimator, omitCredit, includeIntervals: includeIntervals && estimator === 'wle' };
      return estimate(modelAnswers, model, settings, control);
    });
}

/** Under summed scoring, `wle` stands for the ability on the test characteristic curve. */
function createSummedSource(abilities: ReportedAbilities): AbilitySource {
  return async (estimator) => {
    if (estimator === 'eap' || estimator === 'wle') return abilities[estimator === 'eap' ? 'posterior' : 'reported'];
    throw new InputError({ code: 'summed-scoring-estimator', parameters: { estimator } });
  };
}

/**
 * Scores examinees on a calibration. Each examinee's result is independent of the rest of the batch. With
 * `includeReported`, it also estimates the abilities that reported results rest on.
 */
export async function estimateScores(
  inputResponses: Responses,
  inputCalibration: Calibration,
  options: ScoreOptions = {},
  includeReported: boolean = false,
): Promise<{ scores: Scores; abilities?: ReportedAbilities }> {
  const statedSettings = parseInput(scoringSettingsSchema, options, 'settings');
  const calibration = parseInput(calibrationSchema, inputCalibration, 'calibration');
  const settings = { ...statedSettings, omitCredit: statedSettings.omitCredit ?? calibration.settings.omitCredit };
  const scoredItems = calibration.items.filter(contributesToAbility);
  checkReadingCompatibility(
    inputResponses,
    calibration,
    scoredItems.map(({ name }) => name),
  );
  const responses = recodeResponses(inputResponses, calibration.items);
  const answers = recodeResponses(responses, scoredItems);
  const counts = computeRawScores(responses, calibration, settings.omitCredit);
  const getAbilities =
    (settings.scoring ?? calibration.reporting?.scoring) === 'summed'
      ? createSummedSource(await new SummedScorer(calibration).scoreExaminees(responses, counts.rawScore, options))
      : createPatternSource(answers, calibration, { ...settings, includeIntervals: includeReported }, options);
  const { theta, se } = await getAbilities(settings.estimator);
  const abilities = includeReported
    ? { reported: await getAbilities('wle'), posterior: await getAbilities('eap') }
    : undefined;
  const marks = computeMarkScores(responses, calibration, settings.omitCredit);
  const { domainModel } = calibration;
  const subscores =
    domainModel && (await estimateSubscores(responses, { ...calibration, domainModel }, settings.omitCredit, options));

  // A response to an uncalibrated scored item counts as an attempt, although it does not contribute to ability.
  const operational = recodeResponses(
    responses,
    calibration.items.filter(({ status }) => status === 'scored'),
  );
  const scoreColumns: Float64Array[] = [{ theta, se }, marks, abilities?.reported, abilities?.posterior].flatMap(
    (columns) => Object.values(columns ?? {}),
  );
  scoreColumns.push(counts.rawScore, ...(subscores ?? []).flatMap(({ name, ...columns }) => Object.values(columns)));
  const status = responses.ids.map((_, i): ScoreStatus => {
    if (hasAnyAnswer(operational, i) && answers.offsets[i + 1] > answers.offsets[i])
      return Number.isFinite(se[i]) ? 'scored' : 'at-bound';
    for (const column of scoreColumns) column[i] = NaN;
    return 'no-answers';
  });
  await reportProgressAndYield(options, 'Scoring', 1);
  const scores = {
    estimator: settings.estimator,
    ids: responses.ids,
    status,
    theta,
    se,
    ...counts,
    ...(marks && { marks }),
    ...(subscores && { subscores }),
    carried: responses.carried,
  };
  return { scores, abilities };
}

/** The scores without the results on the reporting scale. */
export async function score(responses: Responses, calibration: Calibration, options?: ScoreOptions): Promise<Scores> {
  return (await estimateScores(responses, calibration, options)).scores;
}
