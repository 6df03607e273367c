// `npm run bench -- [SUITE…|all]`. A suite is a file in `cases`, whose default export measures and records.
import { readdirSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import { basename } from 'node:path';
import { printHeading } from './record';

const suites = readdirSync(new URL('cases', import.meta.url)).map((file) => basename(file, '.ts'));
const requested = process.argv.slice(2);
const selected = requested.includes('all') ? suites : requested.length > 0 ? requested : ['fits'];
const unknown = selected.filter((suite) => !suites.includes(suite));
if (unknown.length > 0) {
  console.error(`No suite is called ${unknown.join(' or ')}. Choose from: all, ${suites.join(', ')}.`);
  process.exit(2);
}

console.log(`${availableParallelism()} cores of ${cpus()[0].model}, Node ${process.versions.node}`);
for (const suite of selected) {
  printHeading(suite);
  const { default: runSuite } = (await import(`./cases/${suite}.ts`)) as { default: () => Promise<void> };
  await runSuite();
}
