import { findImplausibleCut, mergeReportingSettings } from '@itemwise/estimation';
import {
  type Cut,
  InputError,
  parseInput,
  type RawCut,
  type ReportingRules,
  type ReportingSettings,
  type ReportingSettingsInput,
  reportingSettingsSchema,
} from '@itemwise/schemas';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { createIntegerParser } from './options';

type ScaleInput = NonNullable<ReportingSettingsInput['scale']>;

export interface ReportingFlags extends Pick<ReportingSettingsInput, 'scoring' | 'scale' | 'lowestLevel'> {
  scaleDecimals?: number;
  scaleInterval?: ScaleInput['interval'];
  cut?: Cut[];
  rawCut?: RawCut[];
}

function parseNumber(text: string): number {
  return text.trim() === '' ? NaN : Number(text);
}

function parseScale(text: string): ScaleInput {
  const fields = text.split(',').map((field) => field.trim());
  const values = fields.map((field, index) => (index >= 2 && field === 'none' ? undefined : parseNumber(field)));
  if (![2, 4].includes(values.length) || values.some((value) => value !== undefined && !Number.isFinite(value))) {
    throw new InvalidArgumentError('It must be MEAN,SD or MEAN,SD,MIN,MAX, where MIN and MAX may be none.');
  }
  const [mean, sd, min, max] = values;
  return { mean, sd, min, max, bounded: !fields.includes('none') };
}

/** Returns a parser that adds a cut to the earlier ones, in order of score. */
function createCutParser(allowsForm: boolean): (text: string, previous?: RawCut[]) => RawCut[] {
  return (text, previous = []) => {
    const [, level, scoreText = '', form] = /^(.+)=([^=@]+)(?:@(.+))?$/.exec(text) ?? [];
    const score = parseNumber(scoreText);
    if (!Number.isFinite(score) || (form && !allowsForm)) {
      throw new InvalidArgumentError(`It must be LEVEL=SCORE${allowsForm ? ' or LEVEL=SCORE@FORM' : ''}.`);
    }
    return [...previous, { level, score, ...(form && { form }) }].sort((a, b) => a.score - b.score);
  };
}

/** An unstated option is that of the calibration or the anchors, or else has its default. */
export function addReportingOptions(command: Command): Command {
  const { scoring, scale } = reportingSettingsSchema.shape;
  return command
    .optionsGroup('Reported scores (as in the calibration or the anchors, unless stated):')
    .addOption(
      new Option('--scoring <method>', 'summed gives equal raw scores equal results; pattern by default').choices(
        scoring.unwrap().options,
      ),
    )
    .option('--scale <mean,sd[,min,max]>', 'the reporting scale; 500,100 within 3 SDs by default', parseScale)
    .option('--scale-decimals <n>', "the scale scores' decimals; 0 by default", createIntegerParser(0))
    .addOption(
      new Option('--scale-interval <kind>', "a scale score's 95% interval; likelihood by default").choices(
        scale.unwrap().shape.interval.unwrap().options,
      ),
    )
    .option('--cut <level=score>', 'the scale score at which a level starts; repeatable', createCutParser(false))
    .option(
      '--raw-cut <level=score[@form]>',
      'the raw score at which a level starts, on the first form by default; repeatable',
      createCutParser(true),
    )
    .option('--lowest-level <name>', 'the level below every cut; Below by default');
}

/** The settings that `flags` state. Without `--scale`, the other scale options modify the scale of `savedRules`. */
export function readReportingSettings(flags: ReportingFlags, savedRules?: ReportingRules): ReportingSettings {
  const { scoring, lowestLevel, scaleDecimals: decimals, scaleInterval: interval, cut: cuts, rawCut: rawCuts } = flags;
  const modifications = { ...(decimals !== undefined && { decimals }), ...(interval && { interval }) };
  const isModified = Object.keys(modifications).length > 0;
  const scale = isModified ? { ...(flags.scale ?? savedRules?.scale), ...modifications } : flags.scale;
  const settings = parseInput(reportingSettingsSchema, { scoring, scale, cuts, rawCuts, lowestLevel }, 'settings');
  const fault = cuts && findImplausibleCut(mergeReportingSettings(settings, savedRules));
  if (fault) throw new InputError(fault);
  return settings;
}
