import { availableParallelism } from 'node:os';
import { resolvePackagePath } from '@itemwise/package-paths';

/** Resolves the built `NAME.thread.ts`, both from source and from an installed package. */
export function resolveThreadFile(name: string): string {
  return resolvePackagePath(`dist/${name}.thread.js`);
}

/** The thread count for `taskCount` independent tasks: at least 1, and at most `maxThreads`. */
export function chooseThreadCount(taskCount: number, maxThreads: number = availableParallelism()): number {
  return Math.max(1, Math.min(taskCount, maxThreads));
}

/** Returns contiguous partition `index` of `count`. Concatenating the partitions in index order gives `tasks`. */
export function getPartition<Task>(tasks: readonly Task[], index: number, count: number): Task[] {
  return tasks.slice(Math.ceil((index * tasks.length) / count), Math.ceil(((index + 1) * tasks.length) / count));
}
