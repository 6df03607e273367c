import { mean } from '@itemwise/numerics';
import { selectExaminees } from '@itemwise/responses';
import { InputError, type Item } from '@itemwise/schemas';
import { simulate, type SimulationSettingsInput } from '@itemwise/simulation';
import { expect, it } from 'vitest';
import { analyseItems } from '../src/analyse-items';
import { calibrate } from '@itemwise/estimation';

const groupSettings = { group: 'group', seed: 1 };

async function simulateAndAnalyse(settings: SimulationSettingsInput, pretest?: number) {
  const simulated = simulate({ examinees: 4000, items: 20, ...settings }).responses;
  const items = simulated.items.map((item, j): Item => (j === pretest ? { ...item, status: 'pretest' } : item));
  const responses = { ...simulated, items };
  const { calibration } = await calibrate(responses, { standardErrors: false, group: 'group' });
  return analyseItems(responses, calibration);
}

const createTwoGroups = (dif: { shift?: number; stretch?: number }) => [
  { name: 'abler', share: 0.6, mean: 0.4 },
  { name: 'weaker', share: 0.4, mean: -0.6, dif: [{ item: 'item02', ...dif }] },
];
const getDifFlaggedItems = ({ items }: Awaited<ReturnType<typeof simulateAndAnalyse>>) =>
  items.filter(({ flags }) => flags.some(({ code }) => code === 'dif')).map(({ item }) => item);

it.each<[string, SimulationSettingsInput]>([
  ['right/wrong items', { categories: 2 }],
  ['graded items on forms, with blanks', { items: 40, forms: 2, blanks: 0.03 }],
  ['select-all items', { model: 'subset' }],
  ['items dealt at random', { items: 30, itemsEach: 20 }],
])('finds the one biased item among %s, though the groups lie an SD apart', async (_, design) => {
  const analysis = await simulateAndAnalyse({ ...design, groups: createTwoGroups({ shift: 0.7 }) });
  expect(getDifFlaggedItems(analysis)).toEqual(['item02']);
  expect(analysis.items[1].flags.find(({ code }) => code === 'dif').parameters).toMatchObject({
    focalGroup: 'weaker',
    referenceGroup: 'abler',
  });
  const { mantelHaenszel, model } = analysis.items[1].dif?.[0] ?? {};
  expect(mantelHaenszel?.p).toBeLessThan(1e-6);
  expect(mantelHaenszel?.effectSize).toBeLessThan(0);
  expect(model?.p).toBeLessThan(1e-6);
  expect(model?.difference).toBeLessThan(-0.04);
  // The pooled SD is √1.24, and the biased item widens the gap a little.
  const [abler, weaker] = analysis.dif?.groups.map(({ mean = NaN }) => mean) ?? [];
  expect(Math.abs(abler - weaker - 1 / Math.sqrt(1.24))).toBeLessThan(0.12);
});

it('finds DIF in the slope, which Mantel-Haenszel misses', async () => {
  const groups = [
    { name: 'a', share: 0.6 },
    { name: 'b', share: 0.4, dif: [{ item: 'item02', stretch: 0.5 }] },
  ];
  const analysis = await simulateAndAnalyse({ groups });
  expect(analysis.items[1].dif?.[0].mantelHaenszel?.etsClass).toBe('A');
  expect(getDifFlaggedItems(analysis)).toEqual(['item02']);
});

it('matches on the raw score plus the item, for a pretest item', async () => {
  const settings = { categories: 2, groups: createTwoGroups({ shift: 0.7 }) };
  const [scored, pretest] = [await simulateAndAnalyse(settings), await simulateAndAnalyse(settings, 1)].map(
    ({ items }) => items[1].dif?.[0],
  );
  expect(pretest?.mantelHaenszel).toEqual(scored?.mantelHaenszel);
  expect(pretest?.model?.p).toBeLessThan(1e-6);
});

it('compares each group with the largest, and excludes blank and undersized groups', () => {
  const { responses, calibration } = simulate({ examinees: 1000, items: 8 });
  const labels = responses.ids.map((_, i) => (i < 5 ? 'tiny' : ['x', 'y', 'y', 'z', '', 'NA'][i % 6]));
  responses.carried.set('Group', labels);
  const analysis = analyseItems(responses, calibration, groupSettings);
  expect(analysis.dif?.groups.map(({ group }) => group)).toEqual(['y', 'x', 'z']);
  expect(analysis.codedNotes).toEqual([
    { code: 'dif-small-groups', parameters: { groups: ['tiny'], minGroupSize: 25 } },
  ]);
  expect(analysis.notes).toEqual(['Groups left out of DIF, having fewer than 25 examinees: tiny.']);
  const pair = selectExaminees(
    responses,
    [...labels.keys()].filter((i) => labels[i] === 'y' || labels[i] === 'z'),
  );
  expect(analysis.items[0].dif?.[1].mantelHaenszel).toEqual(
    analyseItems(pair, calibration, groupSettings).items[0].dif?.[0].mantelHaenszel,
  );
});

it('adds a note when fewer than two groups are eligible, and rejects an unknown column', () => {
  const { responses, calibration } = simulate({ examinees: 100, items: 5, groups: [{ name: 'all' }] });
  const analysis = analyseItems(responses, calibration, groupSettings);
  expect(analysis.dif).toBeUndefined();
  expect(analysis.codedNotes).toMatchObject([{ code: 'dif-too-few-groups', parameters: { column: 'group' } }]);
  expect(() => analyseItems(responses, calibration, { ...groupSettings, group: 'school' })).toThrow(InputError);
});

it('is invariant to the scale of the weights', () => {
  const { responses, calibration } = simulate({
    examinees: 1000,
    categories: 2,
    groups: createTwoGroups({ shift: 0.7 }),
  });
  const retainedIndices = [...responses.ids.keys()].filter((i) => i % 2 === 0);
  responses.carried.set(
    'w',
    responses.ids.map((_, i) => (i % 2 === 0 ? '50' : '0')),
  );
  const weighted = analyseItems(responses, calibration, { ...groupSettings, weight: 'w' }).items[1].dif?.[0];
  const unweighted = analyseItems(selectExaminees(responses, retainedIndices), calibration, groupSettings).items[1]
    .dif?.[0];
  expect(weighted?.mantelHaenszel?.chiSquare).toBeCloseTo(unweighted?.mantelHaenszel?.chiSquare ?? NaN, 8);
  expect(weighted?.model?.chiSquare).toBeCloseTo(unweighted?.model?.chiSquare ?? NaN, 4);
});

it('compares with the chosen reference group, which reverses the effect', () => {
  const { responses, calibration } = simulate({
    examinees: 1500,
    categories: 2,
    groups: createTwoGroups({ shift: 0.7 }),
  });
  const [byDefault, chosen] = [undefined, 'Weaker'].map((referenceGroup) =>
    analyseItems(responses, calibration, { ...groupSettings, referenceGroup }),
  );
  expect(chosen.dif.reference).toBe('weaker');
  expect(chosen.items[1].dif[0].group).toBe('abler');
  expect(chosen.items[1].dif[0].mantelHaenszel.delta).toBeCloseTo(-byDefault.items[1].dif[0].mantelHaenszel.delta, 8);
  expect(() => analyseItems(responses, calibration, { ...groupSettings, referenceGroup: 'other' })).toThrow(
    /"other" has 0 examinees.*abler, weaker/,
  );
  expect(() => analyseItems(responses, calibration, { seed: 1, referenceGroup: 'abler' })).toThrow(InputError);
});

it('purifies the matching, so that many biased items do not implicate the sound ones', () => {
  const biasedItems = ['item01', 'item02', 'item03', 'item04', 'item05', 'item06'];
  const groups = [
    { name: 'a', share: 0.6 },
    { name: 'b', share: 0.4, dif: biasedItems.map((item) => ({ item, shift: 1 })) },
  ];
  const { responses, calibration } = simulate({ examinees: 5000, categories: 2, groups });
  const [purified, plain] = [undefined, false].map((purify) =>
    analyseItems(responses, calibration, { ...groupSettings, purify }),
  );
  expect(getDifFlaggedItems(purified)).toEqual(biasedItems);
  expect(purified.dif.groups[1].excludedItems).toEqual(biasedItems);
  expect(getDifFlaggedItems(plain).length).toBeGreaterThan(biasedItems.length + 2);
  const soundTests = purified.items.slice(biasedItems.length).map(({ dif }) => dif[0]);
  expect(Math.abs(mean(soundTests.map(({ mantelHaenszel }) => mantelHaenszel.delta)))).toBeLessThan(0.1);
  expect(Math.abs(mean(soundTests.map(({ model }) => model.difference)))).toBeLessThan(0.01);
});
