// Columns that only the data show not to be items, and versions that only the data show to have other keys.
import { describe, expect, test } from 'vitest';
import { checkResponses } from '../src';
import { createRandom } from './random';
import { createMarkedItem, getRowFaults } from './table-helpers';

/** Raise it to measure the rates in docs/validation.md on other seeds. */
const SEED_COUNT = Number(process.env.GUESS_SEEDS ?? 200);
const FIRST_SEED = Number(process.env.GUESS_FIRST_SEED ?? 0);
const SEEDS = Array.from({ length: SEED_COUNT }, (_, n) => FIRST_SEED + n);
const SIZES = [12, 20, 30, 60, 150];

const sum = (values) => values.reduce((total, value) => total + value, 0);
const drawNormal = (random) => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
const createWords = (count) =>
  Array.from({ length: count }, (_, j) => `${'klmnop'[j % 6]}${'aeiouy'[Math.floor(j / 6)]}`);
const createNumbered = (count) => Array.from({ length: count }, (_, j) => `q${j + 1}`);

/** Right/wrong answers to 2PL items with slopes from 0.5 to 2.5. */
function simulateAnswers(random, abilities, itemCount) {
  const items = Array.from({ length: itemCount }, () => ({
    slope: 0.5 + 2 * random(),
    difficulty: 3 * random() - 1.7,
  }));
  return abilities.map((ability) =>
    items.map(({ slope, difficulty }) => Number(random() < 1 / (1 + Math.exp(slope * (difficulty - ability))))),
  );
}
const drawAbilities = (random, count) => Array.from({ length: count }, () => drawNormal(random));

function readOutcome(rows, definition) {
  try {
    return checkResponses(rows, definition).items.map(({ name }) => name);
  } catch (error) {
    return error.faults[0].code;
  }
}

function reportRate(label, failures) {
  if (process.env.GUESS_SEEDS) console.log(`${label}: ${failures.length} of ${SEED_COUNT}`);
  return failures.length / SEED_COUNT;
}

const EXTRA_COLUMNS = {
  Bestanden: (totals) =>
    totals.map((total) => Number(total > totals.toSorted((a, b) => a - b)[totals.length >> 1] - 1)),
  Zensur: (totals) => totals.map((total) => 6 - Math.floor((5 * total) / Math.max(...totals))),
  Platz: (totals) => totals.map((total) => 1 + totals.filter((other) => other > total).length),
  Minutes: (totals, random) => totals.map((total) => Math.round(25 + total + 20 * random())),
  Bus: (totals, random) => totals.map(() => Number(random() < 0.5)),
};

function createTable(seed, createNames, extraNames, size) {
  const random = createRandom(seed);
  const names = createNames(8 + Math.floor(22 * random()));
  const answers = simulateAnswers(random, drawAbilities(random, size), names.length);
  const columns = extraNames.map((name) => EXTRA_COLUMNS[name](answers.map(sum), random));
  const rows = answers.map((row, i) => [`s${i}`, ...row, ...columns.map((column) => column[i])]);
  return { names, rows: [['id', ...names, ...extraNames], ...rows] };
}

describe('columns that are not items', () => {
  test.each([createNumbered, createWords])(
    'a pass flag, a grade and a rank are carried together: %#',
    (createNames) => {
      const { names, rows } = createTable(1, createNames, ['Bestanden', 'Zensur', 'Platz'], 200);
      const responses = checkResponses(rows);
      expect(responses.items.map(({ name }) => name)).toEqual(names);
      expect(responses.carried.get('Platz')).toEqual(rows.slice(1).map((row) => String(row.at(-1))));
    },
  );

  test('a covariate is rejected until a setting says what it is', () => {
    const { names, rows } = createTable(2, createNumbered, ['Minutes'], 30);
    expect(getRowFaults(rows)).toMatchObject([{ code: 'layout-doubtful-item', column: 'Minutes' }]);
    expect(readOutcome(rows, { columnRoles: { Minutes: 'ignored' } })).toEqual(names);
    expect(readOutcome(rows, { columnRoles: { Minutes: 'item' } })).toEqual([...names, 'Minutes']);
  });

  test.each([
    ['numbered', createNumbered, Object.keys(EXTRA_COLUMNS), SIZES],
    ['named', createWords, ['Bestanden', 'Zensur', 'Platz', 'Minutes'], [60, 150]],
  ])('beside %s items, under 3% become items', (label, createNames, extraNames, sizes) => {
    const missed = SEEDS.filter((seed) => {
      const name = extraNames[Math.floor(seed / sizes.length) % extraNames.length];
      return readOutcome(createTable(seed, createNames, [name], sizes[seed % sizes.length]).rows).includes(name);
    });
    expect(reportRate(`missed beside ${label} items`, missed)).toBeLessThan(0.03);
  });

  test('under 1% of sound tests are rejected or lose an item', () => {
    const namings = [createNumbered, createWords, (count) => [...createNumbered(count), 'Essay']];
    const failures = SEEDS.filter((seed) => {
      const { names, rows } = createTable(seed, namings[seed % 3], [], SIZES[seed % 5]);
      return readOutcome(rows).join?.() !== names.join();
    });
    expect(reportRate('sound tests', failures)).toBeLessThan(0.01);
  });

  test('a perfect cumulative scale keeps its items', () => {
    const names = createNumbered(10);
    const rows = Array.from({ length: 220 }, (_, i) => names.map((_, j) => Number(i % 11 > j)));
    expect(readOutcome([names, ...rows])).toEqual(names);
  });

  test('items that are worth 0 or 9 are not taken for missing codes', () => {
    const { names, rows } = createTable(3, createNumbered, [], 40);
    const weigh = (isWeighted) =>
      rows.map((row, i) => row.map((cell, k) => (i > 0 && k > 0 && isWeighted(k) ? 9 * cell : cell)));
    expect(readOutcome(weigh(() => true))).toEqual(names);
    expect(readOutcome(weigh((k) => k === 2))).toEqual(names);
  });
});

describe('versions without a forms file', () => {
  /** Version B is `gap` SDs weaker. Most wrong answers go to one distractor of each item. */
  function createVersions(seed, { header = 'Version', size, gap = 0, changedShare = 0 }) {
    const random = createRandom(seed);
    const names = createNumbered(10 + Math.floor(20 * random()));
    const abilities = drawAbilities(random, 2 * size).map((ability, i) => ability + gap * (0.5 - (i % 2)));
    const shifts = names.map((_, j) => (j < changedShare * names.length ? 1 + Math.floor(3 * random()) : 0));
    const rows = simulateAnswers(random, abilities, names.length).map((row, i) => [
      `s${i}`,
      'AB'[i % 2],
      ...row.map((isRight, j) => {
        const option = isRight || random() < 0.1 ? 0 : random() < 0.4 ? 1 : 1 + Math.floor(3 * random());
        return 'ABCD'[(option + (i % 2) * shifts[j]) % 4];
      }),
    ]);
    const items = names.map((name) => createMarkedItem(name, 'single', 'ABCD', 'A'));
    return { rows: [['id', header, ...names], ...rows], items, names };
  }
  const isRejected = (seed, design) => {
    const { rows, items } = createVersions(seed, design);
    return readOutcome(rows, { items }) === 'layout-undeclared-versions';
  };

  test.each([
    ['Version', 15, 0.75],
    ['form', 300, 0.03],
    ['Farbe', 60, 1],
  ])('other keys under the header %s are rejected', (header, size, changedShare) => {
    expect(isRejected(4, { header, size, changedShare })).toBe(true);
  });

  test('another order of scored items is rejected', () => {
    const { names, rows } = createTable(5, createNumbered, [], 300);
    const mixed = rows.slice(1).map(([id, ...row], i) => [id, i % 2, ...(i % 2 ? row.toReversed() : row)]);
    expect(readOutcome([['id', 'Version', ...names], ...mixed])).toBe('layout-undeclared-versions');
  });

  test('a forms file settles it', () => {
    const { rows, items, names } = createVersions(4, { size: 30, changedShare: 1 });
    expect(readOutcome(rows, { items, forms: ['A', 'B'].map((name) => ({ name, items: names })) })).toEqual(names);
  });

  test('under 5% of scrambled pairs of 15 or more examinees are scored on one key', () => {
    const missed = SEEDS.filter((seed) => !isRejected(seed, { size: [15, 30, 100][seed % 3], changedShare: 0.75 }));
    expect(reportRate('scrambled versions missed', missed)).toBeLessThan(0.05);
  });

  test('under 1% of groups on one key are rejected, however unequal', () => {
    const failures = SEEDS.filter((seed) =>
      isRejected(seed, {
        header: ['Version', 'Klasse'][seed % 2],
        size: SIZES[seed % 5],
        gap: [0, 0.75, 1.5][seed % 3],
      }),
    );
    expect(reportRate('groups on one key', failures)).toBeLessThan(0.01);
  });
});
