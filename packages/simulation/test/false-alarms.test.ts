import { expect, it } from 'vitest';
import { describeFalseAlarms, studyFalseAlarms } from '../src/review/false-alarms';

it('counts the tests of every condition', async () => {
  const study = await studyFalseAlarms({ replications: 1, examinees: 500 });
  const sumField = (field: 'tested' | 'significant') => study.rates.reduce((sum, rate) => sum + rate[field], 0);
  expect(sumField('tested')).toBeGreaterThan(950);
  expect(Math.abs(sumField('significant') / sumField('tested') - 0.05)).toBeLessThan(0.02);
  expect(describeFalseAlarms(study)).toMatch(/^\| subset( \| \d+\.\d){3} \| {2}\|$/m);
});
