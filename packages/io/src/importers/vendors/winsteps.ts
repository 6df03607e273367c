import { InputError, LIMITS } from '@itemwise/schemas';
import type { Answer, Attempt, TextImporter } from '../importer';
import { joinMarks, LIST_SYNTAX } from '../mark-syntax';
import { parseOptionalNumber } from '../table-access';

/** Control variables that change which responses are read or how they are scored. */
const UNSUPPORTED_VARIABLE =
  /^(DATA|FORMAT|DELIM\w*|SEPAR\w*|MFORMS|NEWSC\w*|RESCORE|IVALUE\w*|KEYSCR|KEYFORM|[IP]DFILE|[IP]DELETE|[IP]SELECT|EDFILE|SPFILE|ILFILE|ALPHANUM|MISSCORE|MISSING)$/;
const END_OF_LABELS = /^\s*END (LABELS|NAMES)\b/i;
const DEFAULT_NAME_LENGTH = 30;

function parseControlLines(file: string, lines: string[]): Map<string, string> {
  const variables = new Map<string, string>();
  lines.forEach((text, index) => {
    const match = /^(\w+) *= *(?:"([^"]*)"|([^;]*))/.exec(text.trim());
    if (!match) return;
    const name = match[1].toUpperCase();
    const value = match[2] ?? match[3].trim();
    if (UNSUPPORTED_VARIABLE.test(name) && value !== '' && !(name.startsWith('MISS') && value === '-1'))
      throw new InputError({ file, line: index + 1, code: 'winsteps-unsupported-variable', parameters: { name } });
    variables.set(name.startsWith('NAMELEN') ? 'NAMLEN' : name, value);
  });
  return variables;
}

/** A control file with the item labels and the fixed-width data below `&END`. */
export const winstepsImporter: TextImporter = {
  format: 'winsteps',
  recognizeText: (prefix) => /^[ \t]*NI *= *\d/im.test(prefix) && /^[ \t]*ITEM1 *= *\d/im.test(prefix),
  readDocument({ file, text }) {
    const lines = text.split(/\r\n?|\n/);
    const controlEnd = lines.findIndex((line) => /^&END/i.test(line.trim()));
    const variables = parseControlLines(file, controlEnd < 0 ? lines : lines.slice(0, controlEnd));
    const labelsEnd = lines.findIndex((line) => END_OF_LABELS.test(line));
    const readInteger = (name: string, max: number, fallback?: number): number => {
      const value = Number(variables.get(name) ?? fallback);
      if (Number.isInteger(value) && value >= 1 && value <= max) return value;
      throw new InputError({ file, code: 'winsteps-invalid-variable', parameters: { name, max } });
    };
    if (controlEnd < 0 || labelsEnd < controlEnd) throw new InputError({ file, code: 'winsteps-no-data' });
    const itemCount = readInteger('NI', LIMITS.items);
    const width = readInteger('XWIDE', 4, 1);
    const itemStart = readInteger('ITEM1', 1e6) - 1;
    const nameStart = readInteger('NAME1', 1e6, 1) - 1;
    const nameLength = readInteger('NAMLEN', 1e6, nameStart < itemStart ? itemStart - nameStart : DEFAULT_NAME_LENGTH);
    const splitFields = (fields: string, count: number): string[] =>
      Array.from({ length: count }, (_, k) => fields.slice(k * width, (k + 1) * width).trim());

    const codeList = variables.get('CODES') ?? '01';
    const options = splitFields(codeList, Math.min(Math.ceil(codeList.length / width), 256)).filter(Boolean);
    const keys = ['KEY1', 'KEY2', 'KEY3', 'KEY4'].map((name) => splitFields(variables.get(name) ?? '', itemCount));
    const itemKeys = keys[0].map((_, j) => joinMarks(keys.map((key) => key[j]).filter((key) => options.includes(key))));
    const readAnswer = (field: string, j: number): Answer => {
      // Winsteps treats anything outside CODES as missing.
      const response = options.includes(field) ? field : '';
      if (itemKeys[j] !== '') return { text: response, key: itemKeys[j], type: 'single', options };
      return { text: response, points: parseOptionalNumber(response), type: 'open' };
    };
    const dataLines = [...lines.entries()].filter(([k, line]) => k > labelsEnd && !/^\s*(;|$)/.test(line));
    if (dataLines.length * itemCount > LIMITS.exportCells)
      throw new InputError({ file, code: 'export-too-large', parameters: { maxCount: LIMITS.exportCells } });
    const attempts = dataLines.map(([k, line]): Attempt => {
      const fields = [line.slice(nameStart, nameStart + nameLength).trim()];
      return { line: k + 1, fields, answers: splitFields(line.slice(itemStart), itemCount).map(readAnswer) };
    });
    const labels = lines
      .slice(controlEnd + 1, labelsEnd)
      .map((line) => line.split(';', 1)[0].trim())
      .filter((label) => label !== '');
    const questions = itemKeys.map((_, j) => labels[j] ?? `Q${j + 1}`);
    const idColumns = nameStart === itemStart ? [] : ['label'];
    return { questions, personColumns: ['label'], idColumns, attempts, syntax: LIST_SYNTAX };
  },
};
