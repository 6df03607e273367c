import * as itemwise from '@itemwise/library';
import { getRawScores } from '@itemwise/responses';
import { describe, expect, test } from 'vitest';

const { responses } = itemwise.simulate({
  items: 10,
  model: ['single', 'single', 'single', 'subset'],
  examinees: 400,
  seed: 5,
});
const itemScores = responses.items.map(getRawScores);
/** The same answers, scored right or wrong beforehand. */
const scoredResponses = {
  ...responses,
  items: responses.items.map(({ name, status }) => ({ name, status, format: 'scored', scores: [0, 1] })),
  cells: responses.cells.map((cell, index) => itemScores[index % 10][cell]),
};

function getParameterRows(result) {
  const { table } = itemwise.calibrationOutputs(result)['parameters.csv'];
  return table[0].values.map((_, row) => Object.fromEntries(table.map(({ name, values }) => [name, values[row]])));
}

describe.each([
  ['rasch', 'pcm'],
  ['2pl', 'gpcm'],
  ['3pl', '3pl'],
])('%s on keyed answers', (model, scoredModel) => {
  test(`equals ${scoredModel} on their right/wrong scores, and keeps the option tables`, async () => {
    const keyed = await itemwise.calibrate(responses, { model });
    const { calibration: expected } = await itemwise.calibrate(scoredResponses, { model: scoredModel });
    expect(keyed.calibration.logLikelihood).toBeCloseTo(expected.logLikelihood, 6);
    expect(keyed.calibration.items[0]).toMatchObject({ format: 'single', model });

    const scores = await itemwise.score(responses, keyed.calibration);
    const expectedScores = await itemwise.score(scoredResponses, expected);
    scores.theta.forEach((theta, i) => expect(theta).toBeCloseTo(expectedScores.theta[i], 6));
    const { zh } = await itemwise.personFit(responses, keyed.calibration);
    expect(zh[0]).toBeCloseTo((await itemwise.personFit(scoredResponses, expected)).zh[0], 5);

    const [item] = (await itemwise.reviewTest(responses, keyed.calibration)).items;
    const [expectedItem] = (await itemwise.reviewTest(scoredResponses, expected)).items;
    expect(item.options.map(({ label }) => label)).toEqual(responses.items[0].options);
    expect(item.fit.sX2.chiSquare).toBeCloseTo(expectedItem.fit.sX2.chiSquare, 4);

    const [a, d, ...rest] = getParameterRows(keyed).filter((row) => row.item === item.item);
    expect(rest.at(-1)).toMatchObject({ parameter: 'b', estimate: -d.estimate / a.estimate });
    // The standard error of a ratio lies between its values at correlations of 1 and −1.
    const terms = [d.se / a.estimate, Math.abs(d.estimate * a.se) / a.estimate ** 2];
    expect(rest.at(-1).se).toBeGreaterThan(Math.abs(terms[0] - terms[1]));
    expect(rest.at(-1).se).toBeLessThan(terms[0] + terms[1]);
  });
});

test("an item's own model overrides the setting", async () => {
  const items = responses.items.with(0, { ...responses.items[0], model: 'option' });
  const { calibration } = await itemwise.calibrate({ ...responses, items }, { model: '2pl' });
  expect(calibration.items.slice(0, 2).map(({ parameters }) => parameters[0].name)).toEqual(['a_A', 'a']);
});

test.each(['pcm', 'gpcm'])('%s, which fits no marked item, is an error', async (model) => {
  await expect(itemwise.calibrate(responses, { model })).rejects.toMatchObject({
    faults: [{ code: 'model-fits-no-item' }],
  });
});

test('dichotomous models are compared with each other, but not with the option model', async () => {
  const compareModels = (...names) =>
    itemwise.compareModels(responses, { candidates: names.map((model) => ({ model })), folds: 2 });
  const { models } = await compareModels('rasch', '2pl');
  expect(models.map(({ name }) => name).sort()).toEqual(['2pl', 'rasch']);
  await expect(compareModels('rasch', 'graded')).rejects.toMatchObject({ faults: [{ code: 'models-not-comparable' }] });
});
