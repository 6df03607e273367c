import { calibrate, readDefinition, readResponses, score } from '@itemwise/library';
import { correlation, createRandom, mean, sum } from '@itemwise/numerics';
import { getRawScores, INVALID } from '@itemwise/responses';
import { createResponses, resolveSharedPath } from '@itemwise/testing';
import { expect, test } from 'vitest';

/** Multiplies the number of samples, and prints the table of docs/validation.md. */
const SAMPLE_FACTOR = Number(process.env.SPLIT_HALF_FACTOR ?? 1);
const SAMPLE_COUNTS = [
  [25, 30],
  [100, 15],
  [600, 4],
];

/** Calibrates a random half of the items, and correlates its raw score and θ with the raw score on the other items. */
async function predictOtherHalf({ items, ids, offsets, cells }, examineeCount, random) {
  const order = [...random.permutation(items.length)];
  const fittedItems = order.splice(0, Math.min(20, items.length >> 1));
  const getCategory = (i, j) => (cells[offsets[i] + j] < INVALID ? cells[offsets[i] + j] : null);
  const examinees = [...random.permutation(ids.length)]
    .filter((i) => fittedItems.some((j) => getCategory(i, j) !== null))
    .slice(0, examineeCount);
  const scores = items.map(getRawScores);
  const sumScores = (indices) => examinees.map((i) => sum(indices.map((j) => scores[j][getCategory(i, j)] ?? 0)));
  const responses = createResponses(
    fittedItems.map((j) => items[j]),
    examinees.map((i) => fittedItems.map((j) => getCategory(i, j))),
  );
  const { calibration } = await calibrate(responses, { threads: 1, standardErrors: false });
  const { theta } = await score(responses, calibration);
  const criterion = sumScores(order);
  return { raw: correlation(sumScores(fittedItems), criterion), theta: correlation(theta, criterion) };
}

test.each([
  ['hci', -0.005],
  ['icar16', -0.005],
  ['msatb', 0],
  ['medical100', 0],
  ['czmatura', -0.005],
])(
  "on %s, θ's correlation with the other half exceeds the raw score's plus %d",
  async (name, minGain) => {
    const definition = await readDefinition({ items: resolveSharedPath(`data/${name}/items.csv`) });
    const responses = await readResponses(resolveSharedPath(`data/${name}/responses.csv`), {
      ...definition,
      ...(name === 'icar16' && { missing: ['0'] }),
    });
    for (const [examineeCount, sampleCount] of SAMPLE_COUNTS) {
      const random = createRandom(2, examineeCount);
      const samples = [];
      while (samples.length < SAMPLE_FACTOR * sampleCount)
        samples.push(await predictOtherHalf(responses, examineeCount, random));
      const [raw, theta] = ['raw', 'theta'].map((field) => mean(samples.map((sample) => sample[field])));
      if (SAMPLE_FACTOR > 1) console.log(`${name}, N = ${examineeCount}: ${raw.toFixed(3)} / ${theta.toFixed(3)}`);
      expect.soft(theta - raw, `N = ${examineeCount}`).toBeGreaterThan(minGain);
    }
  },
  300_000,
);
