import { expect, test } from 'vitest';
import {
  calibrationSettingsSchema,
  COMMAND_CONTEXT,
  createFlagKey,
  createWarningFields,
  describeFault,
  faultSchema,
  formatMessage,
  InputError,
  LIBRARY_CONTEXT,
  listWarnings,
  MESSAGE_CATALOGUES,
  parseInput,
} from '../src';

const MESSAGE = { code: 'scale-scores-need-wle', parameters: { estimator: 'eap' } } as const;

test('every code is in kebab case, and is in one catalogue only', () => {
  const codes = MESSAGE_CATALOGUES.flatMap((catalogue) => Object.keys(catalogue));
  expect(codes.filter((code) => !/^[a-z\d]+(-[a-z\d]+)*$/.test(code))).toEqual([]);
  expect(codes.filter((code, index) => codes.indexOf(code) !== index)).toEqual([]);
});

test.each([
  ['blank', undefined, '--blank', '"blank"'],
  ['blank', 'omitted', '--blank omitted', 'blank: "omitted"'],
  ['optionPairs', false, '--option-pairs off', 'optionPairs: false'],
  ['qMatrix', undefined, '--q-matrix', '"qMatrix"'],
])('the setting %s with the value %s is named as each front end names it', (name, value, command, library) => {
  expect(COMMAND_CONTEXT.formatSetting(name, value)).toBe(command);
  expect(LIBRARY_CONTEXT.formatSetting(name, value)).toBe(library);
});

test('a fault that has been sent as JSON is formatted for the front end that receives it', () => {
  const error = new InputError({ ...MESSAGE, file: 'a.csv', line: 3 });
  const fault = faultSchema.parse(JSON.parse(JSON.stringify(error.faults[0])));
  expect(fault).toMatchObject(MESSAGE);
  expect(error.message).toMatch(/^a\.csv, line 3: .*estimator: "wle"/);
  expect(describeFault(fault, COMMAND_CONTEXT)).toMatch(/^a\.csv, line 3: .*--estimator wle/);
});

test('a message with no code, or a code from another release, keeps its stored text', () => {
  expect(formatMessage(faultSchema.parse({ message: 'stored' }), COMMAND_CONTEXT)).toBe('stored');
  expect(formatMessage({ code: 'constructor', parameters: {}, message: 'stored' }, COMMAND_CONTEXT)).toBe('stored');
});

test('format-1 warnings keep their text when coded warnings are appended', () => {
  const fields = createWarningFields([...listWarnings({ warnings: ['stored'] }), MESSAGE]);
  expect(fields.warnings).toEqual(['stored', formatMessage(MESSAGE)]);
  expect(listWarnings(fields)).toMatchObject([{ code: 'uncoded', message: 'stored' }, MESSAGE]);
});

test('parseInput gives the path of each invalid field', () => {
  expect(() => parseInput(calibrationSettingsSchema, { chains: 0 }, 'settings')).toThrow(
    expect.objectContaining({
      faults: [
        expect.objectContaining({ code: 'invalid-value', parameters: expect.objectContaining({ path: 'chains' }) }),
      ],
    }),
  );
});

test("a flag's key depends on its subjects, and not on measurements", () => {
  expect(createFlagKey({ code: 'drift', parameters: { items: ['b', 'a'], shift: 0.2 } })).toBe('drift: b, a');
  expect(createFlagKey({ code: 'misfit', parameters: { item: 'a\0' } })).toBe('misfit: a\\u0000');
});
