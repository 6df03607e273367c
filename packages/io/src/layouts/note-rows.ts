// Finds the footers and section headings among a table's rows, such as "Exported on 3 May".
import type { TableRow } from './table-reader';

/** A name may have this many more words than the longest in the sample. */
const MAX_EXTRA_NAME_WORDS = 3;

const countWords = (text: string): number => text.split(/\s+/).length;
const hasDigit = (text: string): boolean => /\d/.test(text);
const hasNotePunctuation = (text: string): boolean => /[:©]|^[#*=-]/.test(text);

/** The text of a row that has only a first cell, or a label with a colon and one value. */
function getSoleText(cells: readonly string[]): string | undefined {
  for (let k = cells.length - 1; k > 1; k--) if (cells[k] !== '' && cells[k].trim() !== '') return undefined;
  const text = cells[0]?.trim();
  return text && (!cells[1]?.trim() || text.endsWith(':')) ? text : undefined;
}

/**
 * Creates a predicate for the rows whose only text is unlike the first cells of the `sample`. A row whose only text is
 * like them is an absentee.
 */
export function createNoteRowPredicate(sample: readonly TableRow[]): (cells: readonly string[]) => boolean {
  const values = sample.flatMap(({ cells }) => (getSoleText(cells) === undefined && cells[0]?.trim()) || []);
  const maxWordCount = Math.max(...values.map(countWords));
  const [areCodes, areNames] = [values.every(hasDigit), !values.some(hasDigit)];
  const havePunctuation = values.some(hasNotePunctuation);
  return (cells) => {
    const text = getSoleText(cells);
    if (text === undefined || values.length === 0 || !/\p{L}{3}/u.test(text)) return false;
    const wordCount = countWords(text);
    if (wordCount > maxWordCount + (areCodes ? 0 : MAX_EXTRA_NAME_WORDS)) return true;
    if (hasNotePunctuation(text) && !havePunctuation) return true;
    return wordCount > 1 && (hasDigit(text) ? areNames : areCodes);
  };
}
