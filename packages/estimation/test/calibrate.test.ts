import { calibrate, checkResponses, InputError, score, selectExaminees } from '@itemwise/library';
import { recodeResponses } from '@itemwise/responses';
import { createRandom } from '@itemwise/numerics';
import { createRandomItems, createRandomResponses, createResponses, ITEM_KINDS } from '@itemwise/testing';
import { describe, expect, test } from 'vitest';

const listEstimates = ({ items }) => items.flatMap(({ parameters }) => parameters.map(({ estimate }) => estimate));
const createCloseMatchers = (values, digits) => Array.from(values, (value) => expect.closeTo(value, digits));
const extractRows = ({ ids, items, cells }) =>
  ids.map((_, i) => [...cells.subarray(i * items.length, (i + 1) * items.length)]);
const updateItems = (responses, getUpdate) => ({
  ...responses,
  items: responses.items.map((item, j) => ({ ...item, ...getUpdate(item, j) })),
});

function simulateScoredTest(seed, examineeCount = 400, itemCount = 8) {
  const random = createRandom(seed);
  const rows = extractRows(
    createRandomResponses(random, createRandomItems(random, itemCount, ['graded'], 3), examineeCount),
  );
  return { header: rows[0].map((_, j) => `i${j + 1}`), rows };
}

test.each([...ITEM_KINDS.map((kind) => [kind]), ITEM_KINDS])(
  'recovers the parameters of %s within their errors',
  async (...kinds) => {
    const random = createRandom(5);
    const items = createRandomItems(random, 12, kinds, 4);
    const { calibration } = await calibrate(createRandomResponses(random, items, 3000, { omitted: 0.02 }), {
      omitCalibration: 'ignore',
    });
    expect(calibration.converged).toBe(true);
    const errors = items.flatMap(({ model, values }, j) =>
      model.reportEstimates(values).flatMap(({ estimate }, p) => {
        const actual = calibration.items[j].parameters[p];
        return actual.held ? [] : [(actual.estimate - estimate) / actual.se];
      }),
    );
    const rootMeanSquare = Math.sqrt(errors.reduce((total, error) => total + error ** 2, 0) / errors.length);
    // The simulated guessing parameters vary less than their prior, so the 3PL's standard errors are conservative.
    if (kinds[0] !== '3pl') expect(rootMeanSquare).toBeGreaterThan(0.55);
    expect(rootMeanSquare).toBeLessThan(1.45);
  },
);

describe('edge cases', () => {
  const { header, rows } = simulateScoredTest(1);
  const calibrateTable = async (table, options, definition) =>
    (await calibrate(checkResponses(table, definition), options)).calibration;

  test.each(['graded', 'gpcm'])('%s fits scores that start at 1, or have gaps, as 0, 1, 2', async (model) => {
    const scores = [1, 2, 5];
    const items = header.map((name) => ({ name, format: 'scored', scores }));
    const recoded = await calibrateTable(
      [header, ...rows.map((row) => row.map((c) => scores[c]))],
      { model },
      { items },
    );
    expect(listEstimates(recoded)).toEqual(listEstimates(await calibrateTable([header, ...rows], { model })));
  });

  test('pcm keeps the gaps, so that the raw score is sufficient', async () => {
    const responses = checkResponses([header, ...rows.map((row) => row.map((c) => [0, 1, 3][c]))]);
    const { theta, rawScore } = await score(responses, (await calibrate(responses, { model: 'pcm' })).calibration);
    theta.forEach((value, i) => expect(value).toBeCloseTo(theta[rawScore.indexOf(rawScore[i])], 9));
  });

  test.each([
    ['graded', 'weak'],
    ['graded', 'none'],
    ['gpcm', 'none'],
  ])('%s with priors %s scores a category that had no responses', async (model, priors) => {
    const items = header.map((name) => ({ name, format: 'scored', scores: [-1, 0, 0.5, 1, 2, 3] }));
    const calibration = await calibrateTable([header, ...rows], { model, priors }, { items });
    expect(calibration.converged).toBe(true);
    expect(calibration.codedWarnings.some(({ code }) => code === 'empty-category-without-priors')).toBe(
      priors === 'none',
    );
    if (priors === 'none' && model === 'graded')
      expect(calibration.logLikelihood).toBeCloseTo(
        (await calibrateTable([header, ...rows], { priors })).logLikelihood,
        2,
      );
    const newResponses = checkResponses(
      [header, ...[-1, 0, 0.5, 1, 2, 3].map((first) => [first, ...rows[0].slice(1)])],
      calibration,
    );
    const { theta } = await score(newResponses, calibration);
    expect([...theta]).toEqual([...theta].sort((left, right) => left - right));
    expect(theta.every(Number.isFinite)).toBe(true);
  });

  test('an item with constant or no responses is flagged, and does not affect the other estimates', async () => {
    const calibration = await calibrateTable([
      [...header, 'easy item', 'unused'],
      ...rows.map((row) => [...row, 1, '']),
    ]);
    expect(calibration.codedWarnings).toEqual([
      { code: 'uncalibrated-no-answers', parameters: { items: ['unused'] } },
      { code: 'uncalibrated-constant-answers', parameters: { items: ['easy item'] } },
    ]);
    expect(listEstimates(calibration)).toEqual(listEstimates(await calibrateTable([header, ...rows])));
  });

  test('rejects too few items or examinees', async () => {
    await expect(calibrateTable([header.slice(0, 2), ...rows.map((row) => row.slice(0, 2))])).rejects.toMatchObject({
      faults: [{ code: 'calibration-too-few-items', parameters: { itemCount: 2, minimum: 3 } }],
    });
    await expect(calibrateTable([header, ...rows.slice(0, 5)])).rejects.toMatchObject({
      faults: [{ code: 'calibration-too-few-examinees', parameters: { examineeCount: 5, minimum: 10 } }],
    });
  });

  test('a likelihood without a finite maximum is reported as not converged', async () => {
    const guttmanRows = Array.from({ length: 100 }, (_, i) => header.map((_, j) => Number(i % 9 > j)));
    const calibration = await calibrateTable([header, ...guttmanRows], { priors: 'none', maxIterations: 60 });
    expect(calibration.converged).toBe(false);
    expect((await calibrateTable([header, ...guttmanRows])).converged).toBe(true);
  });

  test('rejects trailing blanks that start at one item, and accepts those that accumulate', async () => {
    const truncateRows = (getLength) => rows.map((row, i) => row.map((cell, j) => (j < getLength(i) ? cell : '')));
    await expect(calibrateTable([header, ...truncateRows((i) => header.length - 2 * (i % 2))])).rejects.toMatchObject({
      faults: [{ code: 'calibration-ambiguous-blanks' }],
    });
    expect((await calibrateTable([header, ...truncateRows((i) => header.length - (i % 4))])).converged).toBe(true);
  });

  test('rejects many blanks without a blank setting, and forms without a common item', async () => {
    const halves = rows.map((row, i) => [i % 2, ...row.map((c, j) => (j % 2 === i % 2 ? c : ''))]);
    await expect(calibrateTable([header, ...halves.map((row) => row.slice(1))])).rejects.toMatchObject({
      faults: [{ code: 'calibration-ambiguous-blanks', parameters: { items: header } }],
    });
    const forms = [0, 1].map((form) => ({ name: String(form), items: header.filter((_, j) => j % 2 === form) }));
    await expect(calibrateTable([['form', ...header], ...halves], {}, { forms })).rejects.toMatchObject({
      faults: [
        {
          code: 'calibration-disconnected-design',
          parameters: { components: forms.map(({ name, items }) => ({ items, forms: [name] })) },
        },
      ],
    });
  });

  test('rejects an invalid setting', async () => {
    await expect(calibrateTable([header, ...rows], { model: '4pl' })).rejects.toThrow(InputError);
  });
});

test('the order of examinees, items and options changes no estimate', async () => {
  const random = createRandom(6);
  const responses = createRandomResponses(random, createRandomItems(random, 9, ITEM_KINDS, 4), 800);
  const indexEstimatesByName = ({ items }) =>
    new Map(
      items.flatMap((item) =>
        item.parameters.map(({ name, estimate }) => [`${item.name} ${[...name].sort()}`, estimate]),
      ),
    );
  const expected = indexEstimatesByName((await calibrate(responses)).calibration);
  const reversed = responses.items
    .toReversed()
    .map((item) => (item.options ? { ...item, options: item.options.toReversed() } : item));
  const shuffled = recodeResponses(selectExaminees(responses, random.permutation(800)), reversed);
  const actual = indexEstimatesByName((await calibrate(shuffled)).calibration);
  expect([...expected.keys()].map((name) => actual.get(name))).toEqual(createCloseMatchers(expected.values(), 5));
});

test('keyed slopes constrain a miskeyed item to 0, and mark it as held', async () => {
  const { header, rows } = simulateScoredTest(2);
  const responses = checkResponses([header, ...rows.map(([first, ...rest]) => [2 - first, ...rest])]);
  expect((await calibrate(responses, { priors: 'weak' })).calibration.items[0].parameters[0]).toEqual({
    name: 'a',
    estimate: 0,
    held: 'key',
  });
  expect((await calibrate(responses, { slopes: 'free' })).calibration.items[0].parameters[0].estimate).toBeLessThan(
    -0.3,
  );
});

test('pretest items are calibrated, and affect no score', async () => {
  const random = createRandom(7);
  const items = createRandomItems(random, 12, ['graded', 'subset'], 3);
  const responses = createRandomResponses(random, items, 3000);
  const calibrateAndScore = async (status) => {
    const marked = updateItems(responses, (_, j) => (j < 2 ? { status } : {}));
    const { calibration } = await calibrate(marked);
    return { calibration, scores: await score(marked, calibration) };
  };
  const pretest = await calibrateAndScore('pretest');
  const dropped = await calibrateAndScore('dropped');
  expect(pretest.scores).toEqual(dropped.scores);
  expect(dropped.calibration.items[0].parameters).toEqual([]);
  const [slope] = pretest.calibration.items[0].parameters;
  expect(Math.abs(slope.estimate - items[0].values[0])).toBeLessThan(3 * slope.se);
});

test('the result is independent of the thread count', async () => {
  const random = createRandom(8);
  const small = createRandomResponses(random, createRandomItems(random, 40, ['graded'], 3), 2000);
  const responses = selectExaminees(
    small,
    Uint32Array.from({ length: 210_000 }, () => random.integer(2000)),
  );
  const singleThreaded = await calibrate(responses, { threads: 1, standardErrors: false });
  const multiThreaded = await calibrate(responses, { threads: 2, standardErrors: false });
  expect(multiThreaded.calibration).toEqual(singleThreaded.calibration);
});

test('reports progress, and stops when cancelled', async () => {
  const random = createRandom(9);
  const items = createRandomItems(random, 6, ['graded']);
  const responses = createResponses(
    items.map(({ model }) => model.item),
    extractRows(createRandomResponses(random, items, 300)),
  );
  const fractions = [];
  await calibrate(responses, {
    onProgress: ({ stage, fraction }) => stage === 'Calibrating' && fractions.push(fraction),
  });
  expect([fractions[0], fractions.at(-1)]).toEqual([0, 1]);
  expect(fractions).toEqual(fractions.toSorted((left, right) => left - right));
  const cancellation = new AbortController();
  const cancelled = calibrate(responses, { signal: cancellation.signal });
  setImmediate(() => cancellation.abort());
  await expect(cancelled).rejects.toMatchObject({ name: 'AbortError' });
});
