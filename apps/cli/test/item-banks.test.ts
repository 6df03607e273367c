import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import {
  calibrate,
  calibrationOutputs,
  csvHeader,
  csvRows,
  link,
  readCalibration,
  readResponses,
  responsesTable,
  score,
  selectBankItems,
  simulate,
} from '@itemwise/library';
import { computeCategoryProbabilities, restoreFittedItems } from '@itemwise/model';
import { recodeResponses } from '@itemwise/responses';
import { createTemporaryDirectory, runItemwise } from '@itemwise/testing';
import { describe, expect, test } from 'vitest';

const resolveFixture = (name: string) => fileURLToPath(new URL(`fixtures/item-banks/${name}`, import.meta.url));
const readFixture = (name: string) => readFileSync(resolveFixture(name), 'utf8');
const EXPECTED = JSON.parse(readFixture('expected.json'));
const createSource = (text: string) => ({ name: 'table.csv', bytes: Buffer.from(text) });
const serializeTable = (table) => [csvHeader(table), ...csvRows(table)].join('');
const matchNumbers = (values, digits: number) => Array.from(values, (value: number) => expect.closeTo(value, digits));

async function scoreOnBank(bankText: string, responsesText = readFixture('responses.csv'), options = {}) {
  const responses = createSource(responsesText);
  const calibration = await selectBankItems(await readCalibration(createSource(bankText), options), responses);
  return score(await readResponses(responses, calibration), calibration);
}

describe("other programs' parameter files", () => {
  test.each([
    ['mirt-intercepts.csv', 'mirt'],
    ['mirt-values.csv', 'mirt'],
    ['mirt-rasch-values.csv', 'rasch'],
    ['flexmirt-prm.txt', 'flexmirt'],
  ])("%s gives that program's abilities", async (name, key) => {
    expect([...(await scoreOnBank(readFixture(name))).theta]).toEqual(matchNumbers(EXPECTED[key], 4));
  });

  test("mirt's difficulties need a model for each polytomous item", async () => {
    const text = readFixture('mirt-difficulties.csv');
    await expect(scoreOnBank(text)).rejects.toThrow(/thresholds or steps/);
    const models = ['model', '', '', '', '', 'graded', 'graded', 'gpcm', 'gpcm'];
    const withModels = text
      .trim()
      .split('\n')
      .map((line, index) => `${line},${models[index]}`);
    expect([...(await scoreOnBank(withModels.join('\n'))).theta]).toEqual(matchNumbers(EXPECTED.mirt, 4));
  });

  test('responses that count from 1 give the same abilities', async () => {
    const text = readFixture('responses.csv').replaceAll(/,(\d)/g, (_, digit) => `,${Number(digit) + 1}`);
    expect([...(await scoreOnBank(readFixture('mirt-values.csv'), text)).theta]).toEqual(
      matchNumbers(EXPECTED.mirt, 4),
    );
  });

  test.each([
    ['item,a,c,b,g\nx,1,0.3,-0.3,0.2', 'two-guessing-columns'],
    ['item,a,b,c\nx,1,0.5,-0.5', 'guess'],
    ['item,a1,b,d\nx,1,0.5,-0.5', 'foreign-column'],
    ['"",a1,a2,d\nx,1,0.5,0', 'multidimensional'],
    ['"",a1,d,g,u\nx,1,0,0,0.9', 'unsupported-model'],
    ['"",a1,ak0,ak1,ak2,d0,d1,d2\nx,1,0,1.4,2,0,1,1', 'unsupported-model'],
    ['1\tx\t1\t1\t2\t2\t0\t1\n1\tx\t2\t1\t2\t2\t0.5\t1', 'groups-differ'],
    ['1\tx\t1\t1\t2\t3\t0\t1', 'row-length'],
    ['item,model,parameters\nx,option,{', 'invalid-item'],
    ['item,a,b', 'no-items'],
  ])('%j is refused', async (text, problem) => {
    await expect(readCalibration(createSource(text))).rejects.toMatchObject({ faults: [{ parameters: { problem } }] });
  });
});

describe('item-bank.csv', () => {
  test.each([
    [{ scale: { mean: 50, sd: 10 }, cuts: [{ level: 'Pass', score: 48 }], omitCredit: 'lowest' }, {}],
    [{ scoring: 'summed', rawCuts: [{ level: 'Pass', score: 6 }], notReached: 'not-administered' }, {}],
    [{}, { blank: 'not-administered' }],
  ])('keeps the scoring rules %j and %j', async (settings, definition) => {
    const simulated = simulate({ examinees: 200, items: 10, categories: 2, blanks: 0.1 }).responses;
    const text = serializeTable(responsesTable(simulated));
    const responses = await readResponses(createSource(text), definition as never);
    const { calibration } = await calibrate(responses, settings as never);
    const bankText = serializeTable(calibrationOutputs({ calibration })['item-bank.csv'].table);
    const [expected, actual] = [await score(responses, calibration), await scoreOnBank(bankText, text)];
    expect([actual.scaleScore, actual.level]).toEqual([expected.scaleScore, expected.level]);
  });

  test.each([
    ['id,x,y,z\na,0,1,\nb,,1,2', 'item-bank-ambiguous-blanks'],
    ['id,x,y,z\na,1,2,1', 'item-bank-ambiguous-scores'],
  ])('%j is ambiguous without a definition', async (text, code) => {
    const bankText = 'item,model,a,b1,b2\nx,graded,1,-1,1\ny,graded,1,-1,1\nz,graded,1,-1,1';
    await expect(scoreOnBank(bankText, text)).rejects.toMatchObject({ faults: [{ code }] });
    const items = [...'xyz'].map((name) => ({ name, format: 'scored', status: 'scored', scores: [0, 1, 2] }));
    const bank = await readCalibration(createSource(bankText));
    expect((await selectBankItems(bank, createSource(text), { items, blank: 'omitted' } as never)).items).toHaveLength(
      3,
    );
  });

  test.each([
    [['graded', 'gpcm', '3pl', 'single', 'subset'], {}],
    [['graded', 'single'], { model: 'rasch', logisticConstant: 1.7 }],
    [['single', 'elimination'], { model: '3pl', logisticConstant: 1.7 }],
    [['gpcm'], { model: 'pcm' }],
  ])('reads back to the same scores: %j, %j', async (model, settings) => {
    const simulated = simulate({ examinees: 300, items: 10, model, blanks: 0.03 } as never).responses;
    const items = simulated.items.map((item, j) => ({
      ...item,
      ...('model' in settings && { model: undefined }),
      status: j === 9 ? ('pretest' as const) : item.status,
      ...(item.format === 'scored' && j < 2 && { scores: item.scores.map((value) => 2 * value - 1) }),
    }));
    const responses = { ...simulated, items };
    const result = await calibrate(responses, { standardErrors: false, ...settings });
    const calibration = { ...result.calibration, population: { mean: 0.4, sd: 1.1 } };
    const bankText = serializeTable(calibrationOutputs({ calibration })['item-bank.csv'].table);
    const expected = await score(responses, calibration);
    const actual = await scoreOnBank(bankText, serializeTable(responsesTable(responses)));
    expect([...actual.theta]).toEqual(matchNumbers(expected.theta, 7));
    expect(actual.rawScore).toEqual(expected.rawScore);
    if ('logisticConstant' in settings)
      await expect(scoreOnBank(bankText, '', { logisticConstant: 1 })).rejects.toThrow(/another logistic constant/);
  });
});

describe('anchors', () => {
  const { responses, calibration: truth } = simulate({ examinees: 1500, items: 24, categories: 2 });
  const names = responses.items.map(({ name }) => name);
  const selectItems = (start: number, end: number) => recodeResponses(responses, responses.items.slice(start, end));
  const shiftItem = (item, shift: number) => ({
    ...item,
    parameters: item.parameters.with(1, { name: 'd1', estimate: item.parameters[1].estimate + shift }),
  });

  test('a third year is anchored on items that only the first had', async () => {
    const first = (await calibrate(selectItems(0, 12))).calibration;
    const second = (await calibrate(selectItems(6, 20), { anchors: first })).calibration;
    const bank = await readCalibration(
      createSource(serializeTable(calibrationOutputs({ calibration: second })['item-bank.csv'].table)),
    );
    for (const anchors of [second, bank, [{ ...second, bank: undefined }, first]])
      expect((await calibrate(selectItems(0, 5), { anchors })).calibration.link.anchors).toEqual(names.slice(0, 5));
  });

  test('drift can be reported without being acted on, and anchors can be listed', async () => {
    const anchors = { ...truth, items: truth.items.with(2, shiftItem(truth.items[2], 1.2)) };
    const { calibration } = await calibrate(responses, { anchors, drift: 'report', anchorItems: names.slice(0, 8) });
    expect(calibration.link).toMatchObject({ anchors: names.slice(0, 8), released: [], drifted: [{ item: names[2] }] });
    expect(calibration.items[2].parameters[1].estimate).toBe(anchors.items[2].parameters[1].estimate);
    await expect(calibrate(responses, { anchors, anchorItems: ['absent'] })).rejects.toThrow(/absent/);
    await expect(calibrate(responses, { drift: 'report' })).rejects.toThrow(/needs/);
  });

  test('calibrations on different scales are not merged', async () => {
    const anchors = [truth, { ...truth, items: truth.items.map((item) => shiftItem(item, 0.6)) }];
    await expect(calibrate(responses, { anchors })).rejects.toThrow(/different scales/);
  });
});

describe('linking constants', () => {
  test('minimise their criteria on models that sirt lacks', () => {
    const [first, second] = [1, 2].map(
      (seed) => simulate({ examinees: 10, items: 4, model: ['3pl', 'graded', 'gpcm', '3pl'], seed }).calibration,
    );
    const [oldItems, newItems] = [first, second].map(restoreFittedItems);
    const computeLoss = (method: string, slope: number, intercept: number) => {
      let loss = 0;
      for (let theta = -6; theta <= 6; theta += 0.1) {
        const gaps = oldItems.map((item, j) => {
          const probabilities = computeCategoryProbabilities(newItems[j], theta);
          return [...computeCategoryProbabilities(item, slope * theta + intercept)].map(
            (value, c) => value - probabilities[c],
          );
        });
        const scoreGap = gaps.flatMap((row) => row.map((gap, c) => c * gap)).reduce((total, gap) => total + gap);
        loss += Math.exp(-(theta ** 2) / 2) * (method === 'haebara' ? Math.hypot(...gaps.flat()) : scoreGap) ** 2;
      }
      return loss;
    };
    for (const { method, slope, intercept } of link(first, second).methods.slice(0, 2))
      for (const [x, y] of [
        [1, 0],
        [-1, 0],
        [0, 1],
        [0, -1],
      ])
        expect(computeLoss(method, slope + x / 1000, intercept + y / 1000)).toBeGreaterThan(
          computeLoss(method, slope, intercept),
        );
  });

  test('recover a known change of scale under the option model', () => {
    const { calibration } = simulate({ examinees: 10, items: 4, model: ['single', 'subset'] });
    const items = restoreFittedItems(calibration).map(({ model, values }, j) => ({
      ...calibration.items[j],
      parameters: model.reportEstimates(model.rescale(values, 1.5, 0.7)),
    }));
    const expected = { slope: expect.closeTo(0.7, 5), intercept: expect.closeTo(1.5, 5) };
    expect(link(calibration, { ...calibration, items }).methods).toMatchObject([expected, expected]);
  });
});

test('the command links as sirt does, scores on part of a bank, and refuses a model that anchors override', async () => {
  const directory = createTemporaryDirectory();
  await runItemwise(['link', resolveFixture('old.csv'), resolveFixture('new.csv'), '--out', directory]);
  const { methods } = JSON.parse(readFileSync(join(directory, 'link.json'), 'utf8'));
  expect(methods.map(({ method, slope, intercept }) => [method, slope, intercept])).toEqual(
    Object.entries(EXPECTED.link).map(([method, values]) => [method, ...matchNumbers(values, 4)]),
  );
  const responsesPath = join(directory, 'responses.csv');
  writeFileSync(responsesPath, readFixture('responses.csv').replaceAll(/(,[^,\n]+){4}$/gm, ''));
  const scored = await runItemwise([
    'score',
    responsesPath,
    '--calibration',
    resolveFixture('old.csv'),
    '--out',
    directory,
  ]);
  expect(scored).toMatchObject({ code: 0, stderr: expect.stringContaining('q5, q6') });
  const anchors = ['--anchors', resolveFixture('old.csv'), '--anchors', resolveFixture('old.csv')];
  const refused = await runItemwise(['calibrate', responsesPath, ...anchors, '--model', '3pl', '--out', directory]);
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining('every item is an anchor') });
});
