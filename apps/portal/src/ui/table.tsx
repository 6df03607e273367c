import type { ReactNode } from 'react';
import { setQuery, useQueryParameters } from '../query-string';

export interface Column<Row> {
  heading: string;
  cell: (row: Row) => ReactNode;
  /** `figure` is right-aligned, `prose` and a long `label` wrap, `actions` hides its heading, and `skill` is a cell of a grid. */
  kind?: 'figure' | 'prose' | 'label' | 'actions' | 'skill';
  /** The value to sort by in a sortable table. Rows with null come last. */
  sortValue?: (row: Row) => string | number | null;
}

interface TableProps<Row> {
  label: string;
  rows: readonly Row[];
  columns: readonly (Column<Row> | false | undefined)[];
  /** Rendered in place of a table without rows. */
  empty?: ReactNode;
  /** On a phone, each row becomes a short list, unless the columns must be read down. Then it scrolls sideways. */
  grid?: boolean;
  /** Sorts by the column that the query string names, by default the first. A page can have one sortable table. */
  sortable?: boolean;
}

const { compare } = new Intl.Collator(undefined, { numeric: true });

export function sortRows<Row>(rows: readonly Row[], getValue: Column<Row>['sortValue'], descending = false): Row[] {
  const compareValues = (left: string | number | null, right: string | number | null): number => {
    if (left === null || right === null) return Number(left === null) - Number(right === null);
    const order = typeof left === 'number' && typeof right === 'number' ? left - right : compare(`${left}`, `${right}`);
    return descending ? -order : order;
  };
  return rows
    .map((row) => ({ row, value: getValue?.(row) ?? null }))
    .sort((a, b) => compareValues(a.value, b.value))
    .map(({ row }) => row);
}

/** The wrapper is focusable, so that a keyboard can scroll it. */
export function Table<Row>({ label, rows, columns, empty, grid, sortable }: TableProps<Row>): ReactNode {
  const { sort = '0', order } = useQueryParameters();
  if (rows.length === 0) return <p className="quiet">{empty}</p>;
  const visibleColumns = columns.filter((column) => !!column);
  const sortColumn = sortable ? (visibleColumns[Number(sort)] ?? visibleColumns[0]) : undefined;
  const direction = order === 'descending' ? order : 'ascending';
  // The first column breaks ties.
  const sortedRows = sortColumn
    ? sortRows(sortRows(rows, visibleColumns[0].sortValue), sortColumn.sortValue, direction === 'descending')
    : rows;

  function renderHeading(column: Column<Row>, index: number): ReactNode {
    if (column.kind === 'actions') return <span className="unseen">{column.heading}</span>;
    if (!sortable || !column.sortValue) return column.heading;
    const nextOrder = column === sortColumn && direction === 'ascending' ? 'descending' : undefined;
    return <button onClick={() => setQuery({ sort: String(index), order: nextOrder })}>{column.heading}</button>;
  }

  return (
    <div className={grid ? 'table' : 'table stacked'} role="group" aria-label={label} tabIndex={0}>
      <table aria-label={label}>
        <thead>
          <tr>
            {visibleColumns.map((column, c) => (
              <th key={c} scope="col" className={column.kind} aria-sort={column === sortColumn ? direction : undefined}>
                {renderHeading(column, c)}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {sortedRows.map((row, r) => (
            <tr key={(row as { id?: string }).id ?? r}>
              {visibleColumns.map(({ heading, cell, kind }, c) => (
                <td key={c} className={kind} data-heading={heading}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
