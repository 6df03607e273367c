import { formatInteger } from '../format';
import { quoteNames, quoteText } from './quote';
import type { MessageCatalogue, MessageContext } from './types';

/** A response cell. `item` is set if the fault's column is not the item's own, as in the long layout. */
export interface Cell {
  text: string;
  item?: string;
}

function describeCell({ text, item }: Cell): string {
  return item === undefined ? quoteText(text) : `on item ${quoteText(item)}, ${quoteText(text)}`;
}

function suggestMissingCode({ formatSetting }: MessageContext): string {
  return `if it means a blank, list it with ${formatSetting('missing')}`;
}

function suggestColumnRoles({ formatSetting }: MessageContext): string {
  return `use ${formatSetting('items')} or ${formatSetting('id')}`;
}

function suggestIgnoring(name: string, { frontEnd, formatSetting }: MessageContext): string {
  if (frontEnd === 'portal') return 'choose "Not scored" for it, or delete it';
  return `give ${frontEnd === 'command' ? formatSetting('ignore', name) : `columnRoles: { ${quoteText(name)}: "ignored" }`}`;
}

/** Errors in a table of responses: its layout, its examinees and its cells. */
export const RESPONSE_TABLE_MESSAGES = {
  'layout-no-rows': () => 'there are no responses below the header',
  'layout-no-response-column': () => 'there is no column of responses',
  'layout-id-is-item': () => 'this is both the id and an item',
  'layout-no-form-column': () => 'the test has forms, but there is no column "form"',
  'layout-scrambled-long': () => 'scrambled forms need a row per examinee, not a row per response',
  'layout-transposed': (_, { formatSetting }) =>
    `the rows seem to be items, but each examinee needs a row; transpose the table or, if these are ids, use ${formatSetting('id')}`,
  'layout-paired-columns': ({ word }: { word: string }, { formatSetting }) =>
    `several items have a second column with ${quoteText(word)} in its header; list the columns to score with ${formatSetting('items')}`,
  'layout-doubtful-item': ({ name }: { name: string }, context) =>
    `this column is unlike the items, and may hold a grade, a rank or a detail of the examinee; if it is not an item, ` +
    `${suggestIgnoring(name, context)}; if it is, list the items with ${context.formatSetting('items')}`,
  'layout-option-numbers': (_, { formatSetting }) =>
    'the values seem to be the numbers of the chosen options, not scores; add a row with the id KEY below the header, ' +
    `or give the options and keys with ${formatSetting('items')}; if they are scores or ratings, declare the items' scores there`,
  'layout-undeclared-forms': ({ form, item }: { form: string; item: string }, { formatSetting }) =>
    `nobody with ${quoteText(form)} answered ${quoteText(item)}; if the forms have different items, give ${formatSetting('forms')} ` +
    `or ${formatSetting('blank', 'not-administered')}, and otherwise ${formatSetting('blank', 'omitted')}`,
  'layout-undeclared-versions': (
    { name, versions, isVersionHeader }: { name: string; versions: string[]; isVersionHeader: boolean },
    context,
  ) =>
    `the examinees with ${versions.map(quoteText).join(' and ')} seem to have had different keys or item orders; ` +
    `give each version's items, order and key with ${context.formatSetting('forms')}` +
    (isVersionHeader ? '' : `; if they took the same test, ${suggestIgnoring(name, context)}`),
  'layout-frequency-column': ({ name }: { name: string }, { formatSetting }: MessageContext) =>
    `if this column counts identical rows, give ${formatSetting('frequency', name)}; ` +
    `otherwise list the items with ${formatSetting('items')}`,
  'forms-invalid-position': ({ text }: { text: string }) =>
    `each item of the form needs its own position, counting from 1, but this is ${quoteText(text)}`,
  'forms-invalid-options': ({ text, options }: { text: string; options: string[] }) =>
    `${quoteText(text)} must list each of the item's options (${options.join(', ')}) once, in the form's order`,
  'forms-item-not-marked': ({ item }: { item: string }, { formatSetting }: MessageContext) =>
    `${quoteText(item)} has no options; declare them with ${formatSetting('items')}`,
  'forms-key-conflict': ({ text, expectedKey }: { text: string; expectedKey: string[] }) =>
    `the key is ${quoteText(text)}, but the option order and the item's key give ${quoteText(expectedKey.join('|'))}`,
  'layout-no-item-columns': ({ items, isQMatrixTransposed }: { items: string[]; isQMatrixTransposed: boolean }) =>
    `no column is named after an item (${quoteNames(items)}); ` +
    (isQMatrixTransposed
      ? 'if the Q-matrix has attributes as rows, name its first column "attribute"'
      : 'if one column holds all the answers, a character per item, name it "responses"'),
  'layout-missing-item-columns': ({ items, form }: { items: string[]; form?: string }, { formatSetting }) =>
    `there is no column for the item${items.length > 1 ? 's' : ''} ${quoteNames(items, 20)}` +
    (form ? ` of form ${quoteText(form)}` : `; if not everyone was given every item, give ${formatSetting('forms')}`),
  'layout-too-many-omissions': ({ rowCount, blankCount }: { rowCount: number; blankCount: number }, context) =>
    `the ${formatInteger(rowCount)} rows leave ${formatInteger(blankCount)} blanks, which exceeds the limit for ` +
    `omissions; if examinees were given only some items, give ${context.formatSetting('forms')} or ` +
    context.formatSetting('blank', 'not-administered'),

  'row-key-conflict': ({ items }: { items: string[] }) =>
    `this key row disagrees with the declared key of ${quoteNames(items)}; correct one of them, or delete the row`,
  'row-key-without-items': (_, { formatSetting }) =>
    `this row holds a key; move it directly below the header, with a column for each question, or give ${formatSetting('items')}`,
  'row-invalid-frequency': ({ id, text }: { id: string; text: string }) =>
    `the frequency of ${quoteText(id)} must be a whole number of 0 or more, but is ${quoteText(text)}`,
  'row-carried-too-long': ({ length, maxLength }: { length: number; maxLength: number }) =>
    `the id and the columns that are not items hold ${formatInteger(length)} characters, and the limit is ` +
    `${formatInteger(maxLength)}; delete the long columns`,
  'row-duplicate-id': ({ id, firstLine }: { id: string; firstLine: number }) =>
    `the id ${quoteText(id)} is also on line ${firstLine}` +
    (/^\d[.,]\d+E\+\d+$/.test(id) ? '; a spreadsheet has rounded the ids, so store them as text' : ''),
  'row-duplicate-response': ({ id, item, firstLine }: { id: string; item: string; firstLine: number }) =>
    `examinee ${quoteText(id)} also has item ${quoteText(item)} on line ${firstLine}`,
  'row-unknown-item': ({ item }: { item: string }) =>
    `${quoteText(item)} is not one of the test's items; to ignore it, give it the status "dropped"`,
  'row-unknown-form': ({ form, forms }: { form: string; forms: string[] }) =>
    `${quoteText(form)} is not one of the forms (${quoteNames(forms)})`,
  'row-conflicting-form': (row: { id: string; form: string; firstForm: string; firstLine: number }) =>
    `examinee ${quoteText(row.id)} has form ${quoteText(row.form)} here, ` +
    `but ${quoteText(row.firstForm)} on line ${row.firstLine}`,
  'row-answer-string-length': ({ text, length, itemCount }: { text: string; length: number; itemCount: number }) =>
    `${quoteText(text)} has ${length} characters, but there are ${itemCount} items`,

  'cell-outside-form': (cell: Cell & { form: string }) =>
    `${describeCell(cell)} answers an item that is not on form ${quoteText(cell.form)}`,
  'cell-not-number': (cell: Cell, context) =>
    `${describeCell(cell)} is not a score; ${suggestMissingCode(context)}; ` +
    `if the column holds marks or is not an item, ${suggestColumnRoles(context)}`,
  'cell-undeclared-score': (cell: Cell & { scores: number[] }, context) =>
    `${describeCell(cell)} is not one of the item's scores (${cell.scores.join(', ')}); ${suggestMissingCode(context)}`,
  'cell-too-many-scores': (cell: Cell & { maxCount: number }, context) =>
    `${describeCell(cell)} exceeds the limit of ${cell.maxCount} different scores on an item; ` +
    `if the column is not an item, ${suggestColumnRoles(context)}`,
  'cell-outlier-score': (cell: Cell & { otherScores: number[] }, context) =>
    `${describeCell(cell)} is far from the item's other scores (${cell.otherScores.join(', ')}); ` +
    `${suggestMissingCode(context)}; if it is a score, declare the item's scores with ${context.formatSetting('items')}`,
  'cell-negative-score': (cell: Cell, context) =>
    `${describeCell(cell)} may be a score or a code; ${suggestMissingCode(context)}; ` +
    `if it is a score, declare the item's scores with ${context.formatSetting('items')}`,
  'cell-summary-row': (cell: Cell, context) =>
    `fractions such as ${describeCell(cell)} make this row look like the means of the others; delete it or, if it is an ` +
    `examinee, declare the scores with ${context.formatSetting('items')}`,
  'cell-implausible-item': (cell: Cell, context) =>
    `values such as ${describeCell(cell)} are unlike the other items' scores; if the column is not an item, ` +
    `${suggestColumnRoles(context)}; if it is, declare its scores`,
  'cell-unknown-option': (cell: Cell & { options: string[]; mayLackLeadingZeros: boolean }, context) =>
    `${describeCell(cell)} is not among the item's options (${cell.options.join(', ')}); ${suggestMissingCode(context)}` +
    (cell.mayLackLeadingZeros ? '; if it is a digit per option, a spreadsheet has dropped its leading zeros' : ''),
} satisfies MessageCatalogue;
