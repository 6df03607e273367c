import { calibrate, score } from '@itemwise/library';
import { createRandom, mean } from '@itemwise/numerics';
import { createRandomItems, createRandomResponses } from '@itemwise/testing';
import { describe, expect, test } from 'vitest';

/** An earlier calibration, and a later group on 12 of its items and 8 new ones. */
async function simulateWindows(seed, kinds, drifted) {
  const random = createRandom(seed);
  const items = createRandomItems(random, 28, kinds, 3);
  const { calibration: anchors } = await calibrate(createRandomResponses(random, items.slice(0, 20), 2000));
  const laterItems = items
    .slice(8)
    .map(({ model, values }, j) => ({ model, values: drifted.includes(j) ? model.rescale(values, 0.6, 1) : values }));
  return {
    anchors,
    laterItems,
    responses: createRandomResponses(random, laterItems, 2000, { mean: 0.5, sd: 1.1 }),
  };
}

describe.each([['graded'], ['pcm'], ['single', 'subset', 'gpcm']])('anchored %s items', (...kinds) => {
  test('release 2 drifted anchors of 12, and recover a shift of 0.5 SD within its error', async () => {
    const { anchors, laterItems, responses } = await simulateWindows(1, kinds, [2, 7]);
    const { calibration } = await calibrate(responses, { anchors });
    const { link, population, items } = calibration;
    expect(calibration.converged).toBe(true);
    expect(link.released.map(({ item }) => item).sort()).toEqual(['i11', 'i16']);
    expect(link.released.every(({ shift }) => shift > 0)).toBe(true);
    expect(link.anchors).toHaveLength(10);
    expect(link.meanSe).toBeLessThan(0.05);
    expect(Math.abs(population.mean - 0.5)).toBeLessThan(3 * link.meanSe);
    expect(Math.abs(population.sd - 1.1)).toBeLessThan(2.5 * link.sdSe);

    expect(items[0].parameters.map(({ estimate }) => estimate)).toEqual(
      anchors.items[8].parameters.map(({ estimate }) => estimate),
    );
    const expectedParameters = laterItems[19].model.reportEstimates(laterItems[19].values);
    items[19].parameters.forEach(
      ({ estimate, se, held }, p) =>
        held || expect(Math.abs(estimate - expectedParameters[p].estimate)).toBeLessThan(4 * se),
    );
    expect(mean((await score(responses, calibration)).theta)).toBeCloseTo(population.mean, 2);
  });

  test('release no anchor when none has drifted', async () => {
    const { anchors, responses } = await simulateWindows(2, kinds, []);
    expect((await calibrate(responses, { anchors })).calibration.link.released).toEqual([]);
  });
});

test('an item whose key has changed leaves the anchors', async () => {
  const { anchors, responses } = await simulateWindows(3, ['single'], []);
  const [first, ...rest] = responses.items;
  const rekeyed = { ...first, key: first.options.filter((option) => option !== first.key[0]).slice(0, 1) };
  const { calibration } = await calibrate({ ...responses, items: [rekeyed, ...rest] }, { anchors });
  expect(calibration.link.anchors).not.toContain(first.name);
  expect(calibration.items[0].key).toEqual(rekeyed.key);
  expect(calibration.codedWarnings).toEqual([{ code: 'anchors-changed', parameters: { items: [first.name] } }]);
});

test('rejects anchors with no responses, and names them', async () => {
  const { anchors, laterItems } = await simulateWindows(4, ['graded'], []);
  const responses = createRandomResponses(createRandom(4), laterItems, 200, { given: (_, j) => j >= 12 });
  await expect(calibrate(responses, { anchors })).rejects.toMatchObject({
    faults: [
      {
        code: 'no-usable-anchors',
        parameters: { unansweredItems: anchors.items.map(({ name }) => name), changedItems: [] },
      },
    ],
  });
});

test("over repeated windows, the link's standard error matches its empirical error", async () => {
  const errors = [];
  for (let seed = 10; seed < 30; seed++) {
    const { anchors, responses } = await simulateWindows(seed, ['gpcm'], [2, 7]);
    const { population, link } = (await calibrate(responses, { anchors })).calibration;
    errors.push((population.mean - 0.5) / link.meanSe);
  }
  expect(Math.abs(mean(errors))).toBeLessThan(0.5);
  expect(Math.abs(Math.sqrt(mean(errors.map((error) => error ** 2))) - 1)).toBeLessThan(0.3);
});
