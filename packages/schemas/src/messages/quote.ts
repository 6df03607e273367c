import { formatList } from '../format';

const MAX_QUOTED_LENGTH = 60;

/** Quotes user text for a one-line message, truncated to `MAX_QUOTED_LENGTH` characters. */
export function quoteText(text: string): string {
  return JSON.stringify(text.length > MAX_QUOTED_LENGTH ? `${text.slice(0, MAX_QUOTED_LENGTH)}…` : text);
}

/** `"a", "b"`, or `"a", "b" and 3 more` if there are more than `maxCount` names. */
export function quoteNames(names: readonly string[], maxCount: number = 10): string {
  return formatList(names.map(quoteText), maxCount);
}
