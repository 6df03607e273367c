import { quoteText } from './quote';
import type { MessageCatalogue } from './types';

/** `firstLine` is the line of the first occurrence, if the definition came from a file. */
export interface Duplicate {
  name: string;
  firstLine?: number;
}

function describeDuplicate(noun: string, { name, firstLine }: Duplicate): string {
  return `the ${noun} ${quoteText(name)} is ${firstLine ? `also on line ${firstLine}` : 'repeated'}`;
}

/** Errors in a test definition: its items, forms, Q-matrix, hierarchy and ideal responses. */
export const DEFINITION_MESSAGES = {
  'items-too-many-domains': ({ count, maxCount }: { count: number; maxCount: number }) =>
    `the items have ${count} domains, but at most ${maxCount} can get subscores; merge some, or rename the column "domain"`,
  'definition-duplicate-item': (duplicate: Duplicate) => describeDuplicate('item', duplicate),
  'definition-duplicate-form': (duplicate: Duplicate) => describeDuplicate('form', duplicate),
  'definition-duplicate-attribute': (duplicate: Duplicate) => describeDuplicate('attribute', duplicate),
  'definition-duplicate-profile': (duplicate: Duplicate) => describeDuplicate('profile', duplicate),
  'definition-duplicate-option': (duplicate: Duplicate & { item: string }) =>
    `on item ${quoteText(duplicate.item)}, ${describeDuplicate('option', duplicate)}`,
  'definition-duplicate-form-item': (duplicate: Duplicate & { form: string }) =>
    `on form ${quoteText(duplicate.form)}, ${describeDuplicate('item', duplicate)}`,
  'definition-unknown-item': ({ name }: { name: string }) => `${quoteText(name)} is not one of the test's items`,
  'definition-item-not-in-q-matrix': ({ name }: { name: string }) =>
    `${quoteText(name)} is not one of the Q-matrix's items`,
  'definition-unknown-attribute': ({ name }: { name: string }) =>
    `${quoteText(name)} is not one of the Q-matrix's attributes`,

  'items-empty': () => 'there are no items',
  'items-missing-name': () => 'an item has no name',
  'items-unknown-keyword': ({ text, keywords }: { text: string; keywords: readonly string[] }) =>
    `${quoteText(text)} is not one of ${keywords.join(', ')}`,
  'items-missing-format': ({ formats }: { formats: readonly string[] }) =>
    `an item with options or a key needs one of the formats ${formats.join(', ')}`,
  'items-invalid-scores': ({ text }: { text: string }) => `${quoteText(text)} is not a list of numbers such as 0|1|2`,
  'items-too-many-scores': ({ item, text, maxCount }: { item: string; text: string; maxCount: number }) =>
    `item ${quoteText(item)} has ${quoteText(text)}: an item may have at most ${maxCount} scores`,
  'items-invalid-options': ({ text }: { text: string }) =>
    `${quoteText(text)} is not a list of two or more options such as A|B|C|D`,
  'items-invalid-option-label': ({ item, option }: { item: string; option: string }) =>
    `item ${quoteText(item)} has the option ${quoteText(option)}, which is empty or holds "|"`,
  'items-key-not-option': ({ text, options }: { text: string; options: string[] }) =>
    `${quoteText(text)} is not among the options (${options.join(', ')})`,
  'items-invalid-field': ({ item, text, detail }: { item: string; text: string; detail: string }) =>
    `item ${quoteText(item)} has ${quoteText(text)}: ${detail}`,

  'q-matrix-no-level-column': () => 'there is no column of levels',
  'q-matrix-invalid-level': ({ text }: { text: string }) => `${quoteText(text)} is not a level: 0, 1, 2 and so on`,
  'q-matrix-row-length': (row: { item: string; levelCount: number; attributeCount: number }) =>
    `item ${quoteText(row.item)} has ${row.levelCount} levels, but there are ${row.attributeCount} attributes`,
  'q-matrix-zero-row': ({ item }: { item: string }) =>
    `item ${quoteText(item)} needs no attribute: its levels are all 0`,
  'q-matrix-zero-column': ({ attribute }: { attribute: string }) =>
    `no item needs the attribute ${quoteText(attribute)}`,

  'hierarchy-without-q-matrix': () => 'a hierarchy needs a Q-matrix',
  'hierarchy-cycle': ({ path }: { path: string[] }) => `the hierarchy has a cycle: ${path.join(' → ')}`,

  'ideal-responses-without-q-matrix': () => 'ideal responses need a Q-matrix',
  'ideal-responses-invalid-score': ({ text }: { text: string }) => `${quoteText(text)} is not a score`,
  'ideal-responses-row-length': ({ profileNumber }: { profileNumber: number }) =>
    `profile ${profileNumber} needs a level for each attribute and a score for each item`,
} satisfies MessageCatalogue;
