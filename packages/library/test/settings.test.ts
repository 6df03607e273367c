import * as itemwise from '../src';
import { expect, test } from 'vitest';

const { responses, definition } = itemwise.simulateDiagnosis({ examinees: 200, items: 10 });
const { calibration } = await itemwise.calibrate(responses);
const { model, profiles } = await itemwise.diagnose(responses, definition, { calibration });

const ASYNC_FUNCTION_ARGUMENTS = {
  calibrate: [responses],
  score: [responses, calibration],
  reviewTest: [responses, calibration],
  personFit: [responses, calibration],
  compareModels: [responses],
  prepareReport: [responses, { calibration }],
  readDefinition: [],
  diagnose: [responses, definition],
  fitDiagnosis: [responses, definition],
  validateQMatrix: [responses, definition],
  classify: [responses, model],
  applyDiagnosis: [responses, model],
  summariseProfiles: [model, [profiles]],
  studyHalves: [responses, definition],
  studyCoverage: [],
  studyOptionScores: [],
  studyFalseAlarms: [],
  studyGddP: [],
  studyDina: [],
  studyQMatrix: [],
};
const SYNC_FUNCTION_ARGUMENTS = {
  designTest: [definition],
  reportData: [{ calibration }],
  simulate: [],
  simulateDiagnosis: [],
};

test.each(Object.entries(ASYNC_FUNCTION_ARGUMENTS))('%s rejects a misspelt setting', async (name, args) => {
  const promise = itemwise[name](...args, { prior: 'none' });
  await expect(promise).rejects.toThrow(itemwise.InputError);
  await expect(promise).rejects.toThrow('"prior"');
});

test.each(Object.entries(SYNC_FUNCTION_ARGUMENTS))('%s throws on a misspelt setting', (name, args) => {
  expect(() => itemwise[name](...args, { prior: 'none' })).toThrow('"prior"');
});

test("a calibration's own settings, with anchors and controls, are accepted", async () => {
  const settings = { ...calibration.settings, anchors: calibration, threads: 1, onProgress: () => {} };
  expect((await itemwise.calibrate(responses, settings)).calibration.converged).toBe(true);
});
