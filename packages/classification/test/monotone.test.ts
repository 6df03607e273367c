import { expect, test } from 'vitest';
import { createRandom, dot, sum } from '@itemwise/numerics';
import { fitIsotonicDistributions } from '../src/models/monotone';

const dominatesInChain = (upper: number, lower: number) => upper >= lower;
const dominatesBySubset = (upper: number, lower: number) => (lower & ~upper) === 0;
const fitRows = (counts: number[][], scores: number[], dominates?: typeof dominatesInChain) => {
  const rows = counts.map((row) => Float64Array.from(row));
  fitIsotonicDistributions(rows, scores, dominates);
  return rows.map((row) => [...row]);
};

test('pools only the dichotomous classes that violate the order', () => {
  const rows = fitRows(
    [
      [9, 1],
      [4, 6],
      [16, 4],
      [1, 9],
    ],
    [0, 1],
    dominatesInChain,
  );
  [0.1, 1 / 3, 1 / 3, 0.9].forEach((probability, c) => expect(rows[c][1]).toBeCloseTo(probability, 10));
  expect(
    fitRows(
      [
        [1, 3],
        [3, 1],
      ],
      [0, 1],
    ),
  ).toEqual([
    [0.25, 0.75],
    [0.75, 0.25],
  ]);
});

test('matches the max-min formula of isotonic regression over a partial order, on dichotomous items', () => {
  const random = createRandom(1);
  const classes = [...Array(8).keys()];
  const sets = Array.from({ length: 256 }, (_, mask) => classes.filter((c) => (mask >> c) & 1));
  const uppers = sets.filter((set) =>
    set.every((c) => classes.every((d) => !dominatesBySubset(d, c) || set.includes(d))),
  );
  const lowers = uppers.map((set) => classes.filter((c) => !set.includes(c)));
  for (let trial = 0; trial < 30; trial++) {
    const counts = classes.map(() => [0.1 + 20 * random.uniform(), 0.1 + 20 * random.uniform()]);
    const computePooledMean = (set: number[]) => sum(set.map((c) => counts[c][1])) / sum(set.flatMap((c) => counts[c]));
    fitRows(counts, [0, 1], dominatesBySubset).forEach(([, probability], c) => {
      const computeMinMean = (upper: number[]) =>
        Math.min(
          ...lowers
            .filter((lower) => lower.includes(c))
            .map((lower) => computePooledMean(lower.filter((d) => upper.includes(d)))),
        );
      expect(probability).toBeCloseTo(Math.max(...uppers.filter((upper) => upper.includes(c)).map(computeMinMean)), 8);
    });
  }
});

test('returns a feasible local maximum of the likelihood, on polytomous items', () => {
  const random = createRandom(2);
  const scores = [0, 1, 3, 4];
  for (let trial = 0; trial < 30; trial++) {
    const counts = Array.from({ length: 4 }, () =>
      scores.map(() => (random.uniform() < 0.15 ? 1e-9 : 10 * random.uniform())),
    );
    const computeLogLikelihood = (rows: number[][]) => sum(rows.map((row, c) => dot(counts[c], row.map(Math.log))));
    const rows = fitRows(counts, scores, dominatesInChain);
    rows.slice(1).forEach((row, c) => expect(dot(row, scores)).toBeGreaterThan(dot(rows[c], scores) - 1e-7));
    for (let alternative = 0; alternative < 50; alternative++) {
      const ordered = counts
        .map(() => scores.map(() => random.uniform() ** 3))
        .map((row) => row.map((weight) => weight / sum(row)))
        .sort((a, b) => dot(a, scores) - dot(b, scores));
      const mixed = rows.map((row, c) => row.map((p, s) => 0.999 * p + 0.001 * ordered[c][s]));
      expect(computeLogLikelihood(mixed)).toBeLessThan(computeLogLikelihood(rows) + 1e-6);
    }
  }
});
