import { calibrate, calibrationOutputs, checkResponses, score } from '@itemwise/library';
import { createRandom, mean } from '@itemwise/numerics';
import { selectExaminees } from '@itemwise/responses';
import { calibrationSettingsSchema } from '@itemwise/schemas';
import { describe, expect, test } from 'vitest';
import { choosePopulations } from '../src/populations/assignment';
import { createRange, simulateAdaptive, simulateGroups, simulateMultistage } from './designs';
import mirt from './fixtures/mirt-groups.json';

const DEFAULTS = calibrationSettingsSchema.parse({});
const GRADE_MEANS = [-0.75, 0, 0.75];
/** The SD over all grades, which is the unit of the calibrated scale. */
const OVERALL_SD = Math.sqrt(1 + mean(GRADE_MEANS.map((value) => value ** 2)));

const listField = (calibration, field) => calibration.populations.map((population) => population[field]);
const computeRootMeanSquare = (values) => Math.sqrt(mean(values.map((value) => value ** 2)));

function expectCloseTo(actual, expected, tolerance) {
  expect(actual).toHaveLength(expected.length);
  expect(Math.max(...expected.map((value, k) => Math.abs(actual[k] - value)))).toBeLessThan(tolerance);
}

function readMirtResponses(rows, getWeight = () => 1) {
  const grades = mirt.sizes.flatMap((size, g) => new Array(size).fill('ABC'[g]));
  const names = [...rows[0]].map((_, j) => `i${j}`);
  const table = rows.map((row, i) => [grades[i], getWeight(i), ...[...row].map((cell) => cell.replace('.', ''))]);
  return checkResponses([['grade', 'w', ...names], ...table], {
    items: names.map((name) => ({ name, format: 'scored' })),
    blank: 'not-administered',
  });
}

describe("against mirt's multipleGroup", () => {
  const ML = { priors: 'none', slopes: 'free' };

  test.each(['gpcm', 'graded'])('%s has the same log-likelihood, means, SDs and errors', async (model) => {
    const expected = mirt[model];
    for (const population of ['grade', undefined]) {
      const { calibration } = await calibrate(readMirtResponses(expected.responses), { ...ML, model, population });
      expect(calibration.converged).toBe(true);
      expect(calibration.logLikelihood).toBeCloseTo(expected.logLikelihood, 2);
      expect(listField(calibration, 'examinees')).toEqual(mirt.sizes);
      expectCloseTo(listField(calibration, 'mean'), expected.means, 0.001);
      expectCloseTo(listField(calibration, 'sd'), expected.sds, 0.002);
      const errorRatios = listField(calibration, 'meanSe').map((se, g) => se / expected.meanErrors[g]);
      expectCloseTo(errorRatios, [1, 1, 1], 0.15);
    }
  });

  test('a weight of 2 equals a repeated examinee', async () => {
    const rows = mirt.gpcm.responses;
    const getWeight = (i) => (i % 3 === 0 && i < 500 ? 2 : 1);
    const weighted = await calibrate(readMirtResponses(rows, getWeight), { ...ML, weight: 'w' });
    const indices = [...rows.keys()].flatMap((i) => new Array(getWeight(i)).fill(i));
    const repeated = await calibrate(selectExaminees(readMirtResponses(rows), indices), ML);
    for (const field of ['mean', 'sd'])
      expectCloseTo(listField(weighted.calibration, field), listField(repeated.calibration, field), 0.002);
  });
});

describe('with no options', () => {
  test('growth across forms is recovered within 5%, and the errors of means and intercepts are as claimed', async () => {
    const growths = [];
    const meanZs = [];
    const interceptZs = [];
    for (const seed of createRange(500, 516)) {
      const { items, readWithForms } = simulateGroups(seed, GRADE_MEANS, 500);
      const { calibration } = await calibrate(readWithForms());
      const means = listField(calibration, 'mean');
      growths.push((means[2] - means[0]) * OVERALL_SD);
      meanZs.push(...calibration.populations.map(({ meanSe }, g) => (means[g] - GRADE_MEANS[g] / OVERALL_SD) / meanSe));
      interceptZs.push(
        ...calibration.items.map(
          ({ parameters: [, { estimate, se }] }, j) => (estimate + items[j].a * items[j].b) / se,
        ),
      );
      expect(mean(means)).toBeCloseTo(0, 9);
      expect(mean(calibration.populations.map(({ sd }, g) => sd ** 2 + means[g] ** 2))).toBeCloseTo(1, 9);
    }
    expectCloseTo([mean(growths) / 1.5], [1], 0.05);
    expectCloseTo([computeRootMeanSquare(meanZs)], [1], 0.35);
    expectCloseTo([computeRootMeanSquare(interceptZs)], [1], 0.15);
  });

  test('small, randomly assigned forms are scored about as accurately as with one population', async () => {
    const errors = { shrunk: [], single: [] };
    for (const seed of createRange(600, 612)) {
      const { thetas, readWithForms } = simulateGroups(seed, [0, 0, 0, 0], 50);
      const responses = readWithForms();
      for (const [name, population] of [
        ['shrunk', undefined],
        ['single', 'none'],
      ]) {
        const { calibration } = await calibrate(responses, { population });
        const { theta } = await score(responses, calibration);
        errors[name].push(...thetas.map((value, i) => theta[i] - value));
      }
    }
    expect(computeRootMeanSquare(errors.shrunk) / computeRootMeanSquare(errors.single)).toBeLessThan(1.02);
  });

  test('the same answers get the same score in any population', async () => {
    const { table, readWithoutForms } = simulateGroups(1, [-0.5, 0.5], 100, { commonCount: 30 });
    const responses = readWithoutForms([...table, table[1].with(0, 'G1')]);
    const { calibration } = await calibrate(responses, { population: 'form' });
    expect(listField(calibration, 'name')).toEqual(['G0', 'G1']);
    const { theta } = await score(responses, calibration);
    expect(theta.at(-1)).toBe(theta[0]);
  });

  test('an anchored window reports its populations on the earlier scale', async () => {
    const { calibration: anchors } = await calibrate(simulateGroups(3, GRADE_MEANS, 2000).readWithForms());
    const { table, readWithoutForms } = simulateGroups(3, GRADE_MEANS, 2000);
    const upperGrades = readWithoutForms(table.filter(([form]) => form !== 'G0'));
    const result = await calibrate(upperGrades, { anchors, population: 'form' });
    expectCloseTo(listField(result.calibration, 'mean'), listField(anchors, 'mean').slice(1), 0.01);
    expect(result.calibration.population.mean).toBeCloseTo(mean(listField(result.calibration, 'mean')), 9);
    const columns = calibrationOutputs(result)['populations.csv'].table;
    expect(columns.map(({ name }) => name)).toEqual(['population', 'examinees', 'mean', 'mean_se', 'sd']);
  });

  test('MCMC keeps the populations, and agrees with EM', async () => {
    const responses = simulateGroups(4, [-0.75, 0.75], 150).readWithForms();
    const { calibration: mode } = await calibrate(responses);
    const { calibration } = await calibrate(responses, { method: 'mcmc', chains: 1, draws: 100 });
    expect(calibration.populations).toEqual(mode.populations);
    const differences = calibration.items
      .slice(0, 20)
      .map((item, j) => item.parameters[1].estimate - mode.items[j].parameters[1].estimate);
    expect(Math.abs(mean(differences))).toBeLessThan(0.1);
  });
});

describe('the default populations', () => {
  test.each([
    ['two stages', () => simulateMultistage(1, 300)],
    ['two routes', () => simulateMultistage(2, 100, { levels: [-1, 1], moduleSize: 20 })],
    ['three stages', () => simulateMultistage(3, 600, { stageCount: 3 })],
    ['partly random routing', () => simulateMultistage(4, 600, { levels: [-1, 1], noise: 0.2 })],
    ['a short adaptive test', () => simulateAdaptive(5, 600, 20, 5)],
    ['a long adaptive test', () => simulateAdaptive(6, 300, 60, 15)],
  ])('are one population for %s', (_, simulate) => {
    const { readWithForms, readWithoutForms } = simulate();
    expect(choosePopulations(readWithForms(), DEFAULTS)).toBeUndefined();
    expect(choosePopulations(readWithoutForms(), DEFAULTS)).toBeUndefined();
  });

  test.each([
    [GRADE_MEANS, 40],
    [GRADE_MEANS, 1500],
    [[-1.25, 1.25], 300],
  ])('are the forms for groups with means %j and %i examinees', (means, size) => {
    const populations = choosePopulations(simulateGroups(7, means, size).readWithForms(), DEFAULTS);
    expect(populations).toEqual(means.map((_, g) => ({ name: `G${g}`, examinees: size })));
  });

  test('are the large patterns of blanks, to which patterns with skipped items belong', () => {
    const { table, readWithoutForms } = simulateGroups(8, GRADE_MEANS, 300);
    const random = createRandom(8);
    const rows = table.map((row, i) => row.map((cell, k) => (i > 0 && k > 0 && random.uniform() < 0.08 ? '' : cell)));
    const populations = choosePopulations(readWithoutForms(rows), DEFAULTS);
    expect(populations).toEqual(['q0 to q29', 'q20 to q49', 'q40 to q69'].map((name) => ({ name, examinees: 300 })));
  });

  test('refuse a column that is missing or has too many values', async () => {
    const { table, readWithoutForms } = simulateGroups(9, [0], 300);
    const responses = readWithoutForms(table.map((row, i) => (i > 0 ? row.with(0, `E${i}`) : row)));
    await expect(calibrate(responses, { population: 'form' })).rejects.toThrow('at most 200 populations');
    await expect(calibrate(responses, { population: 'grade' })).rejects.toThrow('grade');
  });
});
