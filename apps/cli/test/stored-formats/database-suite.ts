import { CLI_PATH } from '@itemwise/testing';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { scoreLateExaminee } from './database-scenario';
import { listDifferences, readSnapshot, RECOMPUTATION_TOLERANCE } from './released-fields';
import { type ApiResponse, createApiClient, type Environment, startServiceProcess } from './service-process';
import { type DatabaseSnapshot, decodeFile } from './snapshot';

/** Removes what an upgrade replaces: each `formatVersion`, and the keys of the form `warning: <text>`, which become codes. */
function omitUpgradedFields(output: unknown) {
  return JSON.parse(JSON.stringify(output), (field, value) =>
    field === 'formatVersion' || (field === 'key' && typeof value === 'string' && value.startsWith('warning: '))
      ? undefined
      : value,
  );
}

export async function expectReleasedAnswers(
  url: string,
  tokens: DatabaseSnapshot['tokens'],
  queries: DatabaseSnapshot['queries'],
) {
  for (const { role, procedure, input, output } of queries) {
    const actual = await createApiClient(url, tokens[role]).query(procedure, input);
    expect(listDifferences(actual, omitUpgradedFields(output)), `${procedure} ${JSON.stringify(input)}`).toEqual([]);
  }
}

/**
 * Defines the tests of one released database. They run in order, and the later ones write to it.
 *
 * @param restoreDatabase Restores the fixture, registers its removal, and returns the variables that locate it.
 */
export function defineDatabaseTests(
  release: string,
  snapshotName: string,
  restoreDatabase: (resources: AsyncDisposableStack) => Promise<Environment>,
) {
  const snapshot = readSnapshot<DatabaseSnapshot>(release, snapshotName);
  const resources = new AsyncDisposableStack();
  let url: string;
  const getClient = (name: keyof DatabaseSnapshot['tokens']) => createApiClient(url, snapshot.tokens[name]);

  beforeAll(async () => {
    ({ url } = resources.use(await startServiceProcess(CLI_PATH, await restoreDatabase(resources))));
  });
  afterAll(() => resources.disposeAsync());

  test.each([...Map.groupBy(snapshot.queries, ({ procedure }) => procedure)])(
    '%s returns every released field',
    (_procedure, queries) => expectReleasedAnswers(url, snapshot.tokens, queries),
  );

  test('every export has the released columns, fields or bytes', async () => {
    expect(snapshot.downloads.length).toBeGreaterThan(0);
    for (const { path, content } of snapshot.downloads) {
      const actual = await decodeFile(path, await getClient('analyst').download(path));
      expect(listDifferences(actual, content, 0, path)).toEqual([]);
    }
  });

  test('a revoked token stays revoked, and a viewer stays a viewer', async () => {
    await expect(getClient('revoked').query('session.me')).rejects.toMatchObject({ data: { code: 'UNAUTHORIZED' } });
    await expect(getClient('viewer').query('tokens.list')).rejects.toMatchObject({ data: { code: 'FORBIDDEN' } });
  });

  test('a late examinee gets the result that the released build gave', async () => {
    expect(snapshot.lateSubmissions).toHaveLength(4);
    for (const { instantResult, storedResult, ...submission } of snapshot.lateSubmissions) {
      const actual = await scoreLateExaminee(getClient('analyst'), submission);
      expect(listDifferences(actual, { instantResult, storedResult }, RECOMPUTATION_TOLERANCE)).toEqual([]);
    }
  });

  test('a new calibration keeps each acknowledgement, and adds none', async () => {
    const api = getClient('analyst');
    for (const { windowId, runId } of snapshot.flaggedRuns) {
      const { flags: storedFlags } = await api.query('runs.get', { runId });
      const { flags } = await api.waitForRun((await api.mutate('runs.start', { windowId, recalibrate: true })).runId);
      const storedWarnings = storedFlags.filter(({ item }) => item === undefined);
      expect(new Set(storedWarnings.map(({ acknowledged }) => acknowledged))).toEqual(new Set([true, false]));
      const summarizeFlag = ({ key, acknowledged }: ApiResponse['flags'][number]) => ({ key, acknowledged });
      expect(flags.map(summarizeFlag)).toEqual(expect.arrayContaining(storedFlags.map(summarizeFlag)));
    }
  });
}
