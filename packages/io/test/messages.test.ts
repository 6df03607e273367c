// The text of input faults, for each front end.
import { COMMAND_CONTEXT, describeFault, formatMessage } from '@itemwise/schemas';
import { expect, test } from 'vitest';
import { getFaults, readDefinitionContent } from './file-helpers';
import { createMarkedItem, createScoredDeclaration, getRowFaults, splitRows } from './table-helpers';

const PORTAL_CONTEXT = { frontEnd: 'portal', formatSetting: (name) => `<${name}>` };
const scoredItems = ['a', 'b'].map((name) => createScoredDeclaration(name, [0, 1]));

test.each([
  [
    splitRows('id,a', '1,x'),
    {},
    '"x" is not a score; if it means a blank, list it with <missing>; ' +
      'if the column holds marks or is not an item, use <items> or <id>',
  ],
  [
    splitRows('id,item,resp', '1,b,7'),
    { items: scoredItems },
    'on item "b", "7" is not one of the item\'s scores (0, 1); if it means a blank, list it with <missing>',
  ],
  [
    splitRows('a', '0', '1', '99'),
    {},
    '"99" is far from the item\'s other scores (0, 1); if it means a blank, list it with <missing>; ' +
      "if it is a score, declare the item's scores with <items>",
  ],
  [
    splitRows('id,a', '1,10'),
    { items: [createMarkedItem('a', 'subset', 'ABC', 'A')] },
    '"10" is not among the item\'s options (A, B, C); if it means a blank, list it with <missing>; ' +
      'if it is a digit per option, a spreadsheet has dropped its leading zeros',
  ],
  [
    splitRows('id,a', '1,0'),
    { items: scoredItems },
    'there is no column for the item "b"; if not everyone was given every item, give <forms>',
  ],
])('each front end names the settings in its own way: %#', (rows, definition, expected) => {
  const [fault] = getRowFaults(rows, definition);
  expect(formatMessage(fault, PORTAL_CONTEXT)).toBe(expected);
  expect(formatMessage(fault, COMMAND_CONTEXT)).toBe(expected.replace(/<(\w+)>/g, '--$1'));
  expect(fault.message).toBe(expected.replace(/<(\w+)>/g, '"$1"'));
});

test('a long cell is truncated in both the parameters and the text', () => {
  const [fault] = getRowFaults(splitRows('id,a,b', `1,${'x'.repeat(100_000)},0`));
  expect(fault.message).toContain(`"${'x'.repeat(60)}…" is not a score`);
  expect(JSON.stringify(fault).length).toBeLessThan(1000);
});

test('a definition fault is described with its file and lines', async () => {
  const faults = await getFaults(readDefinitionContent({ forms: 'form,item\nA,one\nA,One\n' }));
  expect(faults.map((fault) => describeFault(fault))).toEqual([
    'forms.csv, line 3: on form "A", the item "One" is also on line 2',
  ]);
});
