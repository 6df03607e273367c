// Search terms are a prefilter that lets Postgres skip result parts. It has false positives but no false negatives.
import type { ResultRows } from '@itemwise/database';

/** Replaces NUL and lone surrogates, which Postgres text cannot store, with U+FFFD. */
export function toStorableText(text: string): string {
  return text.replace(/[\0\p{Surrogate}]/gu, '\uFFFD');
}

/**
 * Letters that have no canonical decomposition. Stored terms are folded with this table and with `APOSTROPHES`, so a
 * change to either needs a migration.
 */
const LETTER_FOLDS: Record<string, string> = {
  ς: 'σ',
  ł: 'l',
  ø: 'o',
  đ: 'd',
  ð: 'd',
  ı: 'i',
  ħ: 'h',
  ŧ: 't',
  ß: 'ss',
  æ: 'ae',
  œ: 'oe',
  þ: 'th',
};
const FOLDED_LETTERS = new RegExp(`[${Object.keys(LETTER_FOLDS).join('')}]`, 'g');
const APOSTROPHES = /['’‘ʼʻ`´]/g;

/** Folds letter case, and removes diacritics and apostrophes. */
export function foldSearchText(text: string): string {
  return toStorableText(
    text
      .toLowerCase()
      .normalize('NFD')
      .replace(/[\u0300-\u036f]/g, '')
      .replace(APOSTROPHES, '')
      .replace(FOLDED_LETTERS, (letter) => LETTER_FOLDS[letter]),
  );
}

/** Splits a search into folded words. A comma separates words, as in "surname, first name". */
export function splitSearchText(search: string = ''): string[] {
  return foldSearchText(search)
    .split(/[\s,·]+/)
    .filter(Boolean);
}

/** Returns the term that matches a complete cell value. */
export function createValueTerm(value: string): string {
  return `\t${foldSearchText(value)}\t`;
}

/** Returns the term that matches a level or a status. */
export function createTagTerm(tag: 'level' | 'status', value: string | number): string {
  return `\u0001${tag} ${value}\u0001`.toUpperCase();
}

export function buildSearchTerms({ scores, level, status }: ResultRows): string {
  const tags = [
    ...[...new Set(level)].map((value) => createTagTerm('level', value)),
    ...[...new Set(status)].map((value) => createTagTerm('status', value)),
  ];
  const values = [scores.ids, ...[...scores.carried.values()].map((column) => [...new Set(column)])];
  return tags.join('') + createValueTerm(values.map((column) => column.join('\t')).join('\t'));
}
