import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { calibrate } from '@itemwise/estimation';
import { diagnose, fitDiagnosis } from '../src/diagnosis/fit';
import { profilesTable } from '../src/diagnosis/outputs';
import { readDefinition, readResponses } from '@itemwise/io';
import { readRecords, resolveSharedPath } from '@itemwise/testing';

const ML = { priors: 'none', slopes: 'free', population: 'none' } as const;
const logLikelihoods = JSON.parse(readFileSync(resolveSharedPath('reference/log-likelihoods.json'), 'utf8'));

async function readDataSet(name: 'ecpe' | 'timss') {
  const forms = name === 'timss' ? resolveSharedPath('data/timss/forms.csv') : undefined;
  const definition = await readDefinition({ qMatrix: resolveSharedPath(`data/${name}/q-matrix.csv`), forms });
  return { definition, responses: await readResponses(resolveSharedPath(`data/${name}/responses.csv`), definition) };
}

test.each([
  ['ecpe', 'ecpe-gdd-profiles.csv', 0.999, false],
  ['timss', 'timss-gddp-profiles.csv', 0.995, false],
  ['timss', 'timss-gddp-profiles.csv', 0.995, true],
] as const)(
  'GDD-P on %s gives %s (%f of profiles; calibration given: %s)',
  async (name, file, minAgreement, passesCalibration) => {
    const { definition, responses } = await readDataSet(name);
    const options = passesCalibration ? { calibration: (await calibrate(responses, ML)).calibration } : ML;
    const { profiles } = await diagnose(responses, definition, { ...options, classifier: 'gdd', compare: false });
    const columns = new Map(profilesTable(profiles).map(({ name, values }) => [name, values]));
    const getCell = (column: string, i: number) => String(columns.get(column)?.[i]).replace('NaN', '');
    const reference = readRecords(resolveSharedPath(`reference/${file}`));
    expect(reference).toHaveLength(responses.ids.length);
    const matchingRows = reference.filter((row, i) =>
      Object.entries(row).every(([column, value]) => column === 'distance' || getCell(column, i) === value),
    );
    const maxDifference = Math.max(
      ...reference.map(({ distance }, i) => Math.abs(Number(getCell('distance', i)) - Number(distance))),
    );
    expect(matchingRows.length / reference.length).toBeGreaterThanOrEqual(minAgreement);
    expect(maxDifference).toBeLessThan(0.005);
  },
);

test.each([
  ['ecpe-dina', 'conjunctive', 63],
  ['ecpe-gdina', 'saturated', 81],
] as const)('the likelihood classifier reaches %s', async (name, rule, freeParameters) => {
  const { definition, responses } = await readDataSet('ecpe');
  const model = await fitDiagnosis(responses, definition, { ...ML, rule, compare: false });
  expect(model).toMatchObject({ converged: true, freeParameters });
  expect(Math.abs(Number(model.logLikelihood) - logLikelihoods[name])).toBeLessThan(0.05);
});

test('the latent classes do not collapse if observed scores are far above the lowest ideal scores', async () => {
  const { items = [] } = await readDefinition({ items: resolveSharedPath('data/msatb/items.csv') });
  const rows = items.map(({ name }, j) => ({
    item: name,
    levels: [
      [1, 0],
      [0, 1],
      [2, 2],
    ][j % 3],
  }));
  const definition = { items, qMatrix: { attributes: ['a', 'b'], rows } };
  const responses = await readResponses(resolveSharedPath('data/msatb/responses.csv'), definition);
  for (const rule of ['auto', 'by-scores'] as const) {
    const { summary } = await diagnose(responses, definition, { compare: false, rule });
    // Each attribute has seven dichotomous items of medium difficulty, so its mastery rate must be well below 1.
    for (const { levels } of summary.classifiers[0].mastery) expect(levels[0]).toBeGreaterThan(0.25);
  }
});
