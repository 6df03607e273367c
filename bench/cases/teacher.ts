// A teacher's pages, with examinees uploaded in random order. BENCH_EXAMINEES sets their number; a school has 200.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readDefinition } from '@itemwise/library';
import { createRandom } from '@itemwise/numerics';
import type { GroupPath } from '@itemwise/schemas';
import { ROOT } from '../measure';
import { recordResult } from '../record';
import { Client } from '../service/client';
import { closeAndRelease, createWindow, withInstallation } from '../service/installation';

const EXAMINEES = Number(process.env.BENCH_EXAMINEES ?? 1_000_000);
const SCHOOL_COUNT = Math.ceil(EXAMINEES / 200);
const CLASSES_PER_SCHOOL = 7;
/** Each round is another teacher, so that no round reads what an earlier one has cached. */
const TEACHER_COUNT = 9;
const TARGET_SECONDS = 0.2;

const getExamplePath = (name: string): string => join(ROOT, 'examples', name);

/** Each row has the answers of a random pupil of the example, in a random class. */
function createResponsesFile(): Blob {
  const [header, ...rows] = readFileSync(getExamplePath('responses.csv'), 'utf8')
    .trim()
    .split(/\r?\n/)
    .map((line) => line.split(','));
  const selectAnswers = (cells: string[]): string =>
    cells.filter((_, column) => !['id', 'school'].includes(header[column])).join();
  const answers = rows.map(selectAnswers);
  const { integer: drawIndex } = createRandom(1);
  const lines = Array.from(
    { length: EXAMINEES },
    (_, i) =>
      `P${i},Given${drawIndex(2_000)},Family${drawIndex(50_000)},School ${drawIndex(SCHOOL_COUNT)},${drawIndex(CLASSES_PER_SCHOOL)},${answers[drawIndex(answers.length)]}\n`,
  );
  return new Blob([`id,first_name,last_name,school,class,${selectAnswers(header)}\n`, lines.join('')]);
}

/** Each page's API calls, in the portal's order and with its concurrency. */
function listPageRequests(
  { api }: Client,
  assessmentId: string,
  windowId: string,
  within: GroupPath,
  examineeId: string,
): Record<string, () => Promise<unknown>> {
  const { results } = api;
  const listResults = (filter: object): Promise<unknown> =>
    Promise.all([
      results.summary.query({ windowId }).then(() => results.groupNames.query({ windowId, column: 'class' })),
      results.page.query({ windowId, ...filter }),
    ]);
  return {
    home: () => results.ownGroups.query(),
    class: () =>
      results.group
        .query({ windowId, within })
        .then(() =>
          Promise.all([
            results.page.query({ windowId, within, limit: 500 }),
            results.itemDifferences.query({ windowId, within }),
          ]),
        ),
    school: () =>
      results.group
        .query({ windowId, within: { school: within.school } })
        .then(() => results.groups.query({ windowId, column: 'class', within: { school: within.school } })),
    results: () => listResults({ limit: 20 }),
    search: () => listResults({ search: examineeId, limit: 20 }),
    'reports to print': () => listResults({ within, limit: 100 }),
    'examinee report': () =>
      Promise.all([
        results.summary.query({ windowId }),
        results.get.query({ windowId, examineeId }),
        results.history.query({ assessmentId, examineeId }),
      ]),
    groups: () => results.summary.query({ windowId }).then(() => results.groups.query({ windowId, column: 'class' })),
    trend: () => results.trend.query({ assessmentId, within }),
  };
}

export default function runSuite(): Promise<void> {
  return withInstallation(async ({ client, server, startWorker }) => {
    const { api } = client;
    await startWorker();
    const files = { items: getExamplePath('items.csv'), qMatrix: getExamplePath('q-matrix.csv') };
    const definition = { ...(await readDefinition(files)), groups: ['school', 'class'] };
    const { assessmentId, windowId } = await createWindow(client, definition);
    await client.upload({ windowId }, createResponsesFile());
    await closeAndRelease(client, windowId);

    const secondsByPage = new Map<string, number[]>();
    for (let round = 0; round < TEACHER_COUNT; round++) {
      const within = { school: `School ${Math.floor((round * SCHOOL_COUNT) / TEACHER_COUNT)}`, class: '3' };
      const { secret } = await api.tokens.create.mutate({ name: 'Teacher', role: 'viewer', scope: [within] });
      const [{ id }] = (await api.results.page.query({ windowId, within, limit: 1 })).entries;
      const teacher = new Client(() => server.url, secret);
      for (const [page, loadPage] of Object.entries(listPageRequests(teacher, assessmentId, windowId, within, id))) {
        const start = performance.now();
        await loadPage();
        secondsByPage.getOrInsert(page, []).push((performance.now() - start) / 1000);
      }
    }
    for (const [page, durations] of secondsByPage) {
      const sorted = durations.toSorted((a, b) => a - b);
      const seconds = sorted[Math.floor(TEACHER_COUNT / 2)];
      recordResult({
        workload: `A teacher's ${page} page, ${EXAMINEES.toLocaleString('en')} in ${SCHOOL_COUNT.toLocaleString('en')} schools`,
        interfaceName: 'API',
        seconds,
        note: `median of ${TEACHER_COUNT} teachers, slowest ${sorted.at(-1)?.toFixed(3)}; ${TARGET_SECONDS} s ${seconds <= TARGET_SECONDS ? 'met' : '**missed**'}`,
      });
    }
  });
}
