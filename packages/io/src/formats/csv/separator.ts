import Papa from 'papaparse';
import { isEmptyRow } from '../../layouts/cells';
import { SAMPLE_ROW_COUNT } from '../../layouts/table-reader';

const SEPARATORS = [',', ';', '\t'];

/** The modal row width under `separator`, the number of rows with that width, and the index of the first. */
interface TableShape {
  separator: string;
  width: number;
  rowCount: number;
  firstRowIndex: number;
}

function measureTableShape(text: string, separator: string): TableShape {
  const { data } = Papa.parse<string[]>(text, { delimiter: separator, newline: '\n', preview: SAMPLE_ROW_COUNT });
  const widths = data.filter((cells) => !isEmptyRow(cells)).map((cells) => cells.length);
  let best = { separator, width: 1, rowCount: 0, firstRowIndex: Infinity };
  for (const width of new Set(widths)) {
    const rowCount = widths.filter((other) => other === width).length;
    if (width === 1 || rowCount <= best.rowCount) continue;
    // Skip a title row that has the modal width by coincidence: the row after it has a single cell.
    const firstRowIndex = widths.findIndex((other, r) => other === width && (widths[r + 1] ?? 2) > 1);
    best = { separator, width, rowCount, firstRowIndex: firstRowIndex < 0 ? widths.length : firstRowIndex };
  }
  return best;
}

/**
 * Detects the separator from the first lines of `text`. Data cells may contain other separators (`0,5`, `B;D`) on
 * every line, but the header does not. Among separators that give most rows one width, the earliest table is chosen.
 */
export function detectSeparator(text: string): string {
  const shapes = SEPARATORS.filter((separator) => text.includes(separator)).map((s) => measureTableShape(text, s));
  const maxRowCount = Math.max(...shapes.map((shape) => shape.rowCount));
  const candidates = shapes.filter((shape) => shape.rowCount > 0 && shape.rowCount >= maxRowCount / 2);
  return (
    candidates.sort((a, b) => a.firstRowIndex - b.firstRowIndex || b.rowCount - a.rowCount || b.width - a.width)[0]
      ?.separator ?? ','
  );
}
