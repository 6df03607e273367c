import { createBlankCodePredicate } from '@itemwise/responses';

/** How a vendor writes several marks in one cell. */
export interface MarkSyntax {
  splitMarks(text: string): string[];
  /** Whether marks are the letters or digits of a bubble sheet, so that all questions have the same options. */
  isLettered?: boolean;
  /** Set if option texts may contain the separator unescaped. */
  ambiguousSeparator?: string;
  /** Matches text that only a list of marks contains. */
  listEvidence?: RegExp;
}

const LIST_SEPARATOR = '\u001f';

export const joinMarks = (marks: readonly string[]): string => marks.join(LIST_SEPARATOR);

export function createSeparatorSplitter(separator: RegExp | string): MarkSyntax['splitMarks'] {
  return (text) =>
    text
      .split(separator)
      .map((mark) => mark.trim())
      .filter((mark) => mark !== '');
}

/** For importers that separate the marks themselves, and call `joinMarks`. */
export const LIST_SYNTAX: MarkSyntax = { splitMarks: createSeparatorSplitter(LIST_SEPARATOR) };

const splitLetterList = createSeparatorSplitter(/[|;,]/);

/** `B`, `AC`, `A;C` or `(A,C)`. A run of letters is a list only in alphabetical order, unlike `TRUE`. */
export const LETTER_SYNTAX: MarkSyntax = {
  isLettered: true,
  splitMarks(text) {
    if (text.length === 1) return [text.toUpperCase()];
    const marks = splitLetterList(text.replace(/^\((.*)\)$/, '$1'));
    if (marks.every((mark) => mark.length === 1)) return marks.map((mark) => mark.toUpperCase());
    return /^A?B?C?D?E?F?G?H?I?J?$/i.test(text) ? [...text.toUpperCase()] : [text];
  },
};

const isBlankCode = createBlankCodePredicate();

/** Returns the empty string for a scanner's or platform's code for no answer. */
export const clearBlankCode = (text: string): string => (text.length > 0 && isBlankCode(text) ? '' : text);
