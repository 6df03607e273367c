import { readResponses } from '../src/read';

import { LIMITS } from '@itemwise/schemas';
import { expect, test } from 'vitest';
import { getFaults, readDefinitionContent, readResponseContent } from './file-helpers';
import { getRowFaults } from './table-helpers';

const joinEntries = (count, formatEntry, separator = ',') =>
  Array.from({ length: count }, (_, k) => formatEntry(k)).join(separator);
const createItemsCsv = (format, count) =>
  `item,format,options,key\nq,${format},${joinEntries(count, (k) => `o${k}`, '|')},o1\n`;

const LIMIT_CASES = {
  'item columns': [
    LIMITS.items,
    (n) => readResponseContent(`${joinEntries(n, (j) => `q${j}`)}\n${joinEntries(n, () => 1)}\n`),
  ],
  'items in one string': [LIMITS.items, (n) => readResponseContent(`id,responses\n1,${'1'.repeat(n)}\n`)],
  'items in a long file': [
    LIMITS.items,
    (n) => readResponseContent(`id,item,resp\n${joinEntries(n, (j) => `1,q${j},1`, '\n')}`),
  ],
  'declared items': [
    LIMITS.items,
    (n) => readDefinitionContent({ items: `item\n${joinEntries(n, (j) => `q${j}`, '\n')}` }),
  ],
  'Q rows': [
    LIMITS.items,
    (n) => readDefinitionContent({ qMatrix: `item,s\n${joinEntries(n, (j) => `q${j},1`, '\n')}` }),
  ],
  'Q columns': [
    LIMITS.items,
    (n) => readDefinitionContent({ qMatrix: `skill,${joinEntries(n, (j) => `q${j}`)}\ns,${joinEntries(n, () => 1)}` }),
  ],
  'items on forms': [
    LIMITS.items,
    (n) => readDefinitionContent({ forms: `form,item\n${joinEntries(n, (j) => `A,q${j}`, '\n')}` }),
  ],
  'single-choice options': [
    LIMITS.singleChoiceOptions,
    (n) => readDefinitionContent({ items: createItemsCsv('single', n) }),
  ],
  'multi-mark options': [LIMITS.multiMarkOptions, (n) => readDefinitionContent({ items: createItemsCsv('subset', n) })],
  'scores seen': [
    LIMITS.scoresPerItem,
    (n) => readResponseContent(`a,b\n${joinEntries(n, (score) => `${score},1`, '\n')}`),
  ],
  'declared scores': [
    LIMITS.scoresPerItem,
    (n) => readDefinitionContent({ items: `item,scores\nq,${joinEntries(n, String, '|')}` }),
  ],
  'ideal responses': [
    LIMITS.profiles,
    (n) =>
      readDefinitionContent({
        qMatrix: 'item,s,t\nq,256,255',
        idealResponses: `s,t,q\n${joinEntries(n, (p) => `${p >> 8},${p & 255},0`, '\n')}`,
      }),
  ],
};

test.each(Object.entries(LIMIT_CASES))(
  '%s: the limit is accepted, and one more is rejected',
  async (_, [limit, readWithSize]) => {
    await expect(readWithSize(limit)).resolves.toBeDefined();
    const [{ message }] = await getFaults(readWithSize(limit + 1));
    expect(message).toContain(limit.toLocaleString('en'));
  },
);

test('too many in-memory rows are rejected', () => {
  const rows = new Array(LIMITS.examinees + 2).fill([1]);
  rows[0] = ['a'];
  expect(getRowFaults(rows)).toMatchObject([{ code: 'examinee-limit-exceeded', parameters: { maxCount: 10_000_000 } }]);
});

test('an unbounded row is rejected, and its stream is closed', async () => {
  let closed = false;
  async function* generateUnboundedRow() {
    try {
      yield Buffer.from('id,a\n1,0\n"2,1\n');
      for (;;) yield Buffer.from('3,0\n'.repeat(10_000));
    } finally {
      closed = true;
    }
  }
  const faults = await getFaults(readResponses({ name: 'upload', bytes: generateUnboundedRow() }));
  expect(faults).toMatchObject([{ file: 'upload', line: 3, code: 'csv-row-too-long' }]);
  expect(closed).toBe(true);
});

test('reading reports progress, and can be cancelled', async () => {
  const source = { name: 'large.csv', bytes: Buffer.from(`a,b\n${'0,1\n'.repeat(600_000)}`) };
  const cancellation = new AbortController();
  const fractions = [];
  const onProgress = ({ fraction }) => {
    fractions.push(fraction);
    cancellation.abort();
  };
  await expect(readResponses(source, {}, { signal: cancellation.signal, onProgress })).rejects.toThrow(/abort/);
  expect(fractions).toEqual([expect.closeTo(2 ** 20 / source.bytes.length, 1)]);
});
