import { readCalibration, readDefinition, readJson } from '../src';
import { checkDefinition } from '@itemwise/responses';
import { hierarchySchema } from '@itemwise/schemas';
import { createTemporaryDirectory } from '@itemwise/testing';
import { describe, expect, test } from 'vitest';
import { createSource, getFaults, readDefinitionContent, readResponseContent } from './file-helpers';

const getDefinitionFaults = (parts) => getFaults(readDefinitionContent(parts));

describe('the items file', () => {
  test('accepts variant spellings of lists and keywords', async () => {
    const items = `Item,Format,Options,Key,Scores,Model,Status,Remarks
a,Single,ABCD,b|c,NA,,Pretest,new
b,True/False,"A, B, C",,,option,,
c,,,,2|0|1,GPCM,,
d,scored,NA,NA,,,dropped,
e,choose,yes|no|not sure,"NOT SURE, yes",,,,`;
    expect((await readDefinitionContent({ items })).items).toEqual([
      { name: 'a', format: 'single', options: [...'ABCD'], key: ['B', 'C'], status: 'pretest' },
      { name: 'b', format: 'true-false', options: [...'ABC'], key: [], model: 'option', status: 'scored' },
      { name: 'c', format: 'scored', scores: [0, 1, 2], model: 'gpcm', status: 'scored' },
      { name: 'd', format: 'scored', status: 'dropped' },
      { name: 'e', format: 'choose', options: ['yes', 'no', 'not sure'], key: ['yes', 'not sure'], status: 'scored' },
    ]);
  });

  test.each([
    ['a,essay,,,', 'format', 'items-unknown-keyword', { text: 'essay' }],
    ['a,,A|B,A,', 'format', 'items-missing-format', {}],
    ['a,single,A|B,C,', 'key', 'items-key-not-option', { text: 'C', options: ['A', 'B'] }],
    ['a,single,A|B,,', 'key', 'items-invalid-field', { detail: expect.stringContaining('at least one option') }],
    ['a,single,4,A,', 'options', 'items-invalid-options', { text: '4' }],
    ['a,single,A|a|B,B,', 'options', 'items-invalid-field', { detail: expect.stringContaining('repeated') }],
    ['a,scored,,,0-2', 'scores', 'items-invalid-scores', { text: '0-2' }],
    ['a,scored,,,0|1|1', 'scores', 'items-invalid-field', { detail: expect.stringContaining('no repeats') }],
    [',scored,,,', 'item', 'table-empty-cell', { field: 'item' }],
  ])('rejects %s', async (row, column, code, parameters) => {
    expect(await getDefinitionFaults({ items: `item,format,options,key,scores\n${row}\n` })).toMatchObject([
      { file: 'items.csv', line: 2, column, code, parameters },
    ]);
  });

  test('rejects a duplicate item, and an empty table', async () => {
    expect(await getDefinitionFaults({ items: 'item\na\nb\nA\n' })).toMatchObject([
      { file: 'items.csv', line: 4, code: 'definition-duplicate-item', parameters: { name: 'A', firstLine: 2 } },
    ]);
    expect(await getDefinitionFaults({ items: 'item,format\n' })).toMatchObject([
      { file: 'items.csv', code: 'items-empty' },
    ]);
  });
});

describe('the Q-matrix', () => {
  const levels = [
    [1, 0],
    [0, 2],
    [1, 1],
    [0, 1],
    [1, 0],
  ];
  const expected = { attributes: ['add', 'carry'], rows: levels.map((row, j) => ({ item: `q${j + 1}`, levels: row })) };

  test.each(['item', 'attribute', 'Skill', '', 'name'])(
    'may have attributes as rows, under "%s"',
    async (cornerHeader) => {
      const qMatrix = `${cornerHeader},q1,q2,q3,q4,q5\nadd,1,0,1,0,1\ncarry,0,2,1,1,0\n`;
      expect((await readDefinitionContent({ qMatrix })).qMatrix).toEqual(expected);
    },
  );

  test.each(['item', '', 'question'])(
    'may have items as rows, under "%s", with empty cells for 0',
    async (cornerHeader) => {
      const qMatrix = `${cornerHeader},add,carry\nq1,1,\nq2,,2.0\nq3,1,1\nq4,0,1\nq5,1,0\n`;
      expect((await readDefinitionContent({ qMatrix })).qMatrix).toEqual(expected);
    },
  );

  test('may have a column of remarks', async () => {
    const qMatrix = `Notes,item,add,carry\n${levels.map((row, j) => `new,q${j + 1},${row}\n`).join('')}`;
    expect((await readDefinitionContent({ qMatrix })).qMatrix).toEqual(expected);
  });

  test('is transposed by known names when its shape is ambiguous', async () => {
    const transposed = 'item,q1,q2\nadd,1,1\ncarry,0,1\n';
    const rows = [
      { item: 'q1', levels: [1, 0] },
      { item: 'q2', levels: [1, 1] },
    ];
    expect((await readDefinitionContent({ qMatrix: transposed, items: 'item\nq1\nq2\n' })).qMatrix.rows).toEqual(rows);
    expect(
      (await readDefinitionContent({ qMatrix: transposed, hierarchy: 'prerequisite,attribute\nadd,carry\n' })).qMatrix
        .rows,
    ).toEqual(rows);
    const definition = await readDefinitionContent({ qMatrix: transposed });
    expect(await getFaults(readResponseContent('id,q1,q2\n1,0,1\n', definition))).toMatchObject([
      { code: 'layout-no-item-columns', parameters: { isQMatrixTransposed: true } },
    ]);
  });

  test('reports each fault with its location', async () => {
    expect(await getDefinitionFaults({ qMatrix: 's,t\n1,0\n0,1\n1,1\n' })).toMatchObject([
      { file: 'qMatrix.csv', line: 1, code: 'table-missing-column', parameters: { name: 'item' } },
    ]);
    expect(await getDefinitionFaults({ qMatrix: 'item,s,t,u\na,1,0,0\nb,0,0,0\nc,1,1,0\na,1,0,0\n' })).toMatchObject([
      { file: 'qMatrix.csv', line: undefined, code: 'q-matrix-zero-column', parameters: { attribute: 'u' } },
      { file: 'qMatrix.csv', line: 3, code: 'q-matrix-zero-row', parameters: { item: 'b' } },
      { file: 'qMatrix.csv', line: 5, code: 'definition-duplicate-item', parameters: { name: 'a', firstLine: 2 } },
    ]);
    expect(await getDefinitionFaults({ qMatrix: 'item,s\na,1.5\nb,-1\n' })).toMatchObject([
      { file: 'qMatrix.csv', line: 2, column: 's', code: 'q-matrix-invalid-level', parameters: { text: '1.5' } },
      { file: 'qMatrix.csv', line: 3, column: 's', code: 'q-matrix-invalid-level', parameters: { text: '-1' } },
    ]);
  });
});

describe('validation across parts', () => {
  const items = 'item\nOne\nTwo\n';
  const qMatrix = 'item,Add,Carry,Borrow\none,1,0,1\nTWO,1,1,0\n';

  test('names are normalized to the spelling in the items and the Q-matrix, from files or objects', async () => {
    const definition = await readDefinitionContent({
      items,
      qMatrix,
      forms: 'form,item\nA,ONE\nB,two\na,two\n',
      hierarchy: 'prerequisite,attribute\nadd,CARRY\n',
      idealResponses: 'carry,add,borrow,two,one,note\n0,1,0,0.5,1,x\n',
    });
    expect(definition).toMatchObject({
      forms: [
        { name: 'A', items: ['One', 'Two'] },
        { name: 'B', items: ['Two'] },
      ],
      qMatrix: { rows: [{ item: 'One' }, { item: 'Two' }] },
      hierarchy: [{ prerequisite: 'Add', attribute: 'Carry' }],
      idealResponses: {
        attributes: ['Add', 'Carry', 'Borrow'],
        items: ['One', 'Two'],
        rows: [{ levels: [1, 0, 0], scores: [1, 0.5] }],
      },
    });
    const upperCased = JSON.parse(JSON.stringify(definition).replace(/"(One|Two)"/g, (name) => name.toUpperCase()));
    expect(checkDefinition({ ...upperCased, items: definition.items })).toEqual(definition);
  });

  test('unknown and duplicate names are faults', async () => {
    const parts = {
      items,
      qMatrix: `${qMatrix}three,1,0,0\n`,
      forms: 'form,item\nA,one\nB,six\nA,One\n',
      hierarchy: 'prerequisite,attribute\nAdd,Divide\n',
    };
    expect(await getDefinitionFaults(parts)).toMatchObject([
      { file: 'forms.csv', line: 3, column: 'item', code: 'definition-unknown-item', parameters: { name: 'six' } },
      {
        file: 'forms.csv',
        line: 4,
        code: 'definition-duplicate-form-item',
        parameters: { form: 'A', name: 'One', firstLine: 2 },
      },
      { file: 'qMatrix.csv', line: 4, code: 'definition-unknown-item', parameters: { name: 'three' } },
      {
        file: 'hierarchy.csv',
        line: 2,
        column: 'attribute',
        code: 'definition-unknown-attribute',
        parameters: { name: 'Divide' },
      },
    ]);
  });

  test.each([
    ['Carry,Borrow\nAdd,Carry\nCarry,Add', 4, ['Carry', 'Add', 'Carry']],
    ['Add,Carry\nCarry,Borrow\nBorrow,Add', 4, ['Carry', 'Borrow', 'Add', 'Carry']],
    ['Add,add', 2, ['Add', 'Add']],
  ])('a cycle is reported: %j', async (links, line, path) => {
    expect(await getDefinitionFaults({ qMatrix, hierarchy: `prerequisite,attribute\n${links}\n` })).toMatchObject([
      { file: 'hierarchy.csv', line, code: 'hierarchy-cycle', parameters: { path } },
    ]);
  });

  test('a hierarchy with two paths to an attribute has no cycle', async () => {
    const hierarchy = 'prerequisite,attribute\nAdd,Carry\nCarry,Borrow\nAdd,Borrow\n';
    expect((await readDefinitionContent({ qMatrix, hierarchy })).hierarchy).toHaveLength(3);
  });
});

test('a directory or a nonexistent path is reported', async () => {
  const directory = createTemporaryDirectory();
  expect(await getFaults(readDefinition({ items: directory }))).toMatchObject([
    { file: directory, code: 'path-is-directory' },
  ]);
  expect(await getFaults(readCalibration(`${directory}/none.json`))).toMatchObject([{ code: 'path-not-found' }]);
});

test('JSON may have a byte-order mark, and its faults name the file and field', async () => {
  expect(await readJson(createSource('\ufeff[]\r\n'), hierarchySchema)).toEqual([]);
  expect(await getFaults(readCalibration(createSource('{item', 'c.json')))).toMatchObject([
    { file: 'c.json', code: 'json-syntax-error' },
  ]);
  expect((await getFaults(readCalibration(createSource('{"formatVersion":99}'))))[0]).toMatchObject({
    code: 'invalid-value',
    parameters: { path: 'formatVersion', detail: expect.stringMatching(/^this release reads/) },
  });
});
