import { capitalize } from '../format';
import type { MessageCatalogue, MessageContext } from './types';

export interface InvalidValue {
  path: string;
  /** zod's issue code, and its description. */
  issue: string;
  detail: string;
  /** For a value outside a range: what is measured, such as `string`, and the bound. */
  origin?: string;
  limit?: number;
  inclusive?: boolean;
}

function describeLimit({ issue, origin, limit, inclusive }: InvalidValue): string {
  const isTooSmall = issue === 'too_small';
  const bound = isTooSmall ? 'at least' : 'at most';
  if (origin !== 'string' && origin !== 'array')
    return `must be ${inclusive ? bound : isTooSmall ? 'above' : 'below'} ${limit}`;
  return isTooSmall && limit === 1
    ? 'must not be empty'
    : `must have ${bound} ${limit} ${origin === 'string' ? 'characters' : 'entries'}`;
}

/** Names the form control instead of the path. Only a `custom` issue's description is ours, so only that is shown. */
function describeInvalidField(value: InvalidValue, { formatSetting }: MessageContext): string {
  const { path, issue, detail, limit } = value;
  const field = path.split('.').findLast((segment) => /^\D/.test(segment));
  const subject = field ? capitalize(formatSetting(field)) : 'A value';
  if (issue === 'custom') return field ? `${subject}: ${detail}.` : `${capitalize(detail)}.`;
  if (limit !== undefined) return `${subject} ${describeLimit(value)}.`;
  return `${subject} ${issue === 'invalid_type' ? 'is missing, or is not the kind of value that it takes' : 'has a value that cannot be used'}.`;
}

/** Errors about settings and other values that a schema checks. */
export const SETTINGS_MESSAGES = {
  'invalid-value': (value: InvalidValue, context) => {
    if (context.frontEnd === 'portal') return describeInvalidField(value, context);
    return value.path === '' ? value.detail : `${value.path}: ${value.detail}`;
  },
  'unknown-setting': ({ name, allowedNames }: { name: string; allowedNames: string[] }) =>
    `There is no setting "${name}" here. The settings are ${allowedNames.join(', ')}.`,
} satisfies MessageCatalogue;
