// Fills a released build's database through its API, and records its answers.
import type { ApiClient, ApiResponse } from './service-process';
import { type DatabaseSnapshot, decodeFile, type ResponseRecord, type Role } from './snapshot';

export interface ExampleData {
  definition: { items: { name: string; format: string; key?: string[] }[] };
  records: ResponseRecord[];
}

type LateSubmission = Pick<DatabaseSnapshot['lateSubmissions'][number], 'windowId' | 'record'>;

async function createWindow(api: ApiClient, assessmentId: string, name: string, records: ResponseRecord[]) {
  const { id: windowId } = await api.mutate('windows.create', { assessmentId, name, timeZone: 'Europe/London' });
  await api.mutate('batches.submit', { windowId, records });
  return windowId;
}

async function closeWindow(api: ApiClient, windowId: string, expectedState?: string) {
  return api.waitForRun((await api.mutate('windows.close', { windowId })).runId, expectedState);
}

async function releaseRun(api: ApiClient, runId: string) {
  await api.waitForRun(runId);
  return api.mutate('releases.create', { runId, note: 'Checked', despiteNoConvergence: true });
}

/** Two linked windows with a diagnosis, every kind of change to released results, and an open window. */
async function createLinkedAssessment(api: ApiClient, { definition: testDefinition, records }: ExampleData) {
  const [item] = testDefinition.items;
  const definition = {
    ...testDefinition,
    items: testDefinition.items.with(0, { ...item, key: ['C'] }),
    cuts: [{ level: 'Pass', score: 480 }],
    groups: ['school'],
    minimumAnswers: 3,
    personFit: true,
  };
  const { id: assessmentId } = await api.mutate('assessments.create', { name: 'Fractions', definition });
  const unanswered = Object.fromEntries(testDefinition.items.map(({ name }) => [name, '']));
  const springRecords = records
    .slice(0, 280)
    .with(10, { ...records[10], ...unanswered })
    .with(11, { ...records[11], ...unanswered, [item.name]: 'A' });
  const windowId = await createWindow(api, assessmentId, 'Spring', springRecords);
  await api.mutate('batches.submit', { windowId, correction: true, records: [{ ...records[590], id: records[3].id }] });
  const firstRun = await closeWindow(api, windowId);
  await api.mutate('runs.acknowledge', { runId: firstRun.id });
  await releaseRun(api, firstRun.id);

  const keyChange = [{ action: 'change-key', item: item.name, key: item.key }];
  await api.waitForRun((await api.mutate('adjudications.preview', { windowId, changes: keyChange })).runId);
  for (const changes of [keyChange, [{ action: 'withhold', examinee: records[5].id }]]) {
    await releaseRun(api, (await api.mutate('adjudications.create', { windowId, changes, reason: 'Review' })).runId);
  }
  await releaseRun(api, (await api.mutate('batches.submit', { windowId, records: records.slice(280, 284) })).runId);

  const autumnId = await createWindow(api, assessmentId, 'Autumn', [records[0], ...records.slice(300, 450)]);
  await releaseRun(api, (await closeWindow(api, autumnId)).id);
  const revised = { ...definition, items: testDefinition.items, cuts: [{ level: 'Pass', score: 520 }] };
  const revision = await api.mutate('windows.revise', { windowId: autumnId, definition: revised, reason: 'New cut' });
  await api.mutate('releases.rollBack', { releaseId: (await releaseRun(api, revision.runId)).id });

  await api.mutate('examinees.erase', { examineeId: records[7].id });
  await createWindow(api, assessmentId, 'Winter', records.slice(450, 460));
  return [windowId, autumnId].map((id) => ({ windowId: id, record: records[591] }));
}

/** A small class, whose run raises item flags and warnings. All but one of each kind are acknowledged. */
async function createSmallAssessment(api: ApiClient, name: string, settings: object, example: ExampleData) {
  const items = example.definition.items.filter(({ format }) => format === 'single').slice(0, 7);
  const records = example.records.slice(500, 561).map((record) => ({
    id: record.id,
    ...Object.fromEntries(items.map((item) => [item.name, record[item.name]])),
    [items[5].name]: 'A',
    [items[6].name]: '',
  }));
  const { id } = await api.mutate('assessments.create', { name, definition: { items, ...settings } });
  const windowId = await createWindow(api, id, 'Class', records.slice(1));
  const { id: runId, flags } = await closeWindow(api, windowId);
  const acknowledged = [true, false].flatMap((isItemFlag) =>
    flags.filter(({ item }) => (item !== undefined) === isItemFlag).slice(1),
  );
  await api.mutate('runs.acknowledge', { runId, keys: acknowledged.map(({ key }) => key) });
  await releaseRun(api, runId);
  return { windowId, runId, record: records[0] };
}

export async function fillDatabase(api: ApiClient, example: ExampleData) {
  const analyst = await api.mutate('tokens.create', { name: 'Analyst', role: 'analyst' });
  const viewer = await api.mutate('tokens.create', { name: 'Viewer', role: 'viewer' });
  const revoked = await api.mutate('tokens.create', { name: 'Revoked', role: 'admin' });
  await api.mutate('tokens.revoke', { tokenId: revoked.id });

  const linked = await createLinkedAssessment(api, example);
  const small = [
    await createSmallAssessment(api, 'Quiz by EM', { comparison: { folds: 2 } }, example),
    await createSmallAssessment(
      api,
      'Quiz by MCMC',
      { calibration: { method: 'mcmc', chains: 2, draws: 40 } },
      example,
    ),
  ];
  const { id: failingId } = await api.mutate('assessments.create', { name: 'Failed' });
  await closeWindow(api, await createWindow(api, failingId, 'One examinee', [{ id: 'A', q1: '1', q2: '0' }]), 'failed');
  return {
    tokens: { analyst: analyst.secret, viewer: viewer.secret, revoked: revoked.secret },
    lateSubmissions: [...linked, ...small.map(({ windowId, record }) => ({ windowId, record }))],
    flaggedRuns: small.map(({ windowId, runId }) => ({ windowId, runId })),
  };
}

/** Calls every query on every assessment, window and run, and downloads every file. */
export async function recordAnswers(clients: Record<Role, ApiClient>, examineeId: string) {
  const queries: DatabaseSnapshot['queries'] = [];
  const downloads: DatabaseSnapshot['downloads'] = [];
  async function record<Output = ApiResponse>(role: Role, procedure: string, input?: unknown) {
    const output = await clients[role].query<Output>(procedure, input);
    queries.push({ role, procedure, input, output });
    return output;
  }
  async function recordResults(role: Role, source: object, hasGroups: boolean) {
    await record(role, 'results.summary', source);
    await record(role, 'results.page', { ...source, limit: 1000 });
    await record(role, 'results.page', { ...source, search: 'P101' });
    if (hasGroups) await record(role, 'results.groups', { ...source, column: 'school' });
  }
  async function recordRun({ id: runId, baselineRunId }: ApiResponse, hasGroups: boolean) {
    await recordResults('analyst', { runId }, hasGroups);
    if (baselineRunId) await record('analyst', 'results.changes', { runId, limit: 1000 });
    for (const name of ['calibration', 'review', 'comparison', 'diagnosis', 'description']) {
      await record('analyst', `runs.${name}`, { runId });
    }
    await record('analyst', 'runs.traces', { runId, item: 'shade_a_fraction' });
    for (const { path } of await clients.analyst.query<{ path: string }[]>('results.files', { runId })) {
      downloads.push({ path, content: await decodeFile(path, await clients.analyst.download(path)) });
    }
  }

  await record('admin', 'tokens.list');
  await record('admin', 'audit.list', { limit: 1000 });
  await record('viewer', 'results.history', { examineeId });
  for (const { id: assessmentId, name } of await record<{ id: string; name: string }[]>('viewer', 'assessments.list')) {
    const hasGroups = name === 'Fractions';
    await record('viewer', 'results.trend', { assessmentId });
    for (const { number } of await record<{ number: number }[]>('analyst', 'assessments.versions', { assessmentId })) {
      await record('analyst', 'assessments.version', { assessmentId, number });
    }
    for (const { id: windowId, release } of await record<ApiResponse[]>('viewer', 'windows.list', { assessmentId })) {
      await record('analyst', 'batches.list', { windowId });
      await record('analyst', 'releases.list', { windowId });
      if (release) await recordResults('viewer', { windowId }, hasGroups);
      for (const run of (await record('analyst', 'runs.list', { windowId })).entries) {
        if (run.state === 'succeeded') await recordRun(run, hasGroups);
      }
    }
  }
  return { queries, downloads };
}

/** Scores an examinee of a released window twice: at once, and as a late batch. */
export async function scoreLateExaminee(api: ApiClient, { windowId, record }: LateSubmission) {
  const instantResult = await api.mutate('examinees.score', { windowId, responses: record });
  const { runId } = await api.mutate('batches.submit', { windowId, records: [record] });
  await api.waitForRun(runId);
  return { instantResult, storedResult: await api.query('results.get', { runId, examineeId: record.id }) };
}
