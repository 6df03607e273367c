import type { QMatrix } from './definition';
import type { OutputTable } from './tables';

export function hasOptionOrStepRows({ rows }: QMatrix): boolean {
  return rows.some(({ option, step }) => option !== undefined || step !== undefined);
}

/** A Q-matrix file. It has the columns `option`, `step` and `misconception` only if a row uses them. */
export function createQMatrixTable({ attributes, rows }: QMatrix): OutputTable {
  const createOptionalColumn = (name: 'option' | 'step' | 'misconception'): OutputTable =>
    rows.some((row) => row[name] !== undefined) ? [{ name, values: rows.map((row) => row[name] ?? null) }] : [];
  return [
    { name: 'item', values: rows.map(({ item }) => item) },
    ...createOptionalColumn('option'),
    ...createOptionalColumn('step'),
    ...attributes.map((name, k) => ({ name, values: rows.map(({ levels }) => levels[k]) })),
    ...createOptionalColumn('misconception'),
  ];
}
