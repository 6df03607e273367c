import { createRandom, mean } from '@itemwise/numerics';
import { expect, test } from 'vitest';
import { simulateDiagnosis } from '../src';

test('a higher-order population with a steep slope has masters and non-masters', () => {
  // This stream draws a slope at which the probability of mastery rounds to 1.
  const design = {
    topLevels: [1, 1, 1, 1, 1],
    mostNeeds: 3,
    items: 30,
    population: 'higher-order',
    rule: 'disjunctive',
  };
  const { levels } = simulateDiagnosis(design, createRandom(907, 63));
  for (const attributeLevels of levels) {
    expect(mean([...attributeLevels])).toBeGreaterThan(0.02);
    expect(mean([...attributeLevels])).toBeLessThan(0.98);
  }
});
