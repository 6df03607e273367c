import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { crc32 } from 'node:zlib';
import { generateOutputChunks, writeOutputs, xlsxStream } from '../src/writers/write-outputs';
import { createTemporaryDirectory } from '@itemwise/testing';
import * as fc from 'fast-check';
import { strFromU8, unzipSync } from 'fflate';
import readWorkbook from 'read-excel-file/node';
import { describe, expect, test } from 'vitest';
import { generateXlsxBytes } from '../src/writers/write-xlsx';
import { getFaults } from './file-helpers';

const toCsv = (table) => [...generateOutputChunks({ table })].join('');
const toCsvCells = (values) =>
  toCsv([{ name: 'x', values }])
    .split('\n')
    .slice(1, -1);

describe('CSV', () => {
  test('formulas are escaped, and negative numbers are not', () => {
    expect(
      toCsvCells(['=1+1', '+A1', '-A1', '@SUM(A1)', '\t=1', "'=1", "'tis", 'a;=1', '-1+1', '-1.5', -1.5, '<script>']),
    ).toEqual([
      "'=1+1",
      "'+A1",
      "'-A1",
      "'@SUM(A1)",
      '"\'\t=1"',
      "''=1",
      "'tis",
      '"a;=1"',
      "'-1+1",
      '-1.5',
      '-1.5',
      '<script>',
    ]);
    expect(
      toCsv([
        { name: '=cmd', values: [] },
        { name: 'say "a,b"', values: [] },
      ]),
    ).toBe('\'=cmd,"say ""a,b"""\n');
  });

  test('values of each type', () => {
    expect(toCsvCells([NaN, null, true, -0, 0.1 + 0.2, 1 / 3, -2e-7 / 3, 1e-30 / 3, 2 ** 53, -Infinity])).toEqual([
      '',
      '',
      'true',
      '0',
      '0.3',
      '0.333333333333',
      '-6.66666666667e-8',
      '3.33333333333e-31',
      '9007199254740992',
      '-Inf',
    ]);
  });

  test('numbers keep 12 digits, 10 decimals and their order', () => {
    const number = fc.oneof(
      fc.double({ noNaN: true, noDefaultInfinity: true }),
      fc.integer().map((n) => n / 12345.678),
    );
    fc.assert(
      fc.property(fc.array(number), (values) => {
        const written = toCsvCells(values.sort((a, b) => a - b)).map(Number);
        values.forEach((value, k) => {
          expect(Math.abs(written[k] - value)).toBeLessThanOrEqual(Math.min(1e-10, 6e-12 * Math.abs(value)));
          expect(written[k]).toBeGreaterThanOrEqual(written[k - 1] ?? -Infinity);
        });
      }),
      { seed: 1 },
    );
  });
});

describe('workbooks', () => {
  test('text is in string cells, and numbers in number cells', async () => {
    const ids = ['=1+1', '007', '<b>&amp;', ' 李\u0001\r\n😀', '_x0041_'];
    const table = [
      { name: 'id', values: ids },
      { name: 'theta', values: [-1.5, NaN, 2, true, null] },
    ];
    const bytes = await buffer(xlsxStream([table]));
    const [{ data }] = await readWorkbook(bytes, { trim: false });
    expect(data).toEqual([['id', 'theta'], ...ids.map((id, i) => [id, [-1.5, null, 2, true, null][i]])]);
    const sheet = unzipSync(bytes)['xl/worksheets/sheet1.xml'];
    expect(strFromU8(sheet)).not.toContain('<f');
    expect(bytes.includes(Buffer.from(Uint32Array.of(crc32(sheet)).buffer))).toBe(true);
  });

  test('pages are joined, and a full sheet continues on the next', async () => {
    const createPage = (first) => [{ name: 'n', values: Float64Array.from({ length: 5000 }, (_, i) => first + i) }];
    const sheets = await readWorkbook(
      await buffer(generateXlsxBytes([createPage(0), createPage(5000), createPage(10_000)], 7501)),
    );
    expect(sheets.map(({ data }) => [data.length, data[0][0], data[1][0], data.at(-1)[0]])).toEqual([
      [7501, 'n', 0, 7499],
      [7501, 'n', 7500, 14_999],
    ]);
  });

  test('pages are consumed lazily, as the stream is read', async () => {
    let consumedCount = 0;
    function* generatePages() {
      for (; consumedCount < 1000; consumedCount++)
        yield [{ name: 'n', values: Array.from({ length: 5000 }, (_, i) => Math.sin(i)) }];
    }
    for await (const chunk of xlsxStream(generatePages())) if (chunk.length > 0) break;
    expect(consumedCount).toBeLessThan(10);
  });
});

describe('writeOutputs', () => {
  const failingOutput = {
    stream: async () =>
      (async function* () {
        yield Buffer.from('half');
        throw new Error('Connection reset.');
      })(),
  };

  test('writes each kind of output, and replaces earlier ones', async () => {
    const directory = join(createTemporaryDirectory(), 'new', 'results');
    await writeOutputs(directory, { 'a.csv': { text: 'earlier' }, 'b.json': { json: { n: 1 } } });
    const table = [{ name: 'n', values: [1] }];
    await writeOutputs(directory, { 'a.csv': { table }, 'c.xlsx': { table } });
    expect(readdirSync(directory)).toEqual(['a.csv', 'b.json', 'c.xlsx']);
    expect(readFileSync(join(directory, 'a.csv'), 'utf8')).toBe('n\n1\n');
    expect(JSON.parse(readFileSync(join(directory, 'b.json'), 'utf8'))).toEqual({ n: 1 });
    expect((await readWorkbook(join(directory, 'c.xlsx')))[0].data).toEqual([['n'], [1]]);
  });

  test('a failure or a cancellation leaves the directory unchanged', async () => {
    const directory = createTemporaryDirectory();
    writeFileSync(join(directory, 'a.txt'), 'earlier');
    mkdirSync(join(directory, 'taken'));
    const first = { 'a.txt': { text: 'later' } };
    await expect(writeOutputs(directory, { ...first, b: failingOutput })).rejects.toThrow('Connection reset.');
    await expect(writeOutputs(join(directory, 'x', 'y'), { ...first, b: failingOutput })).rejects.toThrow(
      'Connection reset.',
    );
    await expect(writeOutputs(directory, first, { signal: AbortSignal.abort() })).rejects.toThrow(/abort/);
    expect(await getFaults(writeOutputs(directory, { ...first, taken: { text: '' } }))).toMatchObject([
      { file: join(directory, 'taken'), code: 'path-is-directory' },
    ]);
    expect(await getFaults(writeOutputs(join(directory, 'a.txt'), first))).toMatchObject([{ code: 'path-is-file' }]);
    expect(readdirSync(directory)).toEqual(['a.txt', 'taken']);
    expect(readFileSync(join(directory, 'a.txt'), 'utf8')).toBe('earlier');
  });
});
