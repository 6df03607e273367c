// Reading and writing each file format, and rejecting input that exceeds a limit.
import { readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { LIMITS } from '@itemwise/schemas';
import { createShapeArgs } from '../fitting';
import { createOutputDirectory, getDataset, timeLibrary } from '../measure';
import { recordResult } from '../record';

const ITEMS = 40;
const interfaceName = 'library';

type Rows = string[][];
const joinRows = (rows: Rows, separator = ','): string => rows.map((row) => `${row.join(separator)}\n`).join('');

const LAYOUTS: Record<string, (rows: Rows) => string> = {
  'wide CSV': joinRows,
  'quoted, with semicolons': (rows) =>
    joinRows(
      rows.map((row) => row.map((cell) => `"${cell}"`)),
      ';',
    ),
  'answer strings': ([, ...rows]) =>
    joinRows([['id', 'answers'], ...rows.map(([id, ...cells]) => [id, cells.join('')])]),
  'long CSV': ([[, ...items], ...rows]) =>
    `id,item,resp\n${rows.map(([id, ...cells]) => joinRows(cells.map((cell, j) => [id, items[j], cell]))).join('')}`,
};

const OVERSIZED_INPUTS: Record<string, (path: string) => void> = {
  'over 10 million examinees': (path) => writeFileSync(path, `a,b\n${'0,1\n'.repeat(LIMITS.examinees + 1)}`),
  'over 5,000 items': (path) => {
    const names = Array.from({ length: LIMITS.items + 1 }, (_, j) => `i${j}`);
    writeFileSync(path, joinRows([names, ...Array<string[]>(100).fill(names.map(() => '1'))]));
  },
  'over 2 GB': (path) => {
    writeFileSync(path, 'id,a\n');
    truncateSync(path, LIMITS.fileBytes + 1);
  },
};

async function timeFormats(examinees: number): Promise<void> {
  const size = `${examinees.toLocaleString('en')} × ${ITEMS}`;
  const directory = await getDataset(...createShapeArgs(examinees, ITEMS, '--categories', 5));
  const outputDirectory = createOutputDirectory();
  const timeReading = async (layout: string, path: string): Promise<void> => {
    const timing = await timeLibrary({ directory, path }, async (itemwise, timed, input) => {
      const definition = await itemwise.readDefinition({ items: `${input.directory}/items.csv` });
      await timed(() => itemwise.readResponses(input.path, definition));
      return {};
    });
    recordResult({ workload: `read ${layout}, ${size}`, interfaceName, ...timing });
  };

  const rows = readFileSync(join(directory, 'responses.csv'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => line.split(','));
  for (const [layout, serialize] of Object.entries(LAYOUTS)) {
    writeFileSync(join(outputDirectory, 'saved.csv'), serialize(rows));
    await timeReading(layout, join(outputDirectory, 'saved.csv'));
  }
  for (const format of ['csv', 'xlsx']) {
    const timing = await timeLibrary({ directory, outputDirectory, format }, async (itemwise, timed, input) => {
      const table = itemwise.responsesTable(await itemwise.readResponses(`${input.directory}/responses.csv`));
      await timed(() => itemwise.writeOutputs(input.outputDirectory, { [`written.${input.format}`]: { table } }));
      return {};
    });
    recordResult({ workload: `write ${format}, ${size}`, interfaceName, ...timing });
  }
  await timeReading('xlsx', join(outputDirectory, 'written.xlsx'));
}

export default async function runSuite(): Promise<void> {
  for (const examinees of [200, 100_000]) await timeFormats(examinees);

  const path = join(createOutputDirectory(), 'responses.csv');
  for (const [limit, write] of Object.entries(OVERSIZED_INPUTS)) {
    write(path);
    const timing = await timeLibrary(path, async (itemwise, timed, file) => {
      const outcome = await timed(() => itemwise.readResponses(file).catch((error: unknown) => error));
      if (!(outcome instanceof itemwise.InputError)) throw new Error('The file was not refused.');
      return {};
    });
    recordResult({ workload: `refuse ${limit}`, interfaceName, ...timing });
  }
  createOutputDirectory();
}
