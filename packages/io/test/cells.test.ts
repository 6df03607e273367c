import { checkResponses } from '../src/formats/in-memory';
import { listPermittedResponses } from '@itemwise/responses';
import { describe, expect, test } from 'vitest';
import { createMarkedItem, createScoredDeclaration, getRowFaults, listAnswers } from './table-helpers';

const createColumnTable = (cells) => [['id', 'q'], ...cells.map((cell, i) => [i + 1, cell])];
const readAs = (item, cells, missing?) =>
  listAnswers(checkResponses(createColumnTable(cells), { items: [item], missing })).map(({ q }) => q);

describe('marks', () => {
  const subset = createMarkedItem('q', 'subset', 'ABCD', 'BD');

  test.each(['BD', 'DB', 'b;d', 'B, D', 'B|D', '(B,D)', '0101', 'B D', 'B/D', "['B', 'D']", 'ftft', 'ＢＤ'])(
    '%s is B and D',
    (text) => expect(readAs(subset, [text])).toEqual(['BD']),
  );

  test('in memory, an array lists them', () => expect(readAs(subset, [['D', 'B'], []])).toEqual(['BD', 'omitted']));

  test('numbered options', () => {
    expect(readAs(createMarkedItem('q', 'subset', '1234', '13'), ['13', '3,1', '13.0', '1010', 2])).toEqual([
      '13',
      '13',
      '13',
      '13',
      '2',
    ]);
    const twelve = createMarkedItem(
      'q',
      'single',
      Array.from({ length: 12 }, (_, k) => `${k + 1}`),
      ['12'],
    );
    expect(readAs(twelve, ['12', '12.0', '1 2', '1'])).toEqual(['12', '12', 'invalid', '1']);
  });

  test('labels with spaces and commas', () => {
    const item = createMarkedItem('q', 'subset', ['red, dark', 'light blue', 'green'], ['green']);
    expect(readAs(item, ['Red, dark', 'green|red, dark', 'green, light blue'])).toEqual([
      'red, dark',
      'red, dark|green',
      'light blue|green',
    ]);
  });

  test('marks outside the permitted set are invalid', () => {
    expect(readAs(createMarkedItem('q', 'single', 'ABCD', 'B'), ['BD', 'B', '0100'])).toEqual(['invalid', 'B', 'B']);
    expect(readAs(createMarkedItem('q', 'choose', 'ABCD', 'BD'), ['A', 'AC', 'ABC'])).toEqual([
      'invalid',
      'AC',
      'invalid',
    ]);
    expect(readAs(createMarkedItem('q', 'elimination', 'ABCD', 'B'), ['ABCD'])).toEqual(['invalid']);
  });

  test('in elimination, the response is the set of unmarked options', () => {
    const { items, cells } = checkResponses(createColumnTable(['ACD', '', 'A']), {
      items: [createMarkedItem('q', 'elimination', 'ABCD', 'B')],
    });
    expect(Array.from(cells, (c) => listPermittedResponses(items[0])[c])).toEqual([0b0010, 0b1111, 0b1110]);
  });

  test.each(['E', 'BE', 'BB', '01010', 'Multiplication', '9'])('%s is an unknown option', (text) => {
    const [fault, ...others] = getRowFaults(createColumnTable(['A', text]), { items: [subset] });
    expect(fault).toMatchObject({ file: 'responses', line: 3, column: 'q' });
    expect(fault).toMatchObject({ code: 'cell-unknown-option', parameters: { text, mayLackLeadingZeros: false } });
    expect(others).toEqual([]);
  });

  test('a digit per option that lost its leading zero is explained', () => {
    expect(getRowFaults(createColumnTable(['101']), { items: [subset] })).toMatchObject([
      { code: 'cell-unknown-option', parameters: { mayLackLeadingZeros: true } },
    ]);
  });
});

describe('blanks', () => {
  const codes = ['NA', '.', '-', '--', 'BLANK', 'na', ' n/a ', 'NaN', null, undefined, NaN];

  test.each([
    createScoredDeclaration('q'),
    createScoredDeclaration('q', [0, 1]),
    createMarkedItem('q', 'single', 'ABN', 'A'),
    createMarkedItem('q', 'subset', 'AB', 'A'),
  ])('on $format items, an empty cell and each code is an omission', (item) =>
    expect(new Set(readAs(item, ['', ' ', ...codes]))).toEqual(new Set(['omitted'])),
  );

  test.each(['true-false', 'elimination'])('on %s items, an empty cell is a response', (format) => {
    const item = createMarkedItem('q', format, 'ABC', 'A');
    expect(readAs(item, ['', '000', ...codes])).toEqual(['', '', ...codes.map(() => 'omitted')]);
  });

  test('no marks on a subset item are a blank, however written', () => {
    expect(readAs(createMarkedItem('q', 'subset', 'ABCD', 'A'), ['0000', '()'])).toEqual(['omitted', 'omitted']);
  });

  test('codes from the missing setting', () => {
    expect(readAs(createScoredDeclaration('q'), ['99', '99.0', 'skip', '1'], ['99', 'SKIP'])).toEqual([
      'omitted',
      'omitted',
      'omitted',
      '1',
    ]);
    expect(readAs(createMarkedItem('q', 'subset', '1234', '1'), ['0', '12'], ['0', '12'])).toEqual([
      'omitted',
      'omitted',
    ]);
  });

  test('a declared score or option is never a blank', () => {
    expect(readAs(createScoredDeclaration('q', [0, 9]), ['9'], ['9'])).toEqual(['9']);
    expect(readAs(createMarkedItem('q', 'single', ['+', '-', 'Na'], ['-']), ['-', 'na', '.'])).toEqual([
      '-',
      'Na',
      'omitted',
    ]);
  });
});

describe('scores', () => {
  test('are numbers, however written', () => {
    const cells = ['1.0', '0.5', '0,5', '.5', '5e-1', '+1', '\u22120.5', 'TRUE', false, '-0'];
    expect(readAs(createScoredDeclaration('q'), cells).map(Number)).toEqual([1, 0.5, 0.5, 0.5, 0.5, 1, -0.5, 1, 0, 0]);
  });

  test.each([
    [[1, 2, 3]],
    [[0, 2, 5]],
    [[0, 1, 10]],
    [[1, 4, 9]],
    [[0, 10, 20]],
    [[-0.25, 0, 1]],
    [[0, 50, 100]],
    [[0, 1, 7]],
  ])('%j are categories 0, 1 and 2', (scores) => {
    const categories = [2, 0, 1, 1, 2, 0];
    const { items, cells } = checkResponses(createColumnTable(categories.map((c) => scores[c])));
    expect([items[0].scores, [...cells]]).toEqual([scores, categories]);
  });

  test('an unobserved declared score keeps its category', () => {
    expect([
      ...checkResponses(createColumnTable([0, 2]), { items: [createScoredDeclaration('q', [0, 1, 2])] }).cells,
    ]).toEqual([0, 2]);
  });

  test.each([
    [[0, 1, 9, 9, 9], [9]],
    [[1, 2, 3, 4, 5, 9], [9]],
    [[0, 2, 9], [9]],
    [[1, 9], [9]],
    [[0, 7, 12, 20, 99], [99]],
    [
      [0, 1, 8, 9, 99],
      [8, 9, 99],
    ],
    [[0, 1, -9], [-9]],
    [[0, 1, 1, 0, 11], [11]],
  ])('among %j, %j are rejected', (cells, outliers) => {
    const faults = getRowFaults(createColumnTable(cells));
    expect(faults.map(({ line, column }) => [line, column])).toEqual(
      outliers.map((outlier) => [cells.indexOf(outlier) + 2, 'q']),
    );
    expect(faults).toMatchObject(
      outliers.map((outlier) => ({ code: 'cell-outlier-score', parameters: { text: String(outlier) } })),
    );
  });

  test.each(['2', '0x1', 'Infinity', '1 0', '1e999'])('%s is not one of 0 and 1', (text) => {
    expect(getRowFaults(createColumnTable([text]), { items: [createScoredDeclaration('q', [0, 1])] })).toMatchObject([
      { line: 2, column: 'q' },
    ]);
  });

  test('the cells of a dropped item are not validated', () => {
    expect(readAs({ ...createScoredDeclaration('q', [0, 1]), status: 'dropped' }, ['1', 'void'])).toEqual([
      '1',
      'omitted',
    ]);
  });
});
