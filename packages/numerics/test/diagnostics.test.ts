import { summarizeDraws } from '../src/nuts/diagnostics';
import { expect, test } from 'vitest';
import cases from './fixtures/posterior-diagnostics.json';

test.each(Object.entries(cases))("summaries match R's posterior package: %s", (_, { chains, draws, expected }) => {
  const summary = summarizeDraws(Float64Array.from(draws.split(' '), Number), chains);
  for (const [field, value] of Object.entries(expected)) expect(summary[field], field).toBeCloseTo(value, 8);
});

test('constant draws have NaN diagnostics', () => {
  expect(summarizeDraws(new Float64Array(80).fill(2), 2)).toMatchObject({ mean: 2, rhat: NaN, essBulk: NaN });
});
