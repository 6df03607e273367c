// The large window of the suites `service` and `workflows`. BENCH_EXAMINEES sets its size.
import { createShapeArgs } from '../fitting';
import { getGroupedDataset } from '../measure';

export const EXAMINEES = Number(process.env.BENCH_EXAMINEES ?? 1_000_000);
export const REPORTING = { cuts: [{ level: 'Pass', score: 480 }], groups: ['group'] };
const SCHOOLS = 50;

export const formatSize = (examinees: number): string => `${examinees.toLocaleString('en')} × 40`;

export function getGradedDataset(examinees: number): Promise<string> {
  const groups = Array.from({ length: SCHOOLS }, (_, school) => ({ name: `School ${school + 1}` }));
  return getGroupedDataset(groups, ...createShapeArgs(examinees, 40, '--categories', 5));
}

export async function measureDuration<Result>(
  operation: () => Promise<Result>,
): Promise<{ seconds: number; result: Result }> {
  const startTime = performance.now();
  const result = await operation();
  return { seconds: (performance.now() - startTime) / 1000, result };
}

export function formatLimitNote(value: number, limit: number, unit: string): string {
  return `at most ${limit} ${unit}: ${value <= limit ? 'met' : '**missed**'}`;
}
