// Writes the fixtures of one release, from its simulated example data:
//
//     source .ci/servers.sh
//     npx tsx apps/cli/test/stored-formats/make-fixtures.ts RELEASED_CHECKOUT
//
// RELEASED_CHECKOUT must be installed and built. The output directory is named after its commit, and is never edited.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempDisposableSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import Papa from 'papaparse';
import { fillDatabase, recordAnswers, scoreLateExaminee } from './database-scenario';
import { createServerDatabase } from './server-database';
import { createApiClient, type Environment, startServiceProcess } from './service-process';
import {
  type CommandSnapshot,
  type DatabaseSnapshot,
  decodeFile,
  type ResponseRecord,
  writeCompressed,
} from './snapshot';

const checkout = resolve(process.argv[2]);
const command = join(checkout, 'dist/cli.js');
const commit = execFileSync('git', ['rev-parse', '--short=7', 'HEAD'], { cwd: checkout, encoding: 'utf8' }).trim();
const outputDirectory = join(import.meta.dirname, 'fixtures', commit);
const getExamplePath = (name: string) => join(checkout, 'examples', `${name}.csv`);
const { readDefinition } = await import(pathToFileURL(join(checkout, 'dist/index.js')).href);
const definition = await readDefinition({
  items: getExamplePath('items'),
  qMatrix: getExamplePath('q-matrix'),
  hierarchy: getExamplePath('hierarchy'),
});
const responsesText = readFileSync(getExamplePath('responses'), 'utf8');
const records = Papa.parse<ResponseRecord>(responsesText, { header: true, skipEmptyLines: true }).data;

function runCommand(args: string[], environment: Environment = {}) {
  const options = { cwd: outputDirectory, env: environment, encoding: 'utf8' } as const;
  return execFileSync(process.execPath, [command, ...args], options).trim();
}

/** Writes the model files, and a snapshot of the scores and profiles that they give to other examinees. */
async function writeModelFixtures() {
  using directory = mkdtempDisposableSync(join(tmpdir(), 'itemwise-fixtures-'));
  const writeRecords = (path: string, start: number, end: number) => {
    writeFileSync(path, `${Papa.unparse(records.slice(start, end), { newline: '\n' })}\n`);
    return path;
  };
  const first = writeRecords(join(directory.path, 'first.csv'), 0, 300);
  const second = writeRecords(join(directory.path, 'second.csv'), 300, 500);
  writeRecords(join(outputDirectory, 'responses.csv'), 500, 540);
  const design = ['--q-matrix', getExamplePath('q-matrix'), '--hierarchy', getExamplePath('hierarchy')];
  const fits = {
    'calibration-em.json': ['calibrate', first],
    'calibration-mcmc.json': ['calibrate', first, '--method', 'mcmc'],
    'calibration-anchored.json': ['calibrate', second, '--anchors', 'calibration-em.json'],
    'diagnosis.json': ['diagnose', first, ...design, '--validate-q-matrix'],
    'diagnosis-gdd.json': ['diagnose', first, ...design, '--classifier', 'gdd'],
  };
  const snapshot: CommandSnapshot = [];
  for (const [name, fitArgs] of Object.entries(fits)) {
    const isCalibration = fitArgs[0] === 'calibrate';
    const fitDirectory = join(directory.path, name);
    runCommand([...fitArgs, '--items', getExamplePath('items'), '--out', fitDirectory]);
    cpSync(join(fitDirectory, isCalibration ? 'calibration.json' : 'diagnosis.json'), join(outputDirectory, name));
    const invocations = isCalibration
      ? ['eap', 'map', 'wle', 'ml'].map((estimator) => [
          ...['score', 'responses.csv', '--calibration', name],
          ...['--estimator', estimator, '--omit-credit', 'lowest'],
        ])
      : [['diagnose', 'responses.csv', '--diagnosis', name]];
    for (const args of invocations) {
      const resultsDirectory = join(directory.path, String(snapshot.length));
      runCommand([...args, '--out', resultsDirectory]);
      const outputs: Record<string, unknown> = {};
      for (const file of readdirSync(resultsDirectory).filter((file) => file.endsWith('.csv'))) {
        outputs[file] = await decodeFile(file, readFileSync(join(resultsDirectory, file)));
      }
      snapshot.push({ args, outputs });
    }
  }
  writeCompressed(join(outputDirectory, 'commands.snapshot.json.zst'), JSON.stringify(snapshot));
}

/** Fills the database, calls `archiveDatabase` while the service is stopped, and then scores late examinees. */
async function writeDatabaseFixture(name: string, location: Environment, archiveDatabase: () => void) {
  // The smallest shard size, so that a late run inherits a shard.
  const environment = { ...location, ITEMWISE_SHARD_ROWS: '256' };
  const admin = runCommand(['token', 'create', '--role', 'admin', '--name', 'Admin'], environment);
  let scenario: Awaited<ReturnType<typeof fillDatabase>>;
  {
    await using service = await startServiceProcess(command, environment);
    scenario = await fillDatabase(createApiClient(service.url, admin), { definition, records });
  }
  archiveDatabase();

  await using service = await startServiceProcess(command, environment);
  const clients = {
    admin: createApiClient(service.url, admin),
    analyst: createApiClient(service.url, scenario.tokens.analyst),
    viewer: createApiClient(service.url, scenario.tokens.viewer),
  };
  const snapshot: DatabaseSnapshot = {
    tokens: { admin, ...scenario.tokens },
    ...(await recordAnswers(clients, records[0].id)),
    lateSubmissions: [],
    flaggedRuns: scenario.flaggedRuns,
  };
  for (const submission of scenario.lateSubmissions) {
    snapshot.lateSubmissions.push({ ...submission, ...(await scoreLateExaminee(clients.analyst, submission)) });
  }
  writeCompressed(join(outputDirectory, `${name}.snapshot.json.zst`), JSON.stringify(snapshot));
}

mkdirSync(outputDirectory, { recursive: true });
await writeModelFixtures();

using dataDirectory = mkdtempDisposableSync(join(tmpdir(), 'itemwise-fixtures-'));
await writeDatabaseFixture('embedded', { ITEMWISE_DATA_DIR: dataDirectory.path }, () => {
  const args = ['--create', '--sort=name', '--numeric-owner', '--directory', dataDirectory.path, '.'];
  writeCompressed(join(outputDirectory, 'embedded.tar.zst'), execFileSync('tar', args, { maxBuffer: Infinity }));
});

await using database = await createServerDatabase();
await writeDatabaseFixture('postgres', { DATABASE_URL: database.url }, () => {
  execFileSync('pg_dump', ['--format', 'custom', '--file', join(outputDirectory, 'postgres.dump'), database.url]);
});
