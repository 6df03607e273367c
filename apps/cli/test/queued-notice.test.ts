import { expect, onTestFinished, test, vi } from 'vitest';
import { pollRun } from '../src/commands/service-run';

test.each([
  [['queued', 'queued', 'queued', 'succeeded'], 1],
  [['queued', 'running', 'running', 'succeeded'], 0],
])('a run that is %j at intervals of 10 seconds gives %i notices of a missing worker', async (states, noticeCount) => {
  vi.useFakeTimers({ toFake: ['Date'] });
  const printError = vi.spyOn(console, 'error').mockImplementation(() => {});
  onTestFinished(() => {
    vi.useRealTimers();
    printError.mockRestore();
  });
  const remainingStates = states.values();
  const query = async () => {
    vi.setSystemTime(Date.now() + 10_000);
    return { state: remainingStates.next().value };
  };
  expect(await pollRun({ api: { runs: { get: { query } } } } as never, 'run', {})).toEqual({ state: 'succeeded' });
  expect(printError.mock.calls).toEqual(Array(noticeCount).fill([expect.stringContaining('has a worker')]));
});
