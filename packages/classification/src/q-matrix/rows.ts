import type { Attribute, Item, QMatrix } from '@itemwise/schemas';

export type QRow = QMatrix['rows'][number];

export function groupRowsByItem({ rows }: QMatrix): Map<string, QRow[]> {
  return Map.groupBy(rows, ({ item }) => item);
}

/** The elementwise maximum of one or more Q rows. */
export function mergeRows(rows: readonly (readonly number[])[]): number[] {
  return rows[0].map((_, k) => Math.max(...rows.map((row) => row[k])));
}

/** Splits concatenated Q rows. */
export function splitRows(row: readonly number[], attributeCount: number): number[][] {
  return Array.from({ length: row.length / attributeCount }, (_, n) =>
    row.slice(n * attributeCount, (n + 1) * attributeCount),
  );
}

/** The Q row of each of `options`. An option without a row requires nothing. */
export function alignOptionRows(options: readonly string[], rows: readonly QRow[]): number[][] {
  return options.map((label) => rows.find(({ option }) => option === label)?.levels ?? rows[0].levels.map(() => 0));
}

/**
 * The rows of which any one suffices for a correct answer to a `single` item: the nonzero rows of its keyed options.
 * If there are none, as after a key change, a correct answer requires every row.
 */
export function listKeyRows(item: Item, optionRows: number[][]): number[][] {
  const keyRows = optionRows.filter(
    (row, n) => item.format === 'single' && item.key.includes(item.options[n]) && row.some(Boolean),
  );
  return keyRows.length > 0 ? keyRows : [mergeRows(optionRows)];
}

/** Replaces each item's option rows with the one row that a fully correct answer requires. */
export function collapseOptionRows(qMatrix: QMatrix, items: readonly Item[]): QMatrix {
  const itemByName = new Map(items.map((item) => [item.name, item]));
  const rows = [...groupRowsByItem(qMatrix)].flatMap(([name, itemRows]) => {
    const item = itemByName.get(name);
    if (!item || item.format === 'scored' || itemRows[0].option === undefined) return itemRows;
    return { item: name, levels: listKeyRows(item, alignOptionRows(item.options, itemRows))[0] };
  });
  return { attributes: qMatrix.attributes, rows };
}

/** Names the positive entries of a Q row, such as `Fractions level 2` and `Ratios`. */
export function describeRequirements(row: readonly number[], attributes: Attribute[]): string[] {
  return attributes.flatMap(({ name, topLevel }, k) => {
    if (row[k] === 0) return [];
    return topLevel > 1 ? `${name} level ${row[k]}` : name;
  });
}
