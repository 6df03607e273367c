import { calibrate, checkResponses, estimate, score } from '@itemwise/library';
import { correlation, createRandom, logistic, mean, variance } from '@itemwise/numerics';
import { describe, expect, test } from 'vitest';
import { fitDomainModel } from '@itemwise/estimation';

/** `describeExaminee(i, random)` returns the carried columns, and `theta`: a number, or one for each domain. */
function simulateSample(seed, count, itemCount, describeExaminee, { guess = 0, steps = 1 } = {}) {
  const random = createRandom(seed);
  const thetas = [];
  const rows = Array.from({ length: count }, (_, i) => {
    const { theta, ...columns } = describeExaminee(i, random);
    thetas.push(theta);
    const answers = Array.from({ length: itemCount }, (_, j) => {
      const ability = [theta].flat().at(j % [theta].flat().length);
      const difficulty = (2.4 * j) / itemCount - 1.2;
      const draws = Array.from(
        { length: steps },
        () => random.uniform() < guess + (1 - guess) * logistic(1.3 * (ability - difficulty)),
      );
      return [`q${j + 1}`, draws.filter(Boolean).length];
    });
    return { id: `p${i}`, ...columns, ...Object.fromEntries(answers) };
  });
  const carried = Object.keys(rows[0]).filter((name) => !/^(id|q\d+)$/.test(name));
  return { rows, thetas, read: (definition) => checkResponses(rows, { carried, ...definition }) };
}

const describeTwoGroups = (i, random) => ({
  theta: i % 2 ? 0.4 + 1.1 * random.normal() : -0.4 + 0.7 * random.normal(),
  team: 'ab'[i % 2],
});
const selectHalf = (values, half) => [...values].filter((_, i) => i % 2 === half);
const listCodes = ({ warnings }) => warnings.map(({ code }) => code);
const getTerms = ({ regression }) => Object.fromEntries(regression.map((row) => [row.term, row]));
const expectFault = (promise, code) => expect(promise).rejects.toMatchObject({ faults: [{ code }] });

describe('group estimates', () => {
  test.for([
    ['2pl', {}],
    ['3pl', { guess: 0.2 }],
    ['graded', { steps: 2 }],
    ['pcm', { steps: 2 }],
  ])('recover the gap, the SDs and the level shares of a short %s test', async ([model, process]) => {
    const { read, thetas } = simulateSample(1, 4000, 10, describeTwoGroups, process);
    const { estimates } = await estimate(read(), { group: 'team', model, cuts: [{ level: 'Pass', score: 550 }] });
    const truth = thetas.map((theta) => (theta - mean(thetas)) / Math.sqrt(variance(thetas)));
    expect(estimates).toMatchObject({ converged: true, warnings: [] });
    estimates.groups.forEach(({ mean: groupMean, sd, levels }, g) => {
      const values = selectHalf(truth, g);
      expect(Math.abs(groupMean.estimate - mean(values))).toBeLessThan(0.04);
      expect(Math.abs(sd.estimate - Math.sqrt(variance(values)))).toBeLessThan(0.06);
      expect(Math.abs(levels[1].estimate - mean(values.map((value) => value >= 0.495)))).toBeLessThan(0.025);
    });
  });

  test("have the SD of 1 that defines the scale in the calibration's own small sample, and in no other", async () => {
    const { read, thetas } = simulateSample(11, 90, 20, describeTwoGroups);
    const responses = read();
    const settings = { group: 'team', plausibleValues: 50 };
    const { estimates, calibration } = await estimate(responses, settings);
    expect(Math.abs(estimates.overall.sd.estimate - 1)).toBeLessThan(0.02);
    expect((await estimate(responses, { ...settings, calibration })).estimates).toEqual(estimates);
    const narrow = simulateSample(12, 90, 20, (i, random) => ({ theta: 0.5 * random.normal(), team: 'ab'[i % 2] }));
    const { sd } = (await estimate(narrow.read(), { ...settings, calibration })).estimates.overall;
    expect(Math.abs(sd.estimate - Math.sqrt(variance(narrow.thetas) / variance(thetas)))).toBeLessThan(2 * sd.se);
  });

  test('keep the variance between clusters in the plausible values', async () => {
    let effect = 0;
    const { read, thetas } = simulateSample(2, 3000, 8, (i, random) => {
      if (i % 25 === 0) effect = 0.6 * random.normal();
      return { theta: effect + 0.8 * random.normal(), school: Math.floor(i / 25) };
    });
    const { estimates, plausibleValues } = await estimate(read(), { cluster: 'school' });
    const computeIntraclassProportion = (values) =>
      variance(Array.from({ length: 120 }, (_, c) => mean(values.slice(25 * c, 25 * c + 25)))) / variance(values);
    const proportion = computeIntraclassProportion(thetas);
    expect(mean(plausibleValues.overall.map(computeIntraclassProportion)) / proportion).toBeCloseTo(1, 1);
    expect(estimates.overall.mean.se / Math.sqrt(proportion / 120)).toBeCloseTo(1, 1);
  });

  test('leave out those without a score, and give a group of one no error', async () => {
    const { rows, read } = simulateSample(3, 60, 12, describeTwoGroups);
    for (let j = 1; j <= 12; j++) {
      rows[0][`q${j}`] = '';
      rows[1][`q${j}`] = 1;
    }
    rows[1].team = 'alone';
    const { estimates, plausibleValues } = await estimate(read(), { group: 'team' });
    expect(estimates.groupNames.map(({ examinees }) => examinees)).toEqual([29, 1, 29]);
    expect(estimates).toMatchObject({ converged: true, groups: [{}, { mean: { se: null } }, {}] });
    expect(listCodes(estimates)).toEqual(['survey-groups-without-errors']);
    expect(plausibleValues.overall[0].map(Number.isFinite)).toEqual(Float64Array.from(rows, (_, i) => i > 0));
  });

  test('depend on the seed alone, and leave individual scores as they are', async () => {
    const responses = simulateSample(4, 300, 12, describeTwoGroups).read();
    const [first, second, reseeded] = await Promise.all(
      [{ threads: 1 }, { threads: 2 }, { seed: 2 }].map((options) =>
        estimate(responses, { group: 'team', ...options }),
      ),
    );
    expect(second).toEqual(first);
    expect(reseeded.plausibleValues.overall[0]).not.toEqual(first.plausibleValues.overall[0]);
    const { calibration } = await calibrate(responses);
    const conditioned = await estimate(responses, { covariates: ['team'] });
    expect((await score(responses, conditioned.calibration)).theta).toEqual(
      (await score(responses, calibration)).theta,
    );
    expect((await estimate(responses, { group: 'team', calibration: first.calibration })).estimates).toEqual(
      first.estimates,
    );
    await expectFault(estimate(responses, { calibration, model: 'rasch' }), 'survey-setting-needs-calibration-fit');
  });

  test('count ignored omissions as items that were not given', async () => {
    const { rows, read } = simulateSample(5, 200, 12, describeTwoGroups);
    const { calibration } = await calibrate(read());
    rows.forEach((row, i) => (row[`q${1 + (i % 5)}`] = ''));
    const ignored = await estimate(read(), { calibration, omitCalibration: 'ignore' });
    const absent = await estimate(read({ blank: 'not-administered' }), { calibration });
    const counted = await estimate(read(), { calibration });
    expect(ignored.estimates.overall.mean.estimate).toBeCloseTo(absent.estimates.overall.mean.estimate, 4);
    expect(counted.estimates.overall.mean.estimate).toBeLessThan(ignored.estimates.overall.mean.estimate - 0.1);
  });

  test('recover the gap and the correlation of each domain', async () => {
    const { read, thetas } = simulateSample(6, 3000, 20, (i, random) => {
      const common = Math.sqrt(0.7) * random.normal();
      return {
        theta: [0.8, 0].map((gap) => gap * (i % 2) + common + Math.sqrt(0.3) * random.normal()),
        team: 'ab'[i % 2],
      };
    });
    const responses = read();
    const { calibration } = await calibrate(responses);
    const domainByItem = new Map(responses.items.map(({ name }, j) => [name, ['algebra', 'geometry'][j % 2]]));
    calibration.domainModel = await fitDomainModel(responses, calibration, domainByItem);
    const { estimates, plausibleValues } = await estimate(responses, { calibration, group: 'team' });
    const truth = [0, 1].map((d) => thetas.map((theta) => theta[d]));
    const computeEffectSize = (values) =>
      (mean(selectHalf(values, 1)) - mean(selectHalf(values, 0))) / Math.sqrt(variance(values));
    estimates.domains.forEach(({ differences, overall }, d) =>
      expect(differences[0].estimate / overall.sd.estimate).toBeCloseTo(computeEffectSize(truth[d]), 1),
    );
    const [algebra, geometry] = plausibleValues.domains.map(({ values }) => values);
    expect(mean(algebra.map((values, m) => correlation(values, geometry[m])))).toBeCloseTo(correlation(...truth), 1);
  });
});

describe('covariates', async () => {
  const sample = simulateSample(7, 1500, 15, (i, random) => {
    const ses = Number(random.normal().toFixed(2));
    const area = random.integer(4);
    const books = 1 + random.integer(5);
    return {
      theta: 0.4 * ses + [0, 0.6, -0.4, 0.2][area] + 0.1 * books - 0.4 + 0.8 * random.normal(),
      ses,
      commas: String(ses).replace('.', ','),
      doubled: 2 * ses + 1,
      gappy: i % 10 === 0 ? ['', 'NA', '999'][i % 3] : ses,
      typo: i === 700 ? '1.O' : ses,
      income: i % 2 ? '1,250' : '950',
      area: area + 1,
      books,
      constant: 3,
      home: i < 6 ? `rare ${i}` : ['urban', 'rural', ''][i % 3],
    };
  });
  const responses = sample.read();
  const { calibration } = await calibrate(responses);
  const fitRegression = async (covariates, options) =>
    (await estimate(responses, { calibration, covariates, ...options })).estimates;

  test('may have decimal commas, and constant or collinear columns', async () => {
    const clean = await fitRegression(['ses']);
    const untidy = await fitRegression(['constant', 'commas', 'doubled']);
    expect(getTerms(untidy).commas.estimate).toBeCloseTo(getTerms(clean).ses.estimate, 4);
    expect(untidy.warnings).toMatchObject([{ parameters: { terms: ['constant', 'doubled'] } }]);
  });

  test('may have missing values, and rare categories', async () => {
    const estimates = await fitRegression(['gappy', 'home']);
    const terms = getTerms(estimates);
    expect(Object.keys(terms).slice(1)).toEqual([
      'gappy',
      'gappy=(missing)',
      'home=urban',
      'home=(missing)',
      'home=(other)',
    ]);
    expect(terms.gappy.estimate).toBeCloseTo(0.4, 1);
    expect(estimates.examinees).toBe(1500);
    expect(listCodes(estimates)).toEqual(['covariate-missing-codes', 'covariate-levels-pooled']);
  });

  test('are categories if their numbers are codes, unless a setting says otherwise', async () => {
    const listTerms = async (options) =>
      Object.keys(getTerms(await fitRegression(['area', 'books'], options))).slice(1);
    expect(await listTerms()).toEqual(['area=2', 'area=3', 'area=4', 'books']);
    expect(await listTerms({ numeric: ['area'], categorical: ['books'] })).toEqual([
      'area',
      ...[2, 3, 4, 5].map((k) => `books=${k}`),
    ]);
  });

  test('are refused if they are ambiguous, absent or items', async () => {
    await expectFault(fitRegression(['typo']), 'covariate-not-numeric');
    await expectFault(fitRegression(['income']), 'covariate-comma-ambiguous');
    await expectFault(fitRegression(['absent']), 'carried-column-missing');
    await expectFault(fitRegression(['q1']), 'survey-column-is-item');
  });

  test.for([30, 150])('are penalised if there are %i on 100 examinees', async (count) => {
    const covariates = Array.from({ length: count }, (_, k) => `x${k}`);
    const { read, thetas } = simulateSample(8, 100, 15, (i, random) => ({
      ...describeTwoGroups(i, random),
      ...Object.fromEntries(covariates.map((name) => [name, random.normal()])),
    }));
    const { estimates } = await estimate(read(), { calibration, covariates, group: 'team' });
    expect(listCodes(estimates)).toEqual(['regression-penalized']);
    expect(Math.max(...estimates.regression.slice(2).map((row) => Math.abs(row.estimate)))).toBeLessThan(0.15);
    expect(Math.abs(estimates.overall.sd.estimate - Math.sqrt(variance(thetas)))).toBeLessThan(0.15);
  });
});
