import { type BatchPreview, formatCount, formatInteger, formatSeries, MISSING_VALUE_TEXT } from '@itemwise/schemas';
import type { ReactNode } from 'react';
import { formatPortalMessage } from '../messages';
import { Notice, Tiles } from '../ui/page';
import { type Column, Table } from '../ui/table';

const MAX_COLUMNS = 200;

type Examinee = BatchPreview['sample'][number];

/** How a file was read. */
export function Preview({ examinees, forms, items, carried, sample, notes }: BatchPreview): ReactNode {
  const total = (field: 'answered' | 'omitted' | 'invalid'): number =>
    items.reduce((sum, item) => sum + item[field], 0);
  const invalid = total('invalid');
  return (
    <>
      <Tiles
        entries={[
          ['Examinees', formatInteger(examinees)],
          ['Items', formatInteger(items.length)],
          forms > 1 && ['Forms', formatInteger(forms)],
          ['Answers', formatInteger(total('answered'))],
          ['Omitted', formatInteger(total('omitted'))],
        ]}
      />
      {notes?.map((note) => (
        <Notice key={note.message} tone={note.code === 'export-points-differ' ? 'warn' : 'idle'}>
          {formatPortalMessage(note)}
        </Notice>
      ))}
      {invalid > 0 && (
        <Notice tone="warn">
          Marks that the item does not permit, such as two on a single-choice item, count as omitted. This affects{' '}
          {formatCount(invalid, 'answer')}.
        </Notice>
      )}
      <p className="quiet">
        The first {formatCount(sample.length, 'examinee')}, as read.
        {carried.length > 0 && ` Kept with the results, and not scored: ${formatSeries(carried)}.`}
        {sample.some(({ answers }) => answers.includes(null)) && ' A dash is an item that was not given.'}
        {items.length > MAX_COLUMNS && ` Only the first ${MAX_COLUMNS} items are shown.`}
      </p>
      <Table
        label="The first examinees"
        grid
        rows={sample}
        columns={[
          { heading: 'Examinee', cell: ({ id }) => id },
          ...carried.map((heading, c): Column<Examinee> => ({ heading, cell: (row) => row.carried[c] })),
          ...items.slice(0, MAX_COLUMNS).map(({ name }, j): Column<Examinee> => ({
            heading: name,
            cell: ({ answers }) =>
              answers[j] === '' ? <i className="quiet">omitted</i> : (answers[j] ?? MISSING_VALUE_TEXT),
          })),
        ]}
      />
      <details className="more">
        <summary>Counts for each item</summary>
        <Table
          label="Counts for each item"
          grid
          rows={items}
          columns={[
            { heading: 'Item', cell: ({ name }) => name },
            { heading: 'Format', cell: ({ format }) => format },
            { heading: 'Answered', kind: 'figure', cell: ({ answered }) => formatInteger(answered) },
            { heading: 'Omitted', kind: 'figure', cell: ({ omitted }) => formatInteger(omitted) },
            { heading: 'Not permitted', kind: 'figure', cell: (item) => formatInteger(item.invalid) },
          ]}
        />
      </details>
    </>
  );
}
