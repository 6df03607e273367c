import { checkResponses } from '../src/formats/in-memory';
import { describe, expect, test } from 'vitest';
import { createMarkedItem, createScoredDeclaration, getRowFaults, listAnswers, splitRows } from './table-helpers';

const items = ['a', 'b', 'c'].map((name) => createScoredDeclaration(name, [0, 1]));
const forms = [
  { name: 'X', items: ['b', 'a'] },
  { name: 'Y', items: ['b', 'c'] },
];

describe('wide layout', () => {
  test('ids and names stay text, exactly', () => {
    const ids = ['007', '7', '12345678901234567890', 'Zoë', '李明', 'NA', '__proto__', '=1+1'];
    const names = ['00592', '__proto__', 'constructor'];
    const rows = [['id', ...names], ...ids.map((id) => [id, 0, 1, 0])];
    const responses = checkResponses(rows);
    expect([responses.ids, responses.items.map((item) => item.name)]).toEqual([ids, names]);
    const records = rows.slice(1).map((row) => Object.fromEntries(row.map((cell, k) => [rows[0][k], cell])));
    expect(checkResponses(records)).toEqual(responses);
  });

  test('without an id column, the row number is the id, and an empty row is kept', () => {
    const responses = checkResponses([{ a: 1 }, {}, { b: 0, a: null }]);
    expect(responses.ids).toEqual(['1', '2', '3']);
    expect(listAnswers(responses)).toEqual([
      { a: '1', b: 'omitted' },
      { a: 'omitted', b: 'omitted' },
      { a: 'omitted', b: '0' },
    ]);
  });

  test('the id may be a named column, or row names', () => {
    expect(checkResponses(splitRows('a,Student', '1,s1'), { id: 'student' })).toMatchObject({
      ids: ['s1'],
      reading: { id: 'student' },
    });
    expect(checkResponses(splitRows(',a', 's1,1')).ids).toEqual(['s1']);
    expect(getRowFaults(splitRows('id,a', '1,1'), { id: 'student' })).toMatchObject([
      { line: 1, code: 'table-missing-column', parameters: { name: 'student' } },
    ]);
  });

  test('columns that are not items are carried, whatever they hold', () => {
    const notes = Array.from({ length: 3000 }, (_, i) => `a longer note, number ${i % 2000}`);
    const responses = checkResponses(
      notes.map((note) => ({ note, c: 0, b: 1, a: 1 })),
      { items },
    );
    expect(responses.carried).toEqual(new Map([['note', notes]]));
    expect(responses.items.map((item) => item.name)).toEqual(['a', 'b', 'c']);
  });

  test('columns named item and score do not make a table long if the items are there too', () => {
    expect(listAnswers(checkResponses(splitRows('id,item,score,a,b,c', '1,x,2,1,1,0'), { items }))).toEqual([
      { a: '1', b: '1', c: '0' },
    ]);
  });

  test('a Q-matrix or forms name the items; with neither, all but form, group and weight are items', () => {
    const rows = splitRows('id,form,sex,C,B,A', '1,X,1,,1,0');
    const getItemNames = (definition) => checkResponses(rows, definition).items.map((item) => item.name);
    expect(
      getItemNames({ qMatrix: { attributes: ['s'], rows: ['a', 'b'].map((item) => ({ item, levels: [1] })) } }),
    ).toEqual(['a', 'b']);
    expect(getItemNames({ forms })).toEqual(['b', 'a', 'c']);
    expect(getItemNames({})).toEqual(['sex', 'C', 'B', 'A']);
    expect(getItemNames({ carried: ['sex', 'c'] })).toEqual(['B', 'A']);
    expect(getItemNames({ group: 'SEX' })).toEqual(['C', 'B', 'A']);
  });

  test('a header may use other word separators, if the match is unique', () => {
    const createDefinition = (...names) => ({ items: names.map((name) => createScoredDeclaration(name)) });
    expect(
      listAnswers(checkResponses(splitRows('Item.1,item_2', '0,1'), createDefinition('Item 2', 'Item 1'))),
    ).toEqual([{ 'Item 1': '0', 'Item 2': '1' }]);
    expect(getRowFaults(splitRows('a,b.1', '0,1'), createDefinition('a', 'b.1', 'b_1'))).toMatchObject([
      { code: 'layout-missing-item-columns', parameters: { items: ['b_1'] } },
    ]);
    expect(getRowFaults(splitRows('a,b31', '0,1'), createDefinition('a', 'b3.1'))).toMatchObject([
      { code: 'layout-missing-item-columns', parameters: { items: ['b3.1'] } },
    ]);
  });

  test('faults have locations, and are reported together', () => {
    expect(
      getRowFaults(splitRows('id,a,b,c', '1,0,1,0', '2,0,1', '1,1,1,1', '3,0,1,1,1', ',0,0,0', '4,0,1,1,'), { items }),
    ).toMatchObject([
      { line: 3, code: 'table-row-width', parameters: { cellCount: 3, expectedCount: 4 } },
      { line: 4, code: 'row-duplicate-id', parameters: { id: '1', firstLine: 2 } },
      { line: 5, code: 'table-row-width', parameters: { cellCount: 5, expectedCount: 4 } },
      { line: 6, code: 'table-empty-cell', parameters: { field: 'id' } },
      { line: 7, code: 'table-row-width', parameters: { cellCount: 5, expectedCount: 4 } },
    ]);
    expect(getRowFaults(splitRows('id,q1,q2,Q1', '1,0,1,0'))).toMatchObject([
      { line: 1, code: 'table-duplicate-header', parameters: { name: 'Q1', columns: [2, 4] } },
    ]);
  });

  test('the first 20 faults are listed', () => {
    const faults = getRowFaults([['a', 'b', 'c'], ...Array(100).fill([0, 5, 0])], { items });
    expect(faults.map(({ line }) => line)).toEqual(Array.from({ length: 20 }, (_, k) => k + 2));
  });

  test('a duplicate id is found among 5,000', () => {
    const rows = Array.from({ length: 5000 }, (_, i) => ({ id: `s${(i * 7) % 4999}`, a: 1 }));
    expect(getRowFaults(rows)).toMatchObject([
      { line: 5000, code: 'row-duplicate-id', parameters: { id: 's0', firstLine: 1 } },
    ]);
  });

  test.each([[[]], ['id,a'], [[1, 2]], [[['a'], { a: 1 }]], [null]])('%j is not a table', (rows) => {
    expect(getRowFaults(rows)[0].code).toBe('rows-not-table');
  });
});

describe('forms and blanks', () => {
  const rows = splitRows('id,form,a,b,c', '1,X,1,,', '2,y,NA,0,1', '3,X,,,');

  test('a blank is an omission, and the blank rule stays unset', () => {
    const responses = checkResponses(rows, { items });
    expect(listAnswers(responses)[0]).toEqual({ a: '1', b: 'omitted', c: 'omitted' });
    expect(responses.reading).toEqual({});
  });

  test("only a blank on the examinee's own form is an omission", () => {
    const responses = checkResponses(rows, { items, forms });
    expect(listAnswers(responses)).toEqual([
      { a: '1', b: 'omitted' },
      { b: '0', c: '1' },
      { a: 'omitted', b: 'omitted' },
    ]);
    expect(responses.forms).toEqual([Uint16Array.of(0, 1), Uint16Array.of(1, 2)]);
    expect([responses.carried.get('form'), responses.reading]).toEqual([['X', 'y', 'X'], { forms }]);
  });

  test('if blanks were not administered, the answered sets are the forms', () => {
    const responses = checkResponses([...rows, ['4', 'Y', '', 1, 1]], { items, blank: 'not-administered' });
    expect(listAnswers(responses)).toEqual([{ a: '1' }, { b: '0', c: '1' }, {}, { b: '1', c: '1' }]);
    expect([...responses.examineeForms]).toEqual([0, 1, 2, 1]);
  });

  test('an empty true-false cell outside the form is no answer', () => {
    const definition = { items: ['a', 'b', 'c'].map((name) => createMarkedItem(name, 'true-false', 'AB', 'A')), forms };
    expect(listAnswers(checkResponses(splitRows('form,a,b,c', 'X,,A,'), definition))).toEqual([{ a: '', b: 'A' }]);
  });

  test('an unknown form, and an answer outside the form, are faults', () => {
    expect(getRowFaults(splitRows('id,form,a,b,c', '1,Z,1,1,', '2,X,1,1,0'), { items, forms })).toMatchObject([
      { line: 2, column: 'form', code: 'row-unknown-form', parameters: { form: 'Z', forms: ['X', 'Y'] } },
      { line: 3, column: 'c', code: 'cell-outside-form', parameters: { text: '0', form: 'X' } },
    ]);
    expect(getRowFaults(splitRows('id,a,b,c', '1,1,1,'), { items, forms })).toMatchObject([
      { code: 'layout-no-form-column' },
    ]);
  });

  test('an item may lack its column only if it was not administered, or is dropped', () => {
    const later = splitRows('id,form,a,b', '1,X,1,0');
    for (const definition of [
      { items, forms },
      { items, blank: 'not-administered' },
    ]) {
      expect(listAnswers(checkResponses(later, definition))).toEqual([{ a: '1', b: '0' }]);
    }
    expect(checkResponses(later, { items: items.with(2, { ...items[2], status: 'dropped' }) }).items).toHaveLength(3);
    expect(getRowFaults(later, { items })).toMatchObject([
      { code: 'layout-missing-item-columns', parameters: { items: ['c'] } },
    ]);
    expect(getRowFaults([...later, ['2', 'Y', '', '1']], { items, forms })).toMatchObject([
      { line: 1, code: 'layout-missing-item-columns', parameters: { items: ['c'], form: 'Y' } },
    ]);
    expect(getRowFaults(splitRows('id,x,y', '1,0,1'), { items, blank: 'not-administered' })).toMatchObject([
      { code: 'layout-no-item-columns', parameters: { items: ['a', 'b', 'c'] } },
    ]);
  });
});

describe('answer-string layout', () => {
  const choices = ['a', 'b', 'c', 'd'].map((name) => createMarkedItem(name, 'single', 'ABC', 'A'));

  test.each(['responses', 'scan'])('under the header %s, are the same as a column per item', (header) => {
    const wide = checkResponses(splitRows('id,sex,a,b,c,d', '1,f,A,B,C,A', '2,m,,B,,', '3,f,C,A,A,', '4,m,,,,'), {
      items: choices,
    });
    const strings = splitRows(`id,sex,${header}`, '1,f,ABca', '2,m, B. ', '3,f, CAA- ', '4,m,');
    expect(checkResponses(strings, { items: choices })).toEqual(wide);
  });

  test('need no items file if they are scores', () => {
    expect(checkResponses(splitRows('id,responses', '1,0120', '2,1.01'))).toEqual(
      checkResponses(splitRows('id,item1,item2,item3,item4', '1,0,1,2,0', '2,1,,0,1')),
    );
    expect(checkResponses(splitRows('id,essay', '1,0.25', '2,0.75')).items).toMatchObject([{ scores: [0.25, 0.75] }]);
  });

  test('of the wrong length, or with a wrong mark, are faults', () => {
    expect(getRowFaults(splitRows('id,responses', '1,ABC', '2,ABZA'), { items: choices })).toMatchObject([
      { line: 2, column: 'responses', code: 'row-answer-string-length', parameters: { length: 3, itemCount: 4 } },
      { line: 3, column: 'responses', code: 'cell-unknown-option', parameters: { item: 'c', text: 'Z' } },
    ]);
  });
});

describe('long layout', () => {
  test.each([{}, { items }, { items, forms }, { items, blank: 'not-administered' }])(
    'is the same as wide: %#',
    (definition) => {
      const wide = checkResponses(splitRows('id,form,a,b,c', 's2,X,1,0,', 's1,Y,,,1', 's3,X,,,'), definition);
      for (const response of ['resp', 'Response']) {
        const long = splitRows(
          `id,item,${response},form,seconds`,
          's2,a,1,X,3',
          's1,b,NA,Y,9',
          's2,B,0,X,4',
          's3,a,,X,1',
          's1,c,1,,2',
        );
        expect(checkResponses(long, definition)).toEqual(wide);
      }
    },
  );

  test('an absent row is a blank, even where an empty cell is a response', () => {
    const definition = { items: ['a', 'b'].map((name) => createMarkedItem(name, 'true-false', 'AB', 'A')) };
    expect(listAnswers(checkResponses(splitRows('id,item,resp', '1,a,'), definition))).toEqual([
      { a: '', b: 'omitted' },
    ]);
  });

  test('faults have locations', () => {
    const rows = splitRows('id,item,resp,form', '1,a,1,X', '2,b,1,Y', '1,A,0,X', '1,d,1,X', '2,a,1,Y', '1,b,7,Y');
    expect(getRowFaults(rows, { items, forms })).toMatchObject([
      { line: 4, code: 'row-duplicate-response', parameters: { id: '1', item: 'a', firstLine: 2 } },
      { line: 5, code: 'row-unknown-item', parameters: { item: 'd' } },
      { line: 6, code: 'cell-outside-form', parameters: { item: 'a', text: '1', form: 'Y' } },
      { line: 7, code: 'row-conflicting-form', parameters: { id: '1', form: 'Y', firstForm: 'X', firstLine: 2 } },
      { line: 7, code: 'cell-undeclared-score', parameters: { item: 'b', text: '7', scores: [0, 1] } },
    ]);
  });

  test('memory is proportional to the number of responses', () => {
    const rows = Array.from({ length: 24_000 }, (_, r) => [r >> 1, `q${(r * 7) % 5000}`, r % 2]);
    rows.unshift(['id', 'item', 'resp']);
    const responses = checkResponses(rows, { blank: 'not-administered' });
    expect([responses.items.length, responses.cells.length]).toEqual([5000, 24_000]);
    expect(getRowFaults(rows)).toMatchObject([
      { code: 'layout-too-many-omissions', parameters: { rowCount: 24_000, blankCount: 12_000 * 5000 - 24_000 } },
    ]);
  });
});
