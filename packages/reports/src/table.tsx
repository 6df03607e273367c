import type { ReactNode } from 'react';
import { ScrollRegion } from './elements';

export interface ReportColumn<Row> {
  heading: string;
  cell: (row: Row) => ReactNode;
  /** Text columns are left-aligned. Other columns are numeric and right-aligned. */
  isText?: boolean;
}

interface ReportTableProps<Row> {
  caption: string;
  rows: readonly Row[];
  /** Falsy entries are skipped. The first column holds the row headers. */
  columns: readonly (ReportColumn<Row> | false | undefined)[];
}

export function ReportTable<Row>({ caption, rows, columns }: ReportTableProps<Row>): ReactNode {
  const [headerColumn, ...dataColumns] = columns.filter((column) => !!column);
  const classNames = dataColumns.map(({ isText }) => (isText ? 'iw-text' : undefined));
  return (
    <ScrollRegion label={caption}>
      <table>
        <caption>{caption}</caption>
        <thead>
          <tr>
            <th scope="col">{headerColumn.heading}</th>
            {dataColumns.map(({ heading }, index) => (
              <th key={index} scope="col" className={classNames[index]}>
                {heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, rowIndex) => (
            <tr key={rowIndex}>
              <th scope="row">{headerColumn.cell(row)}</th>
              {dataColumns.map(({ cell }, index) => (
                <td key={index} className={classNames[index]}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </ScrollRegion>
  );
}
