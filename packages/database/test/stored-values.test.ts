import { modelComparisonSchema } from '@itemwise/schemas';
import { expect, test } from 'vitest';
import { parseRunFlags, parseRunSummary } from '../src/codecs/json-columns';
import { packValue } from '../src/codecs/packing';
import { unpackResults } from '../src/codecs/results-codec';

const column = { '#': 0 };
const scores = { estimator: 'eap', theta: column, se: column, rawScore: column, omitted: column, invalid: column };

function packPart(storedScores: object) {
  const statuses = { status: [['scored', 1]], scoreStatus: [['scored', 1]], profileStatus: [] };
  const shape = { rows: column, scaleScore: column, scaleSe: column, level: column, scores: storedScores };
  return packValue({ ids: ['A'], carried: [], statuses, shape }, [Uint8Array.of(7)]);
}

test('a result part with a missing, unknown or truncated column is rejected', () => {
  expect(unpackResults(packPart(scores)).scores.theta).toEqual(Float64Array.of(7));
  expect(() => unpackResults(packPart({ ...scores, theta: undefined }))).toThrow('scores.theta');
  expect(() => unpackResults(packPart({ ...scores, theta: { '#': 1 } }))).toThrow('scores.theta');
  expect(() => unpackResults(packPart({ ...scores, ability: column }))).toThrow('"ability"');
  expect(() => unpackResults(packPart(scores).subarray(0, -1))).toThrow('bytes');
});

test('a JSON column that does not match its schema is rejected', () => {
  expect(() => parseRunFlags([{ message: 'No key' }])).toThrow(/Run\.flags[^]*key/);
});

test('statistics that were not finite, and so were stored as null, do not prevent reading', () => {
  const finiteCut = { level: 'Pass', score: 500, accuracy: 0.9, falsePass: 0.04, falseFail: 0.06 };
  const summary = {
    examinees: 0,
    scored: 0,
    figures: null,
    reporting: { scale: {}, cuts: [], levels: [], attributes: [], hierarchy: [] },
    statuses: { scored: 0, 'no-answers': 0, 'at-bound': 0, 'too-few-answers': 0, withheld: 0 },
    histogram: [],
    cutAccuracy: [finiteCut, { level: 'Merit', score: 600, accuracy: null, falsePass: null, falseFail: 0.1 }],
    population: null,
    groups: [],
    changes: null,
  };
  expect(parseRunSummary(summary).cutAccuracy).toEqual([finiteCut]);

  const model = { name: 'pcm', settings: {}, converged: false, logLikelihood: null, freeParameters: 3, aic: 1, bic: 2 };
  const { models } = modelComparisonSchema.parse({ examinees: 10, folds: 0, models: [model], best: {} });
  expect(models).toMatchObject([{ logLikelihood: NaN, aic: 1 }]);
});
