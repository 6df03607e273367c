// The entry of a `ProcessWorker`. Tasks may block the main thread, so a second thread is the watchdog.
import { writeSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { isMainThread, Worker, workerData } from 'node:worker_threads';

const CHECK_INTERVAL_MS = 25;

/** Kills this process when it exceeds `memoryLimitBytes`, or when its parent has exited. */
function enforceLimits({ memoryLimitBytes, parentPid }: { memoryLimitBytes: number; parentPid: number }): void {
  if (process.ppid === parentPid) {
    if (process.memoryUsage.rss() <= memoryLimitBytes) return;
    writeSync(2, 'out of memory\n');
  }
  process.kill(process.pid, 'SIGKILL');
}

if (isMainThread) {
  const [file, memoryLimitBytes, parentPid] = process.argv.slice(2);
  // A terminal or a supervisor signals the whole process group, but the parent grants tasks its grace period.
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => {});
  const limits = { memoryLimitBytes: Number(memoryLimitBytes), parentPid: Number(parentPid) };
  new Worker(import.meta.filename, { workerData: limits, execArgv: [] }).unref();
  await import(pathToFileURL(file).href);
} else {
  setInterval(enforceLimits, CHECK_INTERVAL_MS, workerData);
}
