import { correlation, createRandom, mean } from '@itemwise/numerics';
import { OMITTED } from '@itemwise/responses';
import { InputError } from '@itemwise/schemas';
import { describe, expect, it } from 'vitest';
import { DESIGNS, FLAWS, FORMATS, listConditions } from '../src/defaults/conditions';
import { studyDefaults } from '../src/defaults/defaults-study';
import { createDefaultsStudyOutputs, describeDefaultsStudy } from '../src/defaults/outputs';
import { simulateProgramme } from '../src/defaults/simulate-programme';

const simulateCondition = (levels) =>
  simulateProgramme(
    { examinees: 3000, items: 20, format: 'right-wrong', design: 'one-form', flaw: 'none', ...levels },
    createRandom(1),
  );

const listSignificantMisses = ({ conditions }) =>
  conditions.flatMap(({ design, flaw, format, examinees, missedTargets }) =>
    missedTargets
      .filter(({ isSignificant }) => isSignificant)
      .map((miss) => ({ design, flaw, format, examinees, ...miss })),
  );

describe('the simulated programmes', () => {
  it('include every level of every factor in the standard set', () => {
    const conditions = listConditions({ seed: 1 });
    const listLevels = (factor) => new Set(conditions.map((condition) => condition[factor]));
    expect(['format', 'design', 'flaw'].map(listLevels)).toEqual(
      [FORMATS, DESIGNS, FLAWS].map((levels) => new Set(levels)),
    );
    expect([...listLevels('examinees'), ...listLevels('items')]).toEqual(expect.arrayContaining([15, 100_000, 8, 200]));
  });

  it('route abler examinees to later modules', () => {
    const { responses, abilities } = simulateCondition({ design: 'multistage' });
    const routes = responses.carried.get('form').map((name) => Number(name.at(-1)));
    expect(correlation(routes, abilities)).toBeGreaterThan(0.7);
  });

  it('leave 30% of examinees short of the last item when speeded', () => {
    const { responses } = simulateCondition({ flaw: 'speededness' });
    const isLastBlank = Array.from(responses.offsets.subarray(1), (end) =>
      Number(responses.cells[end - 1] === OMITTED),
    );
    expect(mean(isLastBlank)).toBeCloseTo(0.3, 1);
  });

  it('have the stated skewness', () => {
    const { abilities } = simulateCondition({ flaw: 'left-skew', examinees: 20_000, items: 8 });
    expect(mean(abilities.map((ability) => ability ** 3))).toBeCloseTo(-1.12, 0);
  });
});

describe('the default settings', () => {
  it.each([
    [
      'small classes',
      { examinees: [25, 50], items: [20], formats: ['right-wrong', 'single', 'subset'], replications: 8 },
    ],
    [
      'each design',
      { examinees: [1200], items: [20], formats: ['right-wrong'], designs: [...DESIGNS], replications: 3 },
    ],
    [
      'flaws',
      {
        examinees: [600],
        items: [16],
        formats: ['mixed'],
        flaws: ['omissions', 'guessing', 'left-skew', 'miskey'],
        replications: 3,
      },
    ],
    ['random answers', { examinees: [25, 100], flaws: ['random-answers'], replications: 6 }],
  ])('meet their targets on %s', { timeout: 120_000 }, async (_, settings) => {
    const study = await studyDefaults({ ...settings, threads: 1 });
    // One condition has too few flags for a standard error of their rate, so the DIF rate is pooled.
    expect(listSignificantMisses(study).filter(({ measure }) => measure !== 'extraDifRate')).toEqual([]);
    expect(mean(study.conditions.map(({ measures }) => measures.extraDifRate?.mean ?? 0))).toBeLessThan(0.02);
    for (const { measures, flaw } of study.conditions) {
      expect(measures.failed.mean).toBe(0);
      if (flaw !== 'random-answers') expect(Math.abs(measures.coverage.mean - 0.95)).toBeLessThan(0.04);
    }
  });

  it('give honest subscores, which add value only if the domains differ', { timeout: 120_000 }, async () => {
    const settings = { formats: ['mixed'], domains: ['distinct', 'identical'], replications: 2 };
    const study = await studyDefaults({ ...settings, threads: 1 });
    expect(study.conditions.flatMap(({ missedTargets }) => missedTargets)).toEqual([]);
    expect(study.conditions.map(({ measures }) => measures.addsValueRate.mean)).toEqual([1, 0]);
    expect(describeDefaultsStudy(study)).toMatch(/Domains +Coverage +Reliability error +Adds value/);
  });

  it('flag a speeded test, and claim the reliability, accuracy and coverage that it has', async () => {
    const settings = { examinees: [300], items: [24], flaws: ['speededness'], replications: 4, threads: 1 };
    const [{ measures }] = (await studyDefaults(settings)).conditions;
    expect(measures).toMatchObject({ failed: { mean: 0 }, flawFlagged: { mean: 1 } });
    for (const name of ['reliabilityError', 'marginalReliabilityError', 'accuracyError'])
      expect(Math.abs(measures[name].mean)).toBeLessThan(0.03);
    expect(measures.coverage.mean).toBeCloseTo(0.95, 1);
  });

  it('report missed targets, equally on any number of threads', async () => {
    const settings = { examinees: [100], items: [8], designs: ['multistage'], replications: 8 };
    const study = await studyDefaults({ ...settings, threads: 1 });
    const conditions = study.conditions.map((condition) => ({
      ...condition,
      missedTargets: condition.missedTargets.map((miss) => ({ ...miss, isSignificant: true })),
    }));
    expect(describeDefaultsStudy({ ...study, conditions })).toMatch(
      /single, 8, 100: reliability_error is −0\.\d+ .* at least -0\.05/,
    );
    const { table } = createDefaultsStudyOutputs(study)['study.csv'];
    expect(table.find(({ name }) => name === 'missed_targets').values[0]).toContain('reliability_error');
    expect(await studyDefaults({ ...settings, threads: 2 })).toEqual(study);
  });
});

it('rejects an unknown level', async () => {
  await expect(studyDefaults({ designs: ['spiral'] })).rejects.toThrow(InputError);
});
