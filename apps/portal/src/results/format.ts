import { formatLevelRange } from '@itemwise/reports';
import {
  type Attribute,
  type ExamineeResult,
  formatDecimal,
  MISSING_VALUE_TEXT,
  type Reporting,
  type ResultStatus,
} from '@itemwise/schemas';

export const STATUS_LABELS: Record<ResultStatus, string> = {
  scored: 'Scored',
  'at-bound': 'At the end of the scale',
  'no-answers': 'No answers',
  'too-few-answers': 'Too few answers',
  withheld: 'Withheld',
};

/** The scale score, or why there is none. */
export function formatScaleScore({ scaleScore, status }: ExamineeResult, { scale }: Pick<Reporting, 'scale'>): string {
  return scaleScore === null ? STATUS_LABELS[status] : formatDecimal(scaleScore, scale.decimals);
}

export function formatRawScore({ rawScore }: ExamineeResult): string {
  return formatDecimal(rawScore, Number.isInteger(rawScore) ? 0 : 2);
}

export function formatSkillLevel({ attributes, scaleScore }: ExamineeResult, attribute: Attribute): string {
  const result = attributes.find((each) => each.attribute === attribute.name);
  if (!result || scaleScore === null) return MISSING_VALUE_TEXT;
  return formatLevelRange(attribute, result);
}
