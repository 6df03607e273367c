import { checkResponses } from '@itemwise/io';
import { decodeMarks, listPermittedResponses, selectExaminees } from '@itemwise/responses';
import { correlation } from '@itemwise/numerics';
import type { Calibration, ItemAnalysis } from '@itemwise/schemas';
import { simulate } from '@itemwise/simulation';
import { describe, expect, it } from 'vitest';
import { analyseItems } from '../src/analyse-items';
import { calibrate } from '@itemwise/estimation';
import { describeItemAnalysis } from '../src/summaries';
import { itemAnalysisOutputs } from '../src/outputs';

const getFlagCodes = ({ items }: ItemAnalysis, j: number) => items[j].flags.map(({ code }) => code);
const replaceItem = (calibration: Calibration, j: number, change: object): Calibration => ({
  ...calibration,
  items: calibration.items.with(j, { ...calibration.items[j], ...change }),
});

describe('statistics', () => {
  const rows = [
    ['id', 'a', 'b', 'c', 'd'],
    ['1', 'A', '2', 'AB', '1'],
    ['2', 'A', '5', 'A', '1'],
    ['3', 'B', '0', 'BC', '0'],
    ['4', '', '2', 'AB', '1'],
    ['5', 'C', '', 'C', '0'],
    ['6', 'AB', '5', 'AB', '0'],
    ['7', '', '', '', ''],
    ['8', 'A', '0', 'B', '1'],
  ];
  const responses = checkResponses(rows, {
    blank: 'omitted',
    items: [
      { name: 'a', format: 'single', options: ['A', 'B', 'C'], key: ['A'] },
      { name: 'b', format: 'scored' },
      { name: 'c', format: 'subset', options: ['A', 'B', 'C'], key: ['A', 'B'] },
      { name: 'd', format: 'scored', status: 'pretest' },
    ],
  });
  const items = responses.items.map((item) => ({ ...item, answers: 0, parameters: [] }));
  const analysis = analyseItems(responses, { ...simulate({ examinees: 1 }).calibration, items });

  it('exclude omissions of the item, and give omissions the minimum score in the rest score', () => {
    expect(analysis.examinees).toBe(7);
    expect(analysis.items[0]).toMatchObject({ answers: 5, omitted: 2, invalid: 1, difficulty: 0.6 });
    expect(analysis.items[0].itemRest).toBeCloseTo(correlation([1, 1, 0, 0, 1], [3, 5, 0, 0, 0]), 12);
    expect(analysis.items[1].difficulty).toBeCloseTo(14 / 6 / 5, 12);
    expect(analysis.items[1].itemRest).toBeCloseTo(correlation([2, 5, 0, 2, 5, 0], [2, 1, 0, 1, 1, 1]), 12);
  });

  it('count each option that a response marks', () => {
    const [, second] = analysis.items[2].options;
    expect(second).toMatchObject({ label: 'B', keyed: true, count: 5, share: 5 / 7 });
    expect(second.itemRest).toBeCloseTo(correlation([1, 0, 1, 1, 0, 1, 1], [3, 6, 0, 2, 0, 5, 1]), 12);
  });

  it('correlate a pretest item with the raw score, which excludes it', () => {
    expect(analysis.items[3].itemRest).toBeCloseTo(correlation([1, 1, 0, 1, 0, 0, 1], [4, 6, 0, 3, 0, 6, 1]), 12);
  });

  it('are plain JSON', () => expect(JSON.parse(JSON.stringify(analysis))).toStrictEqual(analysis));
});

it('treats a weight of 2 as a duplicated examinee', () => {
  const { responses, calibration } = simulate({ examinees: 200, items: 6, model: ['graded', 'subset'], blanks: 0.1 });
  const repeatCounts = responses.ids.map((_, i) => i % 3);
  responses.carried.set('w', repeatCounts.map(String));
  const weighted = analyseItems(responses, { ...calibration, settings: { ...calibration.settings, weight: 'w' } });
  const repeated = analyseItems(
    selectExaminees(
      responses,
      repeatCounts.flatMap((count, i) => Array(count).fill(i)),
    ),
    calibration,
  );
  const getStatistics = ({ alpha, items }: ItemAnalysis) => [
    alpha,
    ...items.flatMap(({ difficulty, itemRest, options }) => [
      difficulty,
      itemRest,
      options[1].share,
      options[1].meanRest,
    ]),
  ];
  getStatistics(weighted).forEach((statistic, k) =>
    expect(statistic).toBeCloseTo(getStatistics(repeated)[k] ?? NaN, 10),
  );
});

it('pools item-rest correlations without bias across forms of unequal difficulty', () => {
  const { responses, calibration } = simulate({ examinees: 4000, items: 25, categories: 2, forms: 2, commonItems: 5 });
  const shiftedItems = calibration.items.map((item, j) =>
    responses.forms[0].includes(j) && responses.forms[1].includes(j)
      ? item
      : {
          ...item,
          parameters: item.parameters.with(1, { name: 'd1', estimate: responses.forms[0].includes(j) ? 1.2 : -1.2 }),
        },
  );
  const uneven = simulate({ examinees: 4000, calibration: { ...calibration, items: shiftedItems } });
  const commonItem = [...responses.forms[0]].find((j) => responses.forms[1].includes(j)) ?? -1;
  const analyseForm = (f: number) =>
    analyseItems(
      selectExaminees(
        uneven.responses,
        [...responses.ids.keys()].filter((i) => uneven.responses.examineeForms[i] === f),
      ),
      uneven.calibration,
    );
  const pooled = analyseItems(uneven.responses, uneven.calibration);
  const [first, second] = [0, 1].map((f) => analyseForm(f).items[commonItem].itemRest ?? NaN);
  expect(Math.abs((pooled.items[commonItem].itemRest ?? NaN) - (first + second) / 2)).toBeLessThan(0.01);
  expect(pooled.alpha).toBeUndefined();
  expect(analyseForm(0).alpha).toBeGreaterThan(0.5);
});

describe('flags', () => {
  it.each(['single', 'subset', 'elimination', 'choose', 'true-false'] as const)(
    'suggest the true key of a %s item',
    (model) => {
      const { responses, calibration } = simulate({ examinees: 1500, items: 25, model, optionPairs: false, seed: 3 });
      expect(analyseItems(responses, calibration).items.filter(({ suggestedKey }) => suggestedKey)).toEqual([]);
      const recovered = calibration.items.filter((item, j) => {
        if (item.format === 'scored') return false;
        const wrongKeys = listPermittedResponses(item)
          .map((marks) => decodeMarks(item, marks))
          .filter((key) => key.join() !== item.key.join());
        const analysis = analyseItems(responses, replaceItem(calibration, j, { key: wrongKeys[j % wrongKeys.length] }));
        return (
          getFlagCodes(analysis, j)[0] === 'likely-miskey' && analysis.items[j].suggestedKey?.join() === item.key.join()
        );
      });
      expect(recovered.length).toBeGreaterThanOrEqual(24);
    },
  );

  it('identify each defective item, and no other', async () => {
    const { responses: simulated } = simulate({ examinees: 400, items: 8, seed: 2 });
    const rows = simulated.ids.map((id, i) => {
      const scores = [...simulated.cells.subarray(8 * i, 8 * i + 8)];
      return {
        id,
        ...Object.fromEntries(scores.slice(1).map((score, j) => [`sound${j}`, score])),
        reversed: 3 - scores[0],
        easy: 1,
        hard: 0,
        same: 2,
        untaken: null,
        rare: i < 20 ? i % 2 : null,
        noise: i % 2,
      };
    });
    const items = Object.keys(rows[0])
      .filter((name) => name !== 'id')
      .map((name) => ({ name, format: 'scored' }));
    const responses = checkResponses(rows, { items, blank: 'omitted' });
    const analysis = analyseItems(responses, (await calibrate(responses, { standardErrors: false })).calibration);
    const first = Object.fromEntries(
      analysis.items.flatMap(({ item, flags }) => (flags[0] ? [[item, flags[0].code]] : [])),
    );
    expect(first).toEqual({
      reversed: 'likely-reversed',
      easy: 'everyone-right',
      hard: 'nobody-right',
      same: 'same-answer',
      untaken: 'nobody-answered',
      rare: 'few-answers',
      noise: 'low-discrimination',
    });
    expect(JSON.parse(JSON.stringify(analysis))).toStrictEqual(analysis);
    expect(analysis.items.find(({ item }) => item === 'rare').flags[0].parameters).toEqual({ answerCount: 20 });
    expect(describeItemAnalysis(analysis)).toContain('reversed: The scores may be reversed');
  });

  it('do not single out every item of a small class', async () => {
    const rows = Array.from({ length: 24 }, (_, i) =>
      Object.fromEntries([4, 9, 14, 19].map((cut) => [`q${cut}`, Number(i + ((cut * i) % 5) > cut)])),
    );
    const responses = checkResponses(rows);
    const analysis = analyseItems(responses, (await calibrate(responses, { standardErrors: false })).calibration);
    expect(analysis.items[0].flags).toMatchObject([{ code: 'few-answers', severity: 'note' }]);
    expect(describeItemAnalysis(analysis)).toContain('none needs a look');
  });

  it('appear in item-analysis.csv, and are cleared when the item is dropped', () => {
    const { responses, calibration } = simulate({ items: 15, model: 'single' });
    const item = calibration.items[0];
    if (item.format === 'scored') throw new Error('The item should be marked.');
    const miskeyed = replaceItem(calibration, 0, {
      key: item.options.filter((option) => option !== item.key[0]).slice(0, 1),
    });
    expect(analyseItems(responses, miskeyed).items[0].flags[0]).toMatchObject({
      code: 'likely-miskey',
      parameters: { key: miskeyed.items[0].key[0], suggestedKey: item.key[0] },
    });
    const output = itemAnalysisOutputs(analyseItems(responses, miskeyed))['item-analysis.csv'];
    const row = Object.fromEntries('table' in output ? output.table.map(({ name, values }) => [name, values[0]]) : []);
    expect(row).toMatchObject({
      item: item.name,
      flags: expect.stringMatching(/^likely-miskey/),
      suggested_key: item.key[0],
    });
    expect(getFlagCodes(analyseItems(responses, replaceItem(miskeyed, 0, { status: 'dropped' })), 0)).toEqual([]);
  });
});
