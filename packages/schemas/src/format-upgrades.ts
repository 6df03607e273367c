// Format 1 has no field for the settings that format 2 added. An upgrade writes out the value of each that gives
// format 1's behaviour, so that a change of default never changes how a stored assessment or calibration scores.

type JsonObject = Record<string, unknown>;

const FORMAT_1_ESTIMATION = { population: 'none', omitCalibration: 'ignore' };
const FORMAT_1_SCALE = { bounded: false, interval: 'symmetric' };

const FORMAT_1_CALIBRATION = {
  settings: { priors: 'weak', ...FORMAT_1_ESTIMATION, omitCredit: 'lowest', notReached: 'omitted' },
  reporting: { scoring: 'pattern', scale: FORMAT_1_SCALE },
};

const FORMAT_1_DIAGNOSIS_SETTINGS = { rule: 'by-scores', carelessness: false, verdicts: 'profile' };

const FORMAT_1_DEFINITION = {
  diagnosis: { ...FORMAT_1_DIAGNOSIS_SETTINGS, linkWindows: false },
  calibration: FORMAT_1_ESTIMATION,
  scoring: { scoring: 'pattern' },
  review: { purify: false },
  scale: FORMAT_1_SCALE,
};

export const CALIBRATION_FORMAT_VERSION = 2;
export const DIAGNOSIS_FORMAT_VERSION = 2;
/** Of an assessment's definition as the database stores it. Format 1 has no `formatVersion`. */
export const DEFINITION_FORMAT_VERSION = 2;

function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Returns a copy of `stored` with each field of `values` that it lacks, at any depth. */
function addMissingFields(stored: unknown, values: unknown): unknown {
  if (stored === undefined) return values;
  if (!isJsonObject(stored) || !isJsonObject(values)) return stored;
  const fields = Object.entries(values).map(([name, value]) => [name, addMissingFields(stored[name], value)]);
  return { ...stored, ...Object.fromEntries(fields) };
}

/** Converts a format-1 calibration to the current format. Any other value is returned unchanged. */
export function upgradeCalibration(stored: unknown): unknown {
  if (!isJsonObject(stored) || stored.formatVersion !== 1) return stored;
  return addMissingFields({ ...stored, formatVersion: CALIBRATION_FORMAT_VERSION }, FORMAT_1_CALIBRATION);
}

/** Converts a format-1 diagnosis to the current format. Any other value is returned unchanged. */
export function upgradeDiagnosis(stored: unknown): unknown {
  if (!isJsonObject(stored) || stored.formatVersion !== 1) return stored;
  return addMissingFields(
    { ...stored, formatVersion: DIAGNOSIS_FORMAT_VERSION },
    { settings: FORMAT_1_DIAGNOSIS_SETTINGS },
  );
}

/** Converts a stored definition to the input of `assessmentDefinitionSchema`, which rejects an unknown `formatVersion`. */
export function upgradeStoredDefinition(stored: unknown): unknown {
  if (!isJsonObject(stored)) return stored;
  const { formatVersion, ...definition } = stored;
  if (formatVersion !== undefined) return formatVersion === DEFINITION_FORMAT_VERSION ? definition : stored;
  const upgraded = addMissingFields(definition, FORMAT_1_DEFINITION);
  // In format 1, `model` never applies to marked items, and may apply to no item.
  const { model = 'graded' } = isJsonObject(definition.calibration) ? definition.calibration : {};
  return model === 'graded' ? upgraded : addMissingFields(upgraded, { calibration: { markedModel: 'option' } });
}
