import { assessmentDefinitionSchema, DEFINITION_FORMAT_VERSION, upgradeStoredDefinition } from '@itemwise/schemas';
import { expect, test } from 'vitest';

const parseStored = (stored) => assessmentDefinitionSchema.parse(upgradeStoredDefinition(stored));

test('a format-1 definition keeps its rules, and its model stays off marked items', () => {
  const stored = {
    calibration: { model: '3pl', priors: 'weak' },
    scoring: { omitCredit: 'lowest' },
    scale: { max: 900 },
  };
  expect(parseStored(stored)).toMatchObject({
    calibration: { model: '3pl', markedModel: 'option', priors: 'weak', population: 'none', omitCalibration: 'ignore' },
    scoring: { omitCredit: 'lowest', scoring: 'pattern' },
    scale: { max: 900, bounded: false, interval: 'symmetric' },
    review: { purify: false },
  });
});

test('a current definition is read unchanged, and a later format is refused', () => {
  const definition = assessmentDefinitionSchema.parse({ calibration: { model: '3pl' } });
  expect(parseStored({ formatVersion: DEFINITION_FORMAT_VERSION, ...definition })).toEqual(definition);
  expect(() => parseStored({ formatVersion: DEFINITION_FORMAT_VERSION + 1, ...definition })).toThrow('formatVersion');
});
