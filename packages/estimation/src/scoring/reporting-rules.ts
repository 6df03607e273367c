// Resolves reporting settings to the rules that a calibration saves, and those rules to a scale with cuts.
import { normalCdf, sum } from '@itemwise/numerics';
import {
  type Calibration,
  checkCuts,
  createWarningFields,
  type Cut,
  InputError,
  listWarnings,
  type Message,
  parseInput,
  type RawCut,
  type Reporting,
  type ReportingRules,
  reportingRulesSchema,
  type ReportingSettings,
  roundToDecimals,
  type Scale,
} from '@itemwise/schemas';
import { findScoreStep } from './characteristic-curve';
import { listAttainableScores, listForms, SummedScorer } from './summed-scorer';

/** The default bounds lie this far, in θ, beyond the lowest and the highest population mean. */
const BOUND_DISTANCE = 3;
/** A linked group raises a warning if more than this proportion of it lies beyond the default bounds. */
const MAX_PROPORTION_BEYOND_BOUNDS = 0.05;
/** A cut outside this range of θ was probably meant as a raw score, a percentage or a score on another scale. */
const PLAUSIBLE_CUT_RANGE = { min: -4, max: 8 };

export type ReportingScale = Pick<Reporting, 'scale' | 'cuts' | 'levels'>;
type AbilityRange = NonNullable<ReportingRules['abilityRange']>;
type ConvertedCut = ReportingRules['rawCuts'][number];

const checkedRulesSchema = reportingRulesSchema.superRefine(checkCuts);

function computeAbilityRange(calibration: Calibration | undefined): AbilityRange {
  const means = (calibration?.populations ?? [calibration?.population]).map((population) => population?.mean ?? 0);
  return { min: Math.min(...means) - BOUND_DISTANCE, max: Math.max(...means) + BOUND_DISTANCE };
}

function convertRawCut(cut: RawCut, calibration: Calibration | undefined): ConvertedCut {
  if (!calibration) throw new InputError({ code: 'raw-cut-needs-calibration' });
  const forms = listForms(calibration);
  const form = forms.find(({ name }) => name.toLowerCase() === (cut.form ?? name).toLowerCase());
  if (!form) {
    const availableForms = calibration.forms?.map(({ name }) => name) ?? [];
    throw new InputError({ code: 'raw-cut-unknown-form', parameters: { form: cut.form ?? '', availableForms } });
  }
  const scorer = new SummedScorer(calibration);
  const items = scorer.selectItems(form);
  const itemScores = items.map(listAttainableScores);
  const [min, max] = [Math.min, Math.max].map((select) => sum(itemScores.map((scores) => select(...scores))));
  if (cut.score <= min || cut.score > max) {
    throw new InputError({
      code: 'raw-cut-out-of-range',
      parameters: { level: cut.level, score: cut.score, min, max },
    });
  }
  const step = findScoreStep(itemScores);
  const failingScore = min + step * (Math.ceil(roundToDecimals((cut.score - min) / step, 9)) - 1);
  const [theta, failingTheta] = scorer.invertCurve(items, [cut.score, failingScore]).theta;
  return { ...cut, baseForm: form.name, theta, failingTheta };
}

/**
 * Returns the settings of `base`, overridden by those that `stated` has. Stating either kind of cut replaces both.
 * Inherited cuts keep their ability on a new scale.
 */
export function mergeReportingSettings(
  stated: ReportingSettings,
  base: ReportingRules = reportingRulesSchema.parse({}),
): Required<ReportingSettings> {
  const { scoring = base.scoring, scale = base.scale, lowestLevel = base.lowestLevel } = stated;
  if (stated.cuts || stated.rawCuts) {
    return { scoring, scale, cuts: stated.cuts ?? [], rawCuts: stated.rawCuts ?? [], lowestLevel };
  }
  const isSameScale = scale.mean === base.scale.mean && scale.sd === base.scale.sd;
  const cuts = base.cuts.map(({ level, score }) => ({
    level,
    score: isSameScale ? score : convertToScale((score - base.scale.mean) / base.scale.sd, scale),
  }));
  const rawCuts = base.rawCuts.map(({ baseForm, theta, failingTheta, ...cut }) => cut);
  return { scoring, scale, cuts, rawCuts, lowestLevel };
}

/** Applies `stated` to `base`. A raw cut that `base` has keeps its θ; any other is converted on `calibration`. */
export function resolveReportingRules(
  calibration: Calibration | undefined,
  stated: ReportingSettings = {},
  base: ReportingRules | undefined = calibration?.reporting,
): ReportingRules {
  const settings = mergeReportingSettings(stated, base);
  const rawCuts = settings.rawCuts.map((cut) => {
    const saved = base?.rawCuts.find(({ score, form }) => score === cut.score && form === cut.form);
    return saved ? { ...saved, level: cut.level } : convertRawCut(cut, calibration);
  });
  const abilityRange = base?.abilityRange ?? computeAbilityRange(calibration);
  return parseInput(checkedRulesSchema, { ...settings, rawCuts, abilityRange }, 'settings');
}

function convertToScale(theta: number, { mean, sd, decimals }: Scale): number {
  return roundToDecimals(mean + sd * theta, decimals);
}

/** Throws unless the cut, on `scale`, separates its raw score from the next lower one. */
function scaleRawCut({ level, score: rawScore, theta, failingTheta }: ConvertedCut, scale: Scale): Cut {
  const { min = -Infinity, max = Infinity } = scale;
  const score = convertToScale(theta, scale);
  if (score > Math.max(min, convertToScale(failingTheta, scale)) && score <= max) return { level, score };
  throw new InputError({ code: 'raw-cut-not-separable', parameters: { level, rawScore } });
}

/** The scale with its bounds, and all cuts as scale scores. A default bound is widened to include every cut. */
export function createReportingScale(rules: ReportingRules): ReportingScale {
  const { bounded, interval, ...scale } = rules.scale;
  const cuts = [...rules.cuts, ...rules.rawCuts.map((cut) => scaleRawCut(cut, scale))].sort(
    (a, b) => a.score - b.score,
  );
  const tiedIndex = cuts.findIndex(({ score }, k) => score === cuts.at(k + 1)?.score);
  if (tiedIndex >= 0) {
    const levels = [cuts[tiedIndex].level, cuts[tiedIndex + 1].level];
    throw new InputError({ code: 'cuts-coincide', parameters: { levels, score: cuts[tiedIndex].score } });
  }
  if (bounded && rules.abilityRange) {
    const unit = 10 ** -scale.decimals;
    const scores = cuts.map(({ score }) => score);
    const min = Math.min(
      convertToScale(rules.abilityRange.min, scale),
      ...scores.map((score) => score - unit),
      (scale.max ?? Infinity) - unit,
    );
    const max = Math.max(convertToScale(rules.abilityRange.max, scale), ...scores, (scale.min ?? -Infinity) + unit);
    scale.min ??= Math.floor(roundToDecimals(min / unit, 6)) / 10 ** scale.decimals;
    scale.max ??= Math.ceil(roundToDecimals(max / unit, 6)) / 10 ** scale.decimals;
  }
  return { scale, cuts, levels: cuts.length > 0 ? [rules.lowestLevel, ...cuts.map(({ level }) => level)] : [] };
}

function findBoundWarning({ population }: Calibration, rules: ReportingRules, scale: Scale): Message | undefined {
  const { min = -Infinity, max = Infinity } = scale;
  const standardize = (score: number): number => ((score - scale.mean) / scale.sd - population.mean) / population.sd;
  const proportion =
    (rules.scale.min === undefined ? normalCdf(standardize(min)) : 0) +
    (rules.scale.max === undefined ? normalCdf(-standardize(max)) : 0);
  if (!rules.scale.bounded || proportion <= MAX_PROPORTION_BEYOND_BOUNDS) return undefined;
  return { code: 'group-beyond-scale-bounds', parameters: { proportion, min, max } };
}

/** Describes the first cut outside `PLAUSIBLE_CUT_RANGE`, unless the scale has a stated bound on that side. */
export function findImplausibleCut({ scale, cuts }: Pick<ReportingRules, 'scale' | 'cuts'>): Message | undefined {
  const { mean, sd, bounded, min, max } = scale;
  const cut = cuts.find(
    ({ score }) =>
      (min === undefined && score < mean + sd * PLAUSIBLE_CUT_RANGE.min) ||
      (max === undefined && score > mean + sd * PLAUSIBLE_CUT_RANGE.max),
  );
  return bounded && cut ? { code: 'cut-far-from-scale', parameters: { ...cut, mean, sd } } : undefined;
}

/** Saves the reporting rules in a new `calibration`. It inherits from `anchors` the bounds, and each rule not in `stated`. */
export function attachReportingRules(
  calibration: Calibration,
  stated: ReportingSettings,
  anchors?: Calibration,
): Calibration {
  const reporting = resolveReportingRules(calibration, stated, anchors && resolveReportingRules(anchors));
  const { scale } = createReportingScale(reporting);
  const warnings = [anchors && findBoundWarning(calibration, reporting, scale), findImplausibleCut(reporting)].filter(
    (warning) => warning !== undefined,
  );
  return {
    ...calibration,
    reporting,
    ...(warnings.length > 0 && createWarningFields([...listWarnings(calibration), ...warnings])),
  };
}
