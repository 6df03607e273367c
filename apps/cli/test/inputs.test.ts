import { existsSync, readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { LIMITS } from '@itemwise/schemas';
import { createTemporaryDirectory, readRecords, runItemwise } from '@itemwise/testing';
import { zipSync } from 'fflate';
import { expect, test } from 'vitest';
import { FILE_VARIANTS, joinRows as text } from '../../../packages/io/test/file-variants';
import { createRandom, simulateScores } from '../../../packages/io/test/random';

const readExampleRows = (name) =>
  readFileSync(fileURLToPath(new URL(`../../../examples/${name}.csv`, import.meta.url)), 'utf8')
    .trim()
    .split('\n')
    .map((line) => line.split(','));
const ITEMS = readExampleRows('items');
const RESPONSES = readExampleRows('responses').slice(0, 201);

/** Calibrates and scores in a new directory. */
async function calibrateAndScore(responses, items = text(ITEMS), flags = []) {
  const out = createTemporaryDirectory();
  const responsesFile = join(out, 'responses');
  const itemsFile = join(out, 'items');
  writeFileSync(responsesFile, await responses);
  writeFileSync(itemsFile, await items);
  for (const args of [
    ['calibrate', '--items', itemsFile, '--standard-errors', 'off', ...flags],
    ['score', '--calibration', join(out, 'calibration.json')],
  ]) {
    const { code, stderr } = await runItemwise([...args, responsesFile, '--out', out]);
    expect(code, stderr).toBe(0);
  }
  return { parameters: readRecords(join(out, 'parameters.csv')), scores: readRecords(join(out, 'scores.csv')) };
}

let baselineResult;
const getBaselineResult = async () => (baselineResult ??= await calibrateAndScore(text(RESPONSES)));

const [HEADER, ...ROWS] = RESPONSES;

test.each(Object.entries(FILE_VARIANTS))('the example saved with %s gives the same results', async (_, save) => {
  expect(await calibrateAndScore(save(RESPONSES), save(ITEMS))).toEqual(await getBaselineResult());
});

test('a long file gives the same results', async () => {
  const long = ROWS.flatMap(([id, school, ...cells]) =>
    cells.map((cell, j) => [id, school, HEADER[j + 2].toUpperCase(), cell]),
  );
  expect(
    await calibrateAndScore(text([['id', 'school', 'item', 'resp'], ...long.filter((row) => row[3] !== '')])),
  ).toEqual(await getBaselineResult());
});

test('reordering and renaming examinees, items and options changes no ability', async () => {
  const relabel = (marks) => marks.replace(/[A-E]/g, (option) => 'vwxyz'['ABCDE'.indexOf(option)]);
  const items = ITEMS.slice(1).map(([name, format, options, key, scores]) => [
    `=${name}`,
    format,
    relabel(options).split('|').reverse().join('|'),
    relabel(key),
    scores,
  ]);
  const rows = ROWS.map(([id, , ...cells]) => [`=${id}`, ...cells.map(relabel)]);
  const header = ['id', ...HEADER.slice(2).map((name) => `=${name}`)];
  // By default, the order of the items decides which blanks were not reached.
  const flags = ['--omit-calibration', 'ignore'];
  const changed = await calibrateAndScore(
    text([header, ...rows.reverse()]),
    text([ITEMS[0], ...items.reverse()]),
    flags,
  );
  const { scores } = await calibrateAndScore(text(RESPONSES), text(ITEMS), flags);
  expect(changed.scores.toReversed().map(({ id, theta }) => [id, Number(theta)])).toEqual(
    // The apostrophe keeps a spreadsheet from running the id.
    scores.map(({ id, theta }) => [`'=${id}`, expect.closeTo(Number(theta), 3)]),
  );
  expect(changed.parameters.every(({ item }) => item.startsWith("'="))).toBe(true);
});

/** The command's stderr for a file that it must reject, run with a heap too small to load the file. */
async function getRejectionMessage(content, size?) {
  const directory = createTemporaryDirectory();
  const file = join(directory, 'responses.csv');
  const out = join(directory, 'results');
  writeFileSync(file, content);
  if (size) truncateSync(file, size);
  const { code, stderr } = await runItemwise(['calibrate', file, '--out', out], {
    NODE_OPTIONS: '--max-old-space-size=64',
  });
  expect([code, existsSync(out)], stderr).toEqual([2, false]);
  return stderr.replaceAll(file, 'FILE');
}

test('faults are listed together, with file, line, column and value', async () => {
  expect((await getRejectionMessage('id,a,b\n1,0,1\n2,1,x\n1,0,0\n3,9,0\n4,1\n')).split('\n')).toEqual([
    expect.stringMatching(/^FILE, line 3, column b: "x" .*--missing/),
    'FILE, line 4, column id: the id "1" is also on line 2',
    expect.stringMatching(/^FILE, line 5, column a: "9" .*--missing/),
    'FILE, line 6: the row has 2 cells, but the header has 3',
    '',
  ]);
});

test('too many examinees are refused', async () => {
  const rows = Buffer.alloc(4 * (LIMITS.examinees + 1), '0,1\n');
  expect(await getRejectionMessage(Buffer.concat([Buffer.from('a,b\n'), rows]))).toContain(
    'more than 10,000,000 examinees',
  );
});

test('too many columns are refused', async () => {
  expect(await getRejectionMessage(`${'a,'.repeat(200_000)}\n`)).toContain('more than 16,384 columns');
});

test('too large a file is refused', async () => {
  expect(await getRejectionMessage('id,a\n', LIMITS.fileBytes + 1)).toContain('larger than 2 GB');
});

test('a workbook that unpacks to too much is refused', async () => {
  const archive = Buffer.from(zipSync({ 'xl/worksheets/sheet1.xml': [new Uint8Array(1e6), { level: 0 }] }));
  // The unpacked size stands 24 bytes into the archive's directory entry.
  archive.writeUInt32LE(LIMITS.unpackedXlsxBytes + 1, archive.indexOf('PK\x01\x02') + 24);
  expect(await getRejectionMessage(archive)).toContain('unpacks to more than 256 MB');
});

test('a scrambled version scores as its original with a forms file, and is rejected without one', async () => {
  const names = Array.from({ length: 12 }, (_, j) => `Q${j + 1}`);
  const random = createRandom(1);
  const answers = simulateScores(
    random,
    60,
    names.map(() => 1),
  ).map((row) => row.map((isRight) => (isRight ? 0 : 1 + Math.floor(3 * random()))));
  const shiftOptions = (j) => [0, 1, 2, 3].map((k) => (k + 1 + (j % 3)) % 4);
  const toLabel = (option) => 'ABCD'[option];
  const responses = text([
    ['id', 'Version', ...names],
    ...answers.map((row, i) => [`a${i}`, 'A', ...row.map(toLabel)]),
    ...answers.map((row, i) => [
      `b${i}`,
      'B',
      ...row.map((option, j) => toLabel(shiftOptions(j).indexOf(option))).toReversed(),
    ]),
  ]);
  const items = text([['item', 'format', 'options', 'key'], ...names.map((name) => [name, 'single', 'A|B|C|D', 'A'])]);
  const forms = join(createTemporaryDirectory(), 'forms.csv');
  writeFileSync(
    forms,
    text([
      ['form', 'item', 'position', 'options'],
      ...names.map((name, j) => ['A', name, j + 1, '']),
      ...names.map((name, j) => ['B', name, 12 - j, shiftOptions(j).map(toLabel).join('|')]),
    ]),
  );
  const { scores } = await calibrateAndScore(responses, items, ['--forms', forms]);
  const results = scores.map(({ raw_score, theta }) => [Number(raw_score), theta]);
  expect(results.slice(60)).toEqual(results.slice(0, 60));
  expect(results.slice(60).map(([rawScore]) => rawScore)).toEqual(
    answers.map((row) => row.filter((option) => option === 0).length),
  );
  await expect(calibrateAndScore(responses, items)).rejects.toThrow(/different keys or item orders.*--forms/);
});

test('--ignore settles a column in doubt, and must name a column', async () => {
  const out = createTemporaryDirectory();
  const path = join(out, 'quiz.csv');
  const rows = simulateScores(createRandom(2), 30, Array(6).fill(1)).map((row, i) => [`s${i}`, ...row, 30 + (i % 7)]);
  writeFileSync(path, text([['id', 'q1', 'q2', 'q3', 'q4', 'q5', 'q6', 'Minutes'], ...rows]));
  const calibrate = (...flags) => runItemwise(['calibrate', path, '--out', out, ...flags]);
  expect(await calibrate()).toMatchObject({ code: 2, stderr: expect.stringContaining('--ignore Minutes') });
  expect(await calibrate('--ignore', 'Minutes,Age')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('"Age"'),
  });
  expect(await calibrate('--ignore', 'Minutes')).toMatchObject({ code: 0 });
  expect(new Set(readRecords(join(out, 'parameters.csv')).map(({ item }) => item)).size).toBe(6);
});
