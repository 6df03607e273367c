// Each feature with its defaults, through each interface, on a small, a usual and a tenfold input.
// A run in the service also reviews the test and renders the reports, so it does more than the library and the command.
import { openAsBlob } from 'node:fs';
import { readCalibration, readDefinition } from '@itemwise/library';
import type { AssessmentDefinitionInput } from '@itemwise/schemas';
import type { Page } from 'playwright-core';
import { openBrowser, signIn, waitUntilLoaded } from '../../apps/portal/test/browser';
import * as datasets from '../features/datasets';
import { DIAGNOSIS_JOB, type Job, type JobInput, SCORING_JOB, SURVEY_JOB } from '../features/jobs';
import { createOutputDirectory, SIZE_FACTOR, timeCommand, timeLibrary, type Timing } from '../measure';
import { recordResult } from '../record';
import type { Client } from '../service/client';
import { createWindow, type Installation, waitForSuccess, withInstallation } from '../service/installation';
import { formatSize, measureDuration } from '../service/large-window';
import { buildPortal, type ResultPage, scoreInPortal } from '../service/portal';

const MIN_EXAMINEE_COUNT = 200;
/** A small factor makes sizes equal, and each is then timed once. */
const EXAMINEE_COUNTS = new Set(
  [MIN_EXAMINEE_COUNT, 3000, 30_000].map((count) => Math.max(MIN_EXAMINEE_COUNT, Math.round(count * SIZE_FACTOR))),
);
const POLL_INTERVAL_MS = 50;
const PAGE_TIMEOUT_MS = 120_000;

interface FeatureCase {
  name: string;
  getDataset(examineeCount: number): Promise<datasets.Dataset>;
  settings?: AssessmentDefinitionInput;
  job: Job;
  resultPage: ResultPage;
}

const FEATURE_CASES: FeatureCase[] = [
  {
    name: 'Subscores in four domains',
    getDataset: datasets.getSubscoreDataset,
    job: SCORING_JOB,
    resultPage: { tab: 'Technical report', text: /Correlations between the domains/ },
  },
  {
    name: 'Estimates of eight groups, with plausible values',
    getDataset: (examineeCount) => datasets.getRegionDataset(examineeCount, '--categories', 2),
    settings: { survey: { group: 'group' } },
    job: SURVEY_JOB,
    resultPage: { tab: 'Groups', text: /Population estimates.*Region 8/ },
  },
  {
    name: 'Three populations',
    getDataset: datasets.getGradeDataset,
    job: SCORING_JOB,
    resultPage: { tab: 'Technical report', text: /Each of 3 populations/ },
  },
  {
    name: 'Linking to an item bank',
    getDataset: datasets.getSecondYearDataset,
    job: SCORING_JOB,
    resultPage: { tab: 'Technical report', text: /anchors tie it to an earlier scale/ },
  },
  {
    name: 'A ZipGrade export',
    getDataset: datasets.getExportDataset,
    job: SCORING_JOB,
    resultPage: { tab: 'Results', text: /Find an examinee/ },
  },
  {
    name: 'A pass mark, with reports',
    getDataset: (examineeCount) => datasets.getRegionDataset(examineeCount, '--model', 'single'),
    settings: { cuts: [{ level: 'Pass', score: 480 }], groups: ['group'] },
    job: SCORING_JOB,
    resultPage: { tab: 'Technical report', text: /Performance levels.*By group/ },
  },
  {
    name: 'A diagnosis with 72 profiles',
    getDataset: datasets.getSkillDataset,
    job: DIAGNOSIS_JOB,
    resultPage: { tab: 'Skills', text: /Its entries were not checked|The responses cast doubt/ },
  },
];

/** The sum of the commands' durations, and the largest of their peaks. */
async function timeCommands(job: Job, input: JobInput): Promise<Timing> {
  const total = { seconds: 0, megabytes: 0 };
  for (const args of job.listCommands(input)) {
    const { seconds, megabytes = 0 } = await timeCommand([...args, '--out', input.outputDirectory]);
    total.seconds += seconds;
    total.megabytes = Math.max(total.megabytes, megabytes);
  }
  return total;
}

async function createEmptyWindow(client: Client, { definitionFiles, itemBank, settings }: JobInput): Promise<string> {
  const anchors = itemBank ? await readCalibration(itemBank) : undefined;
  return (await createWindow(client, { ...(await readDefinition(definitionFiles)), anchors, ...settings })).windowId;
}

/** From the start of the upload until the results are stored. */
async function timeApi(client: Client, input: JobInput): Promise<Timing> {
  const windowId = await createEmptyWindow(client, input);
  return measureDuration(async () => {
    await client.upload({ windowId }, await openAsBlob(input.responses));
    await waitForSuccess(client, await client.api.windows.close.mutate({ windowId }), POLL_INTERVAL_MS);
  });
}

/** From choosing the file until `resultPage` shows the result. */
async function timePortal(
  { client, server }: Installation,
  page: Page,
  input: JobInput,
  resultPage: ResultPage,
): Promise<Timing> {
  await page.goto(`${server.url}/windows/${await createEmptyWindow(client, input)}/responses`);
  await waitUntilLoaded(page);
  return measureDuration(() => scoreInPortal(page, input.responses, resultPage));
}

async function createJobInput({ getDataset, settings = {} }: FeatureCase, examineeCount: number): Promise<JobInput> {
  return { ...(await getDataset(examineeCount)), settings, outputDirectory: createOutputDirectory() };
}

export default async function runSuite(): Promise<void> {
  await buildPortal();
  await withInstallation(async (installation) => {
    const { client, server } = installation;
    await installation.startWorker();
    await using browser = await openBrowser();
    const page = await browser.newPage();
    page.setDefaultTimeout(PAGE_TIMEOUT_MS);
    await signIn(page, server.url, client.token);
    // Untimed warm-up: the service and the browser are long-lived, unlike a command.
    const [firstCase] = FEATURE_CASES;
    await timePortal(installation, page, await createJobInput(firstCase, MIN_EXAMINEE_COUNT), firstCase.resultPage);

    for (const featureCase of FEATURE_CASES) {
      const { name, job, resultPage } = featureCase;
      for (const examineeCount of EXAMINEE_COUNTS) {
        const input = await createJobInput(featureCase, examineeCount);
        const workload = `${name}, ${formatSize(examineeCount)}`;
        recordResult({ workload, interfaceName: 'library', ...(await timeLibrary(input, job.runLibrary)) });
        recordResult({ workload, interfaceName: 'command', ...(await timeCommands(job, input)) });
        recordResult({ workload, interfaceName: 'API', ...(await timeApi(client, input)) });
        const portalTiming = await timePortal(installation, page, input, resultPage);
        recordResult({ workload, interfaceName: 'portal', ...portalTiming });
        // The portal polls, which would compete with the next measurement.
        await page.goto('about:blank');
      }
    }
  });
}
