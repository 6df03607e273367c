import { join } from 'node:path';
import { calibrate, simulate, simulationOutputs, writeOutputs } from '@itemwise/library';
import { createTemporaryDirectory, readRecords, runItemwise } from '@itemwise/testing';
import { expect, test } from 'vitest';

const SIMULATION = { examinees: 500, items: 12, model: 'single', seed: 4 };

/** Writes `simulation`, and returns a function that runs a command on its responses. */
async function prepareSimulation(simulation) {
  const directory = createTemporaryDirectory();
  await writeOutputs(directory, simulationOutputs(simulation));
  const getPath = (name) => join(directory, name);
  const runCommand = (command, ...flags) => {
    const definition =
      command === 'score' ? ['--calibration', getPath('out/calibration.json')] : ['--items', getPath('items.csv')];
    return runItemwise([command, getPath('responses.csv'), ...definition, ...flags, '--out', getPath('out')]);
  };
  return { getPath, runCommand };
}

test('score follows the scale, cuts and scoring method that calibrate saved', async () => {
  const { getPath, runCommand } = await prepareSimulation(simulate(SIMULATION));
  const rules = ['--scoring', 'summed', '--scale', '100,15,70,130', '--raw-cut', 'Pass=6', '--cut', 'Merit=120'];
  expect(await runCommand('calibrate', '--model', 'rasch', ...rules)).toMatchObject({ code: 0 });
  const table = readRecords(getPath('out/score-table.csv'));
  expect([table[0].scale_score, table[12].scale_score].map(Number)).toEqual([70, 130]);
  expect([5, 6, 12].map((rawScore) => table[rawScore].level)).toEqual(['Below', 'Pass', 'Merit']);
  expect(await runCommand('score')).toMatchObject({ code: 0 });
  for (const examinee of readRecords(getPath('out/scores.csv'))) {
    const { form, share, use, ...row } = table[examinee.raw_score];
    expect(examinee).toMatchObject(row);
  }
  expect(await runCommand('score', '--scale', '100')).toMatchObject({ code: 2 });
  expect(await runCommand('calibrate', '--model', 'graded')).toMatchObject({ code: 2 });
});

test('score prints a likely miskey', async () => {
  const simulation = simulate(SIMULATION);
  const item = simulation.definition.items[3];
  item.key = [item.options.find((option) => !item.key.includes(option))];
  const { runCommand } = await prepareSimulation(simulation);
  await runCommand('calibrate');
  expect((await runCommand('score')).stderr).toContain(`${item.name}: The key may be wrong`);
});

test('a link in doubt exits with 1, in calibration and in scoring', async () => {
  const simulation = simulate({ examinees: 2000, items: 8, model: 'gpcm', categories: 2 });
  const { getPath, runCommand } = await prepareSimulation(simulation);
  const anchors = structuredClone(simulation.calibration);
  anchors.items.forEach(({ parameters }, j) => (parameters[1].estimate += 0.9 * (j - 3.5)));
  await writeOutputs(getPath('anchors'), { 'calibration.json': { json: anchors } });
  for (const args of [['calibrate', '--anchors', getPath('anchors/calibration.json')], ['score']]) {
    expect(await runCommand(...args)).toMatchObject({ code: 1, stderr: expect.stringContaining('in doubt') });
  }
});

test('a cut that seems to be a raw score is refused by the command and warned of by the library, unless bounds include it', async () => {
  const simulation = simulate(SIMULATION);
  const { runCommand } = await prepareSimulation(simulation);
  expect(await runCommand('run', '--cut', 'Pass=8')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('The cut of 8 for Pass is a scale score'),
  });
  const listWarningCodes = async (score, scale?) =>
    (await calibrate(simulation.responses, { cuts: [{ level: 'Pass', score }], scale })).calibration.codedWarnings.map(
      ({ code }) => code,
    );
  expect(await listWarningCodes(8)).toContain('cut-far-from-scale');
  expect(await listWarningCodes(500, { mean: 50, sd: 10 })).toContain('cut-far-from-scale');
  expect(await listWarningCodes(150)).not.toContain('cut-far-from-scale');
  expect(await listWarningCodes(8, { min: 0, max: 1000 })).not.toContain('cut-far-from-scale');
});
