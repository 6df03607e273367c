import { type CorrectionPreview, formatInteger, MISSING_VALUE_TEXT } from '@itemwise/schemas';
import type { ReactNode } from 'react';
import { PassesLost } from '../runs/effect';
import { Tiles } from '../ui/page';
import { Table } from '../ui/table';

function renderValue(value: string | null): ReactNode {
  return value === '' ? <i className="quiet">blank</i> : (value ?? MISSING_VALUE_TEXT);
}

/** The cells that a correction changes. Every other cell stays as it is. */
export function CorrectionChanges({ changedExaminees, changedCells, cells, passToFail }: CorrectionPreview): ReactNode {
  return (
    <>
      <Tiles
        entries={[
          ['Examinees changed', formatInteger(changedExaminees)],
          ['Cells changed', formatInteger(changedCells)],
        ]}
      />
      <PassesLost ids={passToFail} />
      <Table
        label="Changed cells"
        grid
        rows={cells}
        columns={[
          { heading: 'Examinee', cell: ({ id }) => id },
          { heading: 'Column', cell: ({ column }) => column },
          { heading: 'Before', cell: ({ before }) => renderValue(before) },
          { heading: 'After', cell: ({ after }) => renderValue(after) },
        ]}
      />
      {changedCells > cells.length && <p className="quiet">Only the first {cells.length} cells are listed.</p>}
    </>
  );
}
