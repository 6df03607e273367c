import type { TableParser } from '../table-reader';
import type { ParsedBank } from './bank-builder';
import { isFlexmirtRow, openFlexmirtTable } from './flexmirt-table';
import { openMirtCoefficients, openMirtValues } from './mirt-tables';
import { openTraditionalTable } from './traditional-table';

/** Recognises the layout of a table of item parameters. */
export function createItemBankParser(logisticConstant?: number): TableParser<ParsedBank> {
  return {
    expectedHeaders: ['item', 'model', 'a', 'a1', 'b', 'b1', 'c', 'parnum'],
    openRawTable: (firstRows, { file }) =>
      isFlexmirtRow(firstRows[0]) ? openFlexmirtTable(firstRows, file) : undefined,
    open(header) {
      const hasColumn = (...names: string[]): boolean => header.findColumn(...names) >= 0;
      if (hasColumn('parnum')) return openMirtValues(header);
      const nameColumn =
        hasColumn('item') || header.rowNamesColumn < 0 ? header.requireColumn('item') : header.rowNamesColumn;
      const isSlopeIntercept =
        header.names.includes('a1') && hasColumn('d', 'd1') && !hasColumn('a', 'b', 'b1', 'model');
      return isSlopeIntercept
        ? openMirtCoefficients(header, nameColumn)
        : openTraditionalTable(header, nameColumn, logisticConstant);
    },
  };
}
