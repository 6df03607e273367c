import { join } from 'node:path';
import { readCompressed } from './snapshot';

/** The commit of each release that has fixtures. */
export const RELEASES = ['4d2a9c1'];

/** Allows for last-digit differences between machines' floating-point functions, in values that are computed again. */
export const RECOMPUTATION_TOLERANCE = 1e-9;

export function getFixturePath(release: string, name = '') {
  return join(import.meta.dirname, 'fixtures', release, name);
}

export function readSnapshot<Snapshot>(release: string, name: string): Snapshot {
  return JSON.parse(readCompressed(getFixturePath(release, `${name}.snapshot.json.zst`)).toString());
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null;
}

/**
 * Lists each value of `expected` that `actual` lacks or has changed. `actual` may have more fields (and so more
 * columns), but not more array elements. Numbers may differ by `tolerance`.
 */
export function listDifferences(actual: unknown, expected: unknown, tolerance = 0, path = ''): string[] {
  if (isObject(expected) && isObject(actual) && Array.isArray(expected) === Array.isArray(actual)) {
    if (Array.isArray(expected) && expected.length !== actual.length) {
      return [`${path}: expected ${expected.length} elements; received ${actual.length}`];
    }
    return Object.entries(expected).flatMap(([key, value]) =>
      listDifferences(actual[key], value, tolerance, `${path}/${key}`),
    );
  }
  const isClose =
    typeof actual === 'number' && typeof expected === 'number' && Math.abs(actual - expected) <= tolerance;
  if (isClose || actual === expected) return [];
  return [`${path}: expected ${JSON.stringify(expected)}; received ${JSON.stringify(actual)}`];
}
