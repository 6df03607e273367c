import { types } from 'node:util';
import { calibrationSettingsSchema, diagnosisSettingsSchema, InputError } from '@itemwise/schemas';

/** A settings schema, or a list of setting names. */
type SettingNames = { shape: object } | readonly string[];

export const CONTROL_SETTING_NAMES = ['signal', 'onProgress', 'threads'];
/** The settings of a diagnosis, and of the calibration that it may need. */
export const DIAGNOSIS_FIT_SETTINGS = [
  diagnosisSettingsSchema,
  calibrationSettingsSchema,
  ['anchors', 'anchorDiagnoses', 'calibration'],
  CONTROL_SETTING_NAMES,
];

/**
 * Wraps `operation` so that it throws an `InputError` if its argument at `argumentIndex` has a key that is not in `names`.
 * Internal functions share settings objects and ignore unknown keys, which would hide a caller's misspelt setting.
 */
export function withStrictSettings<Operation extends (...args: never[]) => unknown>(
  operation: Operation,
  argumentIndex: number,
  ...names: SettingNames[]
): Operation {
  const allowedNames = new Set(names.flatMap((source) => ('shape' in source ? Object.keys(source.shape) : source)));
  const callWithCheckedSettings = (...args: never[]): unknown => {
    const unknownName = Object.keys(args[argumentIndex] ?? {}).find((name) => !allowedNames.has(name));
    if (unknownName === undefined) return operation(...args);
    throw new InputError({
      code: 'unknown-setting',
      parameters: { name: unknownName, allowedNames: [...allowedNames] },
    });
  };
  return (
    types.isAsyncFunction(operation)
      ? async (...args: never[]) => callWithCheckedSettings(...args)
      : callWithCheckedSettings
  ) as Operation;
}
