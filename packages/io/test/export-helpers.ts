import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { decodeMarks, INVALID, listPermittedResponses } from '@itemwise/responses';
import Papa from 'papaparse';

export const EXPORTS_DIRECTORY = join(import.meta.dirname, 'fixtures/exports');
export const EXPORT_NAMES = readdirSync(EXPORTS_DIRECTORY);

export const parseRows = (text) => Papa.parse(text.replace(/^\ufeff/, ''), { skipEmptyLines: true }).data;
export const readRows = (path) => parseRows(readFileSync(path, 'utf8'));

/** The sample's file, or its directory if it has a file for each examinee. */
export function getExportPath(name) {
  const files = readdirSync(join(EXPORTS_DIRECTORY, name)).filter((file) => !file.startsWith('expected-'));
  return join(EXPORTS_DIRECTORY, name, files.length > 1 ? '' : files[0]);
}

export const readExpectedRows = (name, file) => readRows(join(EXPORTS_DIRECTORY, name, `expected-${file}.csv`));

/** The Qualtrics sample has no key. */
export const QUALTRICS_ITEMS = ['2', '3', '3', '13', '14'].map((key, j) => ({
  name: `Q${j + 1}`,
  format: key.length > 1 ? 'subset' : 'single',
  options: [...'1234'],
  key: [...key],
}));

/** `AC` or `Two|Eight` as sorted labels between bars. */
export const normalizeMarks = (text) => (/^[A-D]+$/.test(text) ? [...text] : text.split('|')).sort().join('|');

/** What the samples have where a single-choice item was marked twice. */
const SEVERAL_MARKS = 'A|B';

/** A row for each examinee: the id, and each item's sorted marks or score. */
export function listResponseRows({ items, ids, forms, examineeForms, offsets, cells }) {
  return ids.map((id, i) => {
    const row = items.map(() => '');
    forms[examineeForms[i]].forEach((j, k) => {
      const cell = cells[offsets[i] + k];
      if (cell === INVALID) row[j] = SEVERAL_MARKS;
      if (cell >= INVALID) return;
      const item = items[j];
      row[j] =
        item.format === 'scored'
          ? String(item.scores[cell])
          : decodeMarks(item, listPermittedResponses(item)[cell]).sort().join('|');
    });
    return [id, ...row];
  });
}

export function listExpectedResponseRows(name) {
  const [header, ...rows] = readExpectedRows(name, 'responses');
  return rows.map(([id, ...cells]) => [id, ...cells.slice(Number(header[1] === 'form')).map(normalizeMarks)]);
}
