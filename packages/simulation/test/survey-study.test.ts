import { createDefaultsStudyOutputs, describeDefaultsStudy, studyDefaults } from '@itemwise/simulation';
import { expect, test } from 'vitest';

test('the surveys of the study of defaults recover the gap, and their intervals cover', async () => {
  const study = await studyDefaults({ surveys: ['short-test', 'replicates'], replications: 20, threads: 1 });
  expect(study.conditions).toEqual([]);
  expect(study.surveys).toHaveLength(2);
  for (const { measures } of study.surveys) {
    expect(Math.abs(measures.gapRatio.mean - 1)).toBeLessThan(3 * measures.gapRatio.se);
    expect(measures.meanCoverage.mean).toBeGreaterThan(0.85);
  }
  expect(Object.keys(createDefaultsStudyOutputs(study))).toContain('survey-study.csv');
  expect(describeDefaultsStudy(study)).toContain('short-test');
});
