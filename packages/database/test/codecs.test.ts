import { type Responses, selectExaminees } from '@itemwise/responses';
import { RESULT_STATUSES } from '@itemwise/schemas';
import { simulate } from '@itemwise/simulation';
import { joinResults, type ResultRows, sliceResults } from '../src/result-rows';
import { getBatchLayout, packResponses, removeResponseRow, unpackResponses } from '../src/codecs/responses-codec';
import { packResults, unpackResults } from '../src/codecs/results-codec';
import { buildRoster } from '../src/roster';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';

/** Serializes each examinee's items and responses, independently of the form indices. */
const serializeResponses = ({ ids, forms, examineeForms, offsets, cells, carried }: Responses) =>
  ids.map((id, i) =>
    [
      id,
      forms[examineeForms[i]].join(),
      cells.subarray(offsets[i], offsets[i + 1]).join(),
      ...[...carried.values()].map((values) => values[i]),
    ].join(' '),
  );

test('responses round-trip through their parts, with and without an erased row', () => {
  const { responses } = simulate({
    seed: 1,
    examinees: 6_000,
    items: 12,
    itemsEach: 4,
    model: ['graded', 'subset'],
  });
  responses.carried.set(
    'name',
    responses.ids.map((id) => `Zoë "${id}"\0\ud800`),
  );
  const [layout, parts] = [getBatchLayout(responses), packResponses(responses)];
  expect(parts.length).toBeGreaterThan(1);
  expect(parts.flatMap(({ bytes }) => serializeResponses(unpackResponses(bytes, layout).responses))).toEqual(
    serializeResponses(responses),
  );

  const { start, end, bytes } = parts[1];
  const remainingRows = Array.from({ length: end - start }, (_, k) => start + k).filter((row) => row !== start + 5);
  const erased = unpackResponses(removeResponseRow(bytes, layout, start + 5), layout);
  expect([[...erased.rows], serializeResponses(erased.responses)]).toEqual([
    remainingRows,
    serializeResponses(selectExaminees(responses, remainingRows)),
  ]);
});

const resultsArbitrary = fc.integer({ min: 0, max: 12 }).chain((count) => {
  const generateColumn = <Value>(value: fc.Arbitrary<Value>) => fc.array(value, { minLength: count, maxLength: count });
  const counts = fc.constantFrom(0, 1, 254, 255, 256, -1, 0.5, NaN);
  const column = fc
    .oneof(generateColumn(counts), generateColumn(fc.constantFrom(0, 3, NaN)), generateColumn(fc.double()))
    .map((values) => Float64Array.from(values, (value) => value + 0));
  return fc
    .tuple(
      generateColumn(fc.string({ unit: 'binary' })),
      generateColumn(fc.constantFrom(...RESULT_STATUSES)),
      column,
      column,
    )
    .map(([ids, status, a, b]): ResultRows => {
      const shared = { ids, carried: new Map([['__proto__', ids]]) };
      return {
        rows: a,
        status,
        scaleScore: b,
        scaleSe: a,
        level: b,
        scores: {
          ...shared,
          estimator: 'eap',
          status: ids.map(() => 'scored'),
          theta: a,
          se: b,
          rawScore: a,
          omitted: b,
          invalid: a,
        },
        profiles: {
          ...shared,
          classifier: 'gdd',
          attributes: [{ name: '#', topLevel: 1 }],
          status: ids.map(() => 'classified'),
          ...{ lowest: [a], highest: [b], next: [a], tied: b, levelProbabilities: [[a, b]] },
        },
      };
    });
});

test('a slice without a posterior joins one that has it, with its scores as the posterior', () => {
  fc.assert(
    fc.property(resultsArbitrary, fc.boolean(), (results, isFirst) => {
      const { theta, se } = results.scores;
      const slices = [results, { ...results, posterior: { theta: se, se: theta } }];
      const joined = joinResults((isFirst ? slices : slices.toReversed()).map(packResults).map(unpackResults), 24);
      expect([...joined.posterior.theta]).toEqual(isFirst ? [...theta, ...se] : [...se, ...theta]);
      expect([...joined.scaleScore]).toEqual([...results.scaleScore, ...results.scaleScore]);
    }),
    { seed: 1, numRuns: 20 },
  );
});

test('results round-trip through packing, slicing and joining', () => {
  fc.assert(
    fc.property(resultsArbitrary, fc.nat(12), (results, splitIndex) => {
      const slices = [sliceResults(results, 0, splitIndex), sliceResults(results, splitIndex, 12)];
      expect(joinResults(slices.map(packResults).map(unpackResults), 12)).toEqual(results);
    }),
    { seed: 1 },
  );
});

test("an id's bucket is part of the stored format: the low bits of its folded FNV-1a hash", () => {
  // The published 32-bit FNV-1a of "foobar" is 0xbf9cf968.
  expect(buildRoster(['foobar'])).toEqual([{ bucket: (0xbf9c ^ 0xf968) & 4_095, entries: '[["foobar",0]]' }]);
});
