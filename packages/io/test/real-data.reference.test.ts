import { existsSync } from 'node:fs';
import { readDefinition, readResponses } from '../src/read';
import { responsesTable } from '../src/writers/outputs';
import { readRecords, resolveSharedPath } from '@itemwise/testing';
import { expect, test } from 'vitest';

test.each([
  ['medical100', 2392, 100, ['gender', 'StudySuccess']],
  ['msatb', 1407, 20, ['gender']],
  ['hci', 651, 20, ['gender', 'major', 'total']],
  ['icar16', 1525, 16, []],
  ['czmatura', 15702, 30, ['SchType']],
  ['ecpe', 2922, 28, []],
  ['timss', 4668, 85, ['form', 'class', 'sampling_weight']],
])('%s is read cell for cell', async (name, examineeCount, itemCount, carried) => {
  const getPath = (file) => resolveSharedPath(`data/${name}/${file}.csv`);
  const getOptionalPath = (file) => (existsSync(getPath(file)) ? getPath(file) : undefined);
  const missing = name === 'icar16' ? ['0'] : [];
  const definition = await readDefinition(
    {
      items: getOptionalPath('items'),
      forms: getOptionalPath('forms'),
      qMatrix: getOptionalPath('q-matrix'),
      hierarchy: getOptionalPath('hierarchy'),
    },
    { missing },
  );
  const responses = await readResponses(getPath('responses'), definition);
  expect([responses.ids.length, responses.items.length]).toEqual([examineeCount, itemCount]);
  expect([...responses.carried.keys()]).toEqual(carried);
  expect(responses.forms).toHaveLength(name === 'timss' ? 14 : 1);

  const records = readRecords(getPath('responses'));
  const normalizeBlank = (text) => (text === 'NA' || missing.includes(text) ? '' : text);
  for (const { name: column, values } of responsesTable(responses)) {
    expect(Array.from(values, normalizeBlank).join(), column).toBe(
      records.map((record) => normalizeBlank(record[column])).join(),
    );
  }
});
