import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import * as itemwise from '@itemwise/library';
import { issueToken, type Service } from '@itemwise/service';
import { createTemporaryDirectory, runItemwise } from '@itemwise/testing';
import { expect } from 'vitest';

/** Settings are keyed by their names in the library. */
export interface Job {
  responses: string;
  files: { items?: string; forms?: string; qMatrix?: string; hierarchy?: string };
  group?: string;
  /** False where the examinee count exceeds the limit of examinee-reports.html. */
  examineeReports?: boolean;
  calibration?: Record<string, string | number>;
  scoring?: Record<string, string>;
  /** The scale and the cuts, as flags and as the library's settings. */
  reporting?: { flags: string[]; settings: object };
}

type OutputFiles = Record<string, string>;

function toFlags(settings: object = {}) {
  return Object.entries(settings)
    .filter(([, value]) => value !== undefined)
    .flatMap(([name, value]) => [`--${name.replace(/[A-Z]/g, '-$&').toLowerCase()}`, String(value)]);
}

function getReportFlag({ examineeReports = true }: Job) {
  return examineeReports ? '--examinee-reports' : '--report';
}

function readOutputFiles(directory: string): OutputFiles {
  return Object.fromEntries(readdirSync(directory).map((name) => [name, readFileSync(join(directory, name), 'utf8')]));
}

async function runCommand(args: string[], directory: string, environment?: NodeJS.ProcessEnv) {
  const { code, stderr } = await runItemwise([...args, '--out', directory], environment);
  expect(code, stderr).toBe(0);
}

/** `review` overwrites the item analysis that `calibrate` wrote, because it adds its own flags. */
async function getCommandFiles(job: Job) {
  const { responses, files, group, calibration, scoring, reporting } = job;
  const directory = createTemporaryDirectory();
  const { items, forms, qMatrix, hierarchy } = files;
  const saved = [responses, ...toFlags({ calibration: join(directory, 'calibration.json'), group })];
  await runCommand(
    [
      'calibrate',
      responses,
      ...toFlags({ items, forms, qMatrix, group, omitCredit: scoring?.omitCredit, ...calibration }),
      ...(reporting?.flags ?? []),
    ],
    directory,
  );
  await runCommand(['review', ...saved], directory);
  await runCommand(['score', ...saved, ...toFlags(scoring), ...(qMatrix ? [] : [getReportFlag(job)])], directory);
  if (qMatrix) {
    const flags = toFlags({ qMatrix, hierarchy, omitCredit: scoring?.omitCredit });
    await runCommand(['diagnose', ...saved, ...flags, getReportFlag(job)], directory);
  }
  return readOutputFiles(directory);
}

async function getLibraryFiles(job: Job) {
  const { group } = job;
  const omitCredit = job.scoring?.omitCredit as 'lowest' | 'chance' | undefined;
  const definition = await itemwise.readDefinition(job.files);
  const responses = await itemwise.readResponses(job.responses, { ...definition, group });
  const result = await itemwise.calibrate(responses, {
    ...job.calibration,
    ...job.reporting?.settings,
    group,
    omitCredit,
  });
  const { calibration } = result;
  const review = await itemwise.reviewTest(responses, calibration);
  const diagnosis =
    definition.qMatrix && (await itemwise.diagnose(responses, definition, { calibration, group, omitCredit }));
  const reportSettings = { title: basename(job.responses), group, omitCredit, examinees: job.examineeReports ?? true };
  const reportData = await itemwise.prepareReport(responses, { calibration, review, diagnosis }, reportSettings);
  const directory = createTemporaryDirectory();
  await itemwise.writeOutputs(directory, {
    ...itemwise.calibrationOutputs(result),
    ...itemwise.reviewOutputs(review),
    ...itemwise.personFitOutputs(await itemwise.personFit(responses, calibration)),
    ...itemwise.scoreOutputs(await itemwise.score(responses, calibration, job.scoring)),
    ...(diagnosis && itemwise.diagnosisOutputs(diagnosis)),
    ...(await itemwise.reportOutputs(reportData)),
  });
  return readOutputFiles(directory);
}

async function getRunFiles(job: Job, serverFlags: string[] = [], environment?: NodeJS.ProcessEnv) {
  const directory = createTemporaryDirectory();
  const flags = toFlags({ ...job.files, group: job.group, ...job.calibration, ...job.scoring });
  const args = ['run', job.responses, '--person-fit', ...flags, ...(job.reporting?.flags ?? []), ...serverFlags];
  if (job.examineeReports ?? true) args.push('--examinee-reports');
  await runCommand(args, directory, environment);
  return readOutputFiles(directory);
}

/** The text around the first difference, so that a failure does not print whole files. */
function findFirstDifference(actual: string, expected: string) {
  if (actual === expected) return undefined;
  let offset = 0;
  while (actual[offset] === expected[offset]) offset++;
  const start = Math.max(0, offset - 150);
  return { actual: actual.slice(start, offset + 150), expected: expected.slice(start, offset + 150) };
}

/** JSON files must have equal values, in any key order. All other files, the reports included, must have equal bytes. */
function expectEqualFiles(actual: OutputFiles, expected: OutputFiles, source: string) {
  expect(Object.keys(actual), source).toEqual(Object.keys(expected));
  for (const name of Object.keys(expected)) {
    const label = `${name} from ${source}`;
    if (name.endsWith('.json')) expect.soft(JSON.parse(actual[name]), label).toEqual(JSON.parse(expected[name]));
    else expect.soft(findFirstDifference(actual[name], expected[name]), label).toBeUndefined();
  }
}

/** Checks that the library, `run` and `service` write the same files as the commands. Returns the files' names. */
export async function expectOutputParity(job: Job, service: Service) {
  const expected = await getCommandFiles(job);
  expectEqualFiles(await getLibraryFiles(job), expected, 'the library');
  // Without --server, `run` must ignore the environment's service settings.
  expectEqualFiles(await getRunFiles(job, [], { DATABASE_URL: 'not a database' }), expected, 'run');
  const environment = {
    ITEMWISE_TOKEN: await issueToken(service.runtime.serviceContext.database, { role: 'analyst' }),
  };
  expectEqualFiles(await getRunFiles(job, ['--server', service.url], environment), expected, 'the service');
  return Object.keys(expected);
}
