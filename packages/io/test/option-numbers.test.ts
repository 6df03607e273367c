// OPTION_SEEDS and OPTION_FIRST_SEED repeat the measurement in docs/validation.md.
import { expect, test } from 'vitest';
import { checkResponses } from '../src';
import { readResponseContent } from './file-helpers';
import { createRandom, simulateScores } from './random';

const SEED_COUNT = Number(process.env.OPTION_SEEDS ?? 30);
const FIRST_SEED = Number(process.env.OPTION_FIRST_SEED ?? 0);

const drawInteger = (random, min, max) => min + Math.floor(random() * (max - min + 1));
const drawNormal = (random) => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
const repeat = (length, create) => Array.from({ length }, create);
const toTable = (rows) => [['id', ...rows[0].map((_, j) => `Q${j + 1}`)], ...rows.map((row, i) => [`s${i}`, ...row])];

/** Whoever does not know an answer picks among all the options, which differ in attraction. */
function simulateChoices(random, examineeCount, itemCount) {
  const optionCount = drawInteger(random, 4, 5);
  const [firstNumber, easiness] = [Number(random() < 0.85), 1.5 * random() - 0.5];
  const items = repeat(itemCount, () => ({
    key: drawInteger(random, 0, optionCount - 1),
    slope: 0.6 + 1.2 * random(),
    difficulty: drawNormal(random) - easiness,
    choices: repeat(optionCount, (_, option) => repeat(drawInteger(random, 1, 4), () => option)).flat(),
  }));
  const rows = repeat(examineeCount, () => drawNormal(random)).map((ability) =>
    items.map(({ key, slope, difficulty, choices }) => {
      const knows = random() < 1 / (1 + Math.exp(slope * (difficulty - ability)));
      return firstNumber + (knows ? key : choices[drawInteger(random, 0, choices.length - 1)]);
    }),
  );
  return Object.assign(rows, { keyRow: items.map(({ key }) => firstNumber + key) });
}

/** One to five traits, reversed items, and respondents who differ in their use of the extremes. */
function simulateRatings(random, examineeCount, itemCount) {
  const [pointCount, traitCount] = [drawInteger(random, 4, 7), drawInteger(random, 1, 5)];
  const reversedShare = random() < 0.5 ? 0 : 0.4;
  const items = repeat(itemCount, (_, j) => ({
    trait: j % traitCount,
    loading: 0.4 + 0.4 * random(),
    location: 0.3 + 0.6 * drawNormal(random),
    sign: random() < reversedShare ? -1 : 1,
  }));
  return repeat(examineeCount, () => {
    const traits = repeat(traitCount, () => drawNormal(random));
    const spread = (pointCount / 4.5) * Math.exp(0.3 * drawNormal(random));
    return items.map(({ trait, loading, location, sign }) => {
      const value = location + loading * traits[trait] + Math.sqrt(1 - loading ** 2) * drawNormal(random);
      return Math.min(pointCount, Math.max(1, Math.round((pointCount + 1) / 2 + sign * spread * value)));
    });
  });
}

/** On half of the tests, a third of the answers get all the points or none. */
function simulatePartialCredit(random, examineeCount, itemCount) {
  const maxScores = repeat(itemCount, () => drawInteger(random, 2, 6));
  const extremeShare = random() < 0.5 ? 0 : 1 / 3;
  return simulateScores(random, examineeCount, maxScores).map((row) =>
    row.map((score, j) => (random() < extremeShare ? Math.round(score / maxScores[j]) * maxScores[j] : score)),
  );
}

function isRefused(rows) {
  try {
    checkResponses(toTable(rows));
    return false;
  } catch (error) {
    return error.faults.some(({ code }) => code === 'layout-option-numbers');
  }
}

test.each([
  ['option numbers', 12, 29, simulateChoices, 0.7, 1],
  ['option numbers', 30, 300, simulateChoices, 0.9, 1],
  ['ratings', 12, 29, simulateRatings, 0, 0.02],
  ['ratings', 30, 300, simulateRatings, 0, 0.02],
  ['partial credit', 12, 29, simulatePartialCredit, 0, 0.02],
  ['partial credit', 30, 300, simulatePartialCredit, 0, 0.02],
])('the share of refusals of %s from %i to %i examinees', (label, minCount, maxCount, simulate, minShare, maxShare) => {
  const refusals = repeat(SEED_COUNT, (_, n) => createRandom(FIRST_SEED + n)).filter((random) =>
    isRefused(simulate(random, drawInteger(random, minCount, maxCount), drawInteger(random, 10, 40))),
  );
  if (process.env.OPTION_SEEDS) console.log(`${label}, from ${minCount}: ${refusals.length} of ${SEED_COUNT}`);
  expect(refusals.length / SEED_COUNT).toBeGreaterThanOrEqual(minShare);
  expect(refusals.length / SEED_COUNT).toBeLessThanOrEqual(maxShare);
});

test('a key row or declared scores settle a table of option numbers', async () => {
  const rows = simulateChoices(createRandom(1), 100, 20);
  const [header, ...body] = toTable(rows);
  expect(isRefused(rows)).toBe(true);
  const { items } = await readResponseContent([header, ['KEY', ...rows.keyRow], ...body].join('\n'));
  expect(items.map(({ format, key }) => [format, key])).toEqual(rows.keyRow.map((key) => ['single', [String(key)]]));
  const declared = items.map(({ name }) => ({ name, format: 'scored', scores: [0, 1, 2, 3, 4, 5] }));
  expect(checkResponses([header, ...body], { items: declared }).ids).toHaveLength(100);
});
