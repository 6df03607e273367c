import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { InputError } from '@itemwise/schemas';
import { unzipSync, zipSync } from 'fflate';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { expect, test } from 'vitest';
import { importResponses, readCalibration, readDefinition } from '../src';
import { EXPORT_NAMES, getExportPath, readRows } from './export-helpers';
import { createSource, createWorkbook, readResponseContent } from './file-helpers';
import { createRandom } from './random';
import { createMarkedItem } from './table-helpers';

/** Set FUZZ_RUNS for a longer search. */
const RUN_COUNT = Number(process.env.FUZZ_RUNS ?? 60);
/** These caps catch hangs and runaway allocation. They do not measure speed. */
const MAX_CPU_SECONDS = 5;
const MAX_MEMORY_GROWTH_BYTES = 512 * 1024 ** 2;
const TOKENS = [
  '',
  '"',
  ',',
  ';',
  '\n',
  '|',
  '-',
  '<',
  '>',
  '&',
  '\\,',
  '0',
  '-1',
  '1e308',
  '99999999',
  'KEY',
  'id',
  '__proto__',
  '\ufffe',
  '\0',
  'é',
];

function mutateBytes(original, random) {
  const pickIndex = (length) => Math.floor(random() * length);
  let bytes = Buffer.from(original);
  for (let count = 1 + pickIndex(4); count > 0; count--) {
    // Half of the edits are near the start, where headers and settings are.
    const start = pickIndex(random() < 0.5 ? Math.min(400, bytes.length) : bytes.length);
    const source = pickIndex(bytes.length);
    const replacements = [
      Buffer.from(TOKENS[pickIndex(TOKENS.length)]),
      Buffer.of(pickIndex(256)),
      bytes.subarray(source, source + pickIndex(200)),
    ];
    const end = random() < 0.05 ? bytes.length : start + pickIndex(4);
    bytes = Buffer.concat([bytes.subarray(0, start), replacements[pickIndex(3)], bytes.subarray(end)]);
  }
  return bytes;
}

async function fuzzReader(original, read, runCount = RUN_COUNT) {
  const initialMemory = process.memoryUsage.rss();
  for (let seed = 0; seed < runCount; seed++) {
    const start = process.cpuUsage();
    const random = createRandom(seed);
    const error = await read(mutateBytes(original, random), random).then(
      () => undefined,
      (thrown) => thrown,
    );
    if (error !== undefined && !(error instanceof InputError))
      throw new Error(`Seed ${seed} failed.`, { cause: error });
    expect(process.cpuUsage(start).user / 1e6).toBeLessThan(MAX_CPU_SECONDS);
    expect(process.memoryUsage.rss() - initialMemory).toBeLessThan(MAX_MEMORY_GROWTH_BYTES);
  }
}

test.each(EXPORT_NAMES)('a damaged %s export gives a result or an input error', async (name) => {
  const path = name === 'qti-results' ? join(getExportPath(name), 's002.xml') : getExportPath(name);
  await fuzzReader(readFileSync(path), (bytes, random) =>
    random() < 0.5 ? readResponseContent(bytes) : importResponses(createSource(bytes)),
  );
});

const items = [createMarkedItem('a', 'single', 'ABC', 'A'), createMarkedItem('b', 'subset', 'ABC', 'AB')];
const columnData = [
  { name: 'id', data: ['a', 'b', 'c'] },
  { name: 'q', data: [0, null, 1] },
];

test.each([
  ['table', 'Student ID,q1,q2,Total\n1,0,1,1\n2,1,1,2\nMean,0.5,1,1.5\n', (bytes) => readResponseContent(bytes)],
  ['long table', 'id,item,response\n1,a,A\n1,b,"A,B"\n', (bytes) => readResponseContent(bytes, { items })],
  [
    'forms file',
    'form,item,position,options,key\nX,a,2,B|C|A,C\nX,b,1,,AB\n',
    (bytes) => readDefinition({ forms: createSource(bytes) }, { items }),
  ],
  [
    'item bank',
    'item,model,a,b1,b2,c\nx,3pl,2,0.5,,0.2\ny,graded,1,-1,1,\n',
    (bytes) => readCalibration(createSource(bytes)),
  ],
])('a damaged %s gives a result or an input error', (_, content, read) => fuzzReader(content, read));

// Each run starts a thread. Seed 11 makes the decoder loop, which the reader must stop.
test('a damaged Parquet file gives a result or an input error', () =>
  fuzzReader(new Uint8Array(parquetWriteBuffer({ columnData })), (bytes) => readResponseContent(bytes), RUN_COUNT / 5));

test('a damaged workbook gives a result or an input error', async () => {
  const workbook = await createWorkbook({ Sheet1: readRows(getExportPath('remark')).slice(0, 5) });
  await fuzzReader(workbook, (bytes) => readResponseContent(bytes));
  const parts = unzipSync(workbook);
  for (const path of Object.keys(parts).filter((name) => name.startsWith('xl/')))
    await fuzzReader(parts[path], (bytes) => readResponseContent(zipSync({ ...parts, [path]: bytes }, { level: 0 })));
});
