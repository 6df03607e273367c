import { createTable, type Outputs, type OutputTable } from '@itemwise/schemas';
import { NO_VALUE, NOT_ADMINISTERED, UNLISTED_OPTION } from '../layouts/cells';
import { definitionOutputs } from '../writers/outputs';
import type { ConvertedExport } from './convert-export';

/** Names a form for each distinct set of questions that was drawn. Returns undefined if everyone was given every one. */
function nameDraws({ names, rows, columns }: ConvertedExport): { formNames: string[]; table: OutputTable } | undefined {
  if (!rows.some(({ cells }) => cells.includes(NOT_ADMINISTERED))) return undefined;
  const itemColumns = columns.map(({ question }) => names.indexOf(question.name));
  const draws = new Map<string, { form: string; item: string }[]>();
  const formNames = rows.map(({ cells }) => {
    const drawn = itemColumns.filter((k) => cells[k] !== NOT_ADMINISTERED);
    const form = `draw ${draws.size + 1}`;
    return (
      draws.getOrInsertComputed(drawn.join(), () => drawn.map((k) => ({ form, item: names[k] }))).at(0)?.form ?? ''
    );
  });
  const table = createTable([...draws.values()].flat(), { form: (row) => row.form, item: (row) => row.item });
  return { formNames, table };
}

/** `responses.csv`, with `items.csv` and `forms.csv` where the export gives them. */
export function createExportOutputs(converted: ConvertedExport): Outputs {
  const { names, rows, definition, idName } = converted;
  const blanks = new Set([NO_VALUE, NOT_ADMINISTERED, UNLISTED_OPTION]);
  const table = names.map((name, k) => ({
    name: k === 0 && idName !== undefined ? 'id' : name,
    values: rows.map(({ cells }) => (blanks.has(cells[k]) ? '' : cells[k])),
  }));
  if (idName === undefined) table.unshift({ name: 'id', values: rows.map((_, i) => String(i + 1)) });
  const draws = nameDraws(converted);
  if (draws) table.splice(1, 0, { name: 'form', values: draws.formNames });
  return {
    'responses.csv': { table },
    ...definitionOutputs({ items: definition.items, forms: definition.forms }),
    ...(draws && { 'forms.csv': { table: draws.table } }),
  };
}
