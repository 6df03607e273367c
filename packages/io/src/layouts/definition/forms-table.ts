import { createNameFinder, decodeMarks, FaultList, normalizeName, parseNumber } from '@itemwise/responses';
import {
  type FormDeclaration,
  InputError,
  type ItemDeclaration,
  type MarkedItem,
  type Message,
} from '@itemwise/schemas';
import { MarkParser } from '../mark-parser';
import type { TableParser } from '../table-reader';
import { splitOptions } from './items-table';
import { createListParser, type Located, type RowLimit } from './list-table';

const FORM_ROW_LIMIT: RowLimit = { code: 'row-limit-exceeded', parameters: { maxCount: 1_000_000 } };
const OPTIONAL_FIELDS = ['position', 'options', 'key', 'unmapped'] as const;

type FormEntry = Record<'form' | 'item' | (typeof OPTIONAL_FIELDS)[number], string> & { line: number };
type PrintedItem = NonNullable<FormDeclaration['printed']>[number];

export const formEntriesParser: TableParser<Located<FormEntry[]>> = createListParser(
  ['form', 'item'],
  FORM_ROW_LIMIT,
  (header, requireColumn) => {
    const readForm = requireColumn('form');
    const readItem = requireColumn('item');
    const columns = OPTIONAL_FIELDS.map((field) => header.findColumn(field));
    return (cells, line) => {
      const [position, options, key, unmapped] = columns.map((k) => cells[k]?.trim() ?? '');
      return { form: readForm(cells, line), item: readItem(cells, line), position, options, key, unmapped, line };
    };
  },
);

/** A form's entry, checked against its item. */
interface ResolvedEntry {
  printed: PrintedItem;
  /** The form's key, if it differs from the item's and no option order explains the difference. */
  unmappedKey?: string[];
}

type ReportFault = (column: string, message: Message) => void;

function parseOptionOrder(item: MarkedItem, text: string, reportFault: ReportFault): string[] | undefined {
  if (text === '') return undefined;
  const order = splitOptions(text).map(createNameFinder(item.options));
  if (order.length === item.options.length && new Set(order).size === order.length && !order.includes(-1))
    return order.map((k) => item.options[k]);
  reportFault('options', { code: 'forms-invalid-options', parameters: { text, options: item.options } });
  return undefined;
}

function resolveEntry(
  entry: FormEntry,
  item: ItemDeclaration | undefined,
  itemNames: string[],
  reportFault: ReportFault,
): ResolvedEntry {
  const position = entry.position === '' ? undefined : parseNumber(entry.position);
  if (position !== undefined && !(Number.isInteger(position) && position >= 1))
    reportFault('position', { code: 'forms-invalid-position', parameters: { text: entry.position } });
  const printed = { position, column: position === undefined ? entry.item : itemNames[position - 1] };
  if (entry.options === '' && entry.key === '') return { printed };
  if (!item || item.format === 'scored') {
    reportFault(entry.key === '' ? 'options' : 'key', {
      code: 'forms-item-not-marked',
      parameters: { item: entry.item },
    });
    return { printed };
  }
  const options = parseOptionOrder(item, entry.options, reportFault);
  const expectedKey = item.options.filter((label, k) => item.key.includes(options?.[k] ?? label));
  const marks = entry.key === '' ? undefined : new MarkParser(item.options).parseMarks(entry.key);
  if (entry.key !== '' && marks === undefined)
    reportFault('key', { code: 'items-key-not-option', parameters: { text: entry.key, options: item.options } });
  const key = marks === undefined ? expectedKey : decodeMarks(item, marks);
  if (key.join('|') === expectedKey.join('|')) return { printed: { ...printed, options } };
  if (options) reportFault('key', { code: 'forms-key-conflict', parameters: { text: entry.key, expectedKey } });
  return { printed, unmappedKey: key };
}

/**
 * Groups the entries by form. If a form's key differs from its item's and has no option order, the versions cannot be
 * mapped, and `items` is replaced by a copy of each item for each form.
 */
export function resolveForms(
  { file, value: entries }: Located<FormEntry[]>,
  items: ItemDeclaration[] | undefined,
): { forms: Located<FormDeclaration[]>; items: ItemDeclaration[] | undefined } {
  if (entries.length === 0) throw new InputError({ file, code: 'table-no-rows' });
  const faults = new FaultList(file);
  const itemNames = items?.map(({ name }) => name) ?? [...new Set(entries.map(({ item }) => item))];
  const findItem = createNameFinder(itemNames);
  const groups = Array.from(Map.groupBy(entries, ({ form }) => normalizeName(form)).values(), (group) => {
    const usedPositions = new Set<number | undefined>();
    const hasPositions = group.some(({ position }) => position !== '');
    const resolved = group.map((entry) => {
      const reportFault: ReportFault = (column, message) => faults.add({ line: entry.line, column, ...message });
      const item = items?.[findItem(entry.item)];
      const result = resolveEntry(entry, item, itemNames, reportFault);
      if (hasPositions && (entry.position === '' || usedPositions.has(result.printed.position)))
        reportFault('position', { code: 'forms-invalid-position', parameters: { text: entry.position } });
      usedPositions.add(result.printed.position);
      return { ...result, entry, item };
    });
    return resolved.sort((a, b) => (a.printed.position ?? 0) - (b.printed.position ?? 0));
  });
  faults.throwIfAny();

  const resolved = groups.flat();
  const splitsItems = resolved.some(({ unmappedKey }) => unmappedKey) && resolved.every(({ item }) => item);
  const isScrambled = splitsItems || resolved.some(({ printed }) => printed.position ?? printed.options);
  const isUnmapped = splitsItems || entries.some(({ unmapped }) => /^(yes|true|1)$/i.test(unmapped));
  const getItemName = ({ form, item }: FormEntry): string => (splitsItems ? `V${form} ${item}` : item);
  const forms = groups.map((group) => ({
    name: group[0].entry.form,
    items: group.map(({ entry }) => getItemName(entry)),
    ...(isScrambled && { printed: group.map(({ printed }) => printed) }),
    ...(isUnmapped && { unmapped: true }),
  }));
  const copies = resolved.flatMap(({ entry, item, unmappedKey }) =>
    splitsItems && item ? [{ ...item, name: getItemName(entry), ...(unmappedKey && { key: unmappedKey }) }] : [],
  );
  return {
    forms: { file, lines: resolved.map(({ entry }) => entry.line), value: forms },
    items: splitsItems ? copies : items,
  };
}
