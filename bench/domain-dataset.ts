import { createWriteStream, existsSync, mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { Responses } from '@itemwise/responses';
import type { SimulatedDomains } from '../packages/estimation/test/domain-designs';
import { CACHE_DIRECTORY, SIZE_FACTOR } from './measure';

function* formatResponseRows({ items, forms, examineeForms, offsets, cells, reading }: Responses): Generator<string> {
  const formatRow = (first: string, form: string, rest: unknown[]): string =>
    `${[first, ...(reading.forms ? [form] : []), ...rest].join()}\n`;
  yield formatRow(
    'id',
    'form',
    items.map(({ name }) => name),
  );
  for (const [i, f] of examineeForms.entries()) {
    const row = new Array<number>(items.length);
    forms[f].forEach((j, k) => (row[j] = cells[offsets[i] + k]));
    yield formatRow(`e${i}`, reading.forms?.[f].name ?? '', row);
  }
}

/** Returns the cached directory `name`, with the files of the data that `simulate` returns. */
export async function getDomainDataset(name: string, simulate: () => SimulatedDomains): Promise<string> {
  const directory = join(CACHE_DIRECTORY, `${name}-${SIZE_FACTOR}`);
  if (existsSync(directory)) return directory;
  const { responses, domainByItem } = simulate();
  const partial = `${directory}.part`;
  mkdirSync(partial, { recursive: true });
  const writeRows = (file: string, rows: string[]): void => writeFileSync(join(partial, file), `${rows.join('\n')}\n`);
  const { forms } = responses.reading;
  writeRows('items.csv', [
    'item,format,domain',
    ...domainByItem.entries().map(([item, domain]) => `${item},scored,${forms ? '' : domain}`),
  ]);
  if (forms)
    writeRows('forms.csv', ['form,item', ...forms.flatMap((form) => form.items.map((item) => `${form.name},${item}`))]);
  await pipeline(formatResponseRows(responses), createWriteStream(join(partial, 'responses.csv')));
  renameSync(partial, directory);
  return directory;
}
