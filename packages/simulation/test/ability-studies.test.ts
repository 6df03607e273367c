import { describeCoverageStudy, describeOptionScoresStudy } from '../src/abilities/study-outputs';
import { simulate } from '../src/abilities/simulate';
import { studyCoverage } from '../src/abilities/coverage-study';
import { studyOptionScores } from '../src/abilities/option-scores-study';
import { describe, expect, it } from 'vitest';
import { RecoveryTally } from '../src/abilities/recovery';

describe('the studies of item models', () => {
  it('count an interval that excludes the true value, and a missing interval, as not covered', () => {
    const truth = simulate({ items: 2, categories: 2, examinees: 1 }).calibration;
    const changes = [
      [
        { by: 0.19, se: 0.1 },
        { by: 0.2, se: 0.1 },
      ],
      [{ by: -0.1 }, { by: 0.4, lower: -99, upper: 99, se: 0.01 }],
    ];
    const items = truth.items.map((item, j) => ({
      ...item,
      parameters: item.parameters.map((parameter, p) => ({
        ...parameter,
        ...changes[j][p],
        estimate: parameter.estimate + changes[j][p].by,
      })),
    }));
    const tally = new RecoveryTally('em');
    tally.add({ ...truth, items, converged: false }, truth);
    const [recovery] = tally.summarise();
    expect(recovery).toMatchObject({ intervals: 4, coverage: 0.5, slopeCoverage: 0.5, notConverged: 1 });
    expect(recovery.slopeBias).toBeCloseTo(0.045, 10);
    expect(recovery.otherRmse).toBeCloseTo(Math.sqrt(0.1), 10);
  });

  it('fit the same data sets by both methods, whichever other models are studied', async () => {
    const small = { replications: 3, examinees: 200, items: 4, chains: 1, draws: 50, threads: 1 };
    const alone = await studyCoverage({ ...small, models: ['gpcm'], mcmcReplications: 1 });
    const both = await studyCoverage({ ...small, models: ['pcm', 'gpcm'], mcmcReplications: 0 });
    expect(alone.recovery.map(({ method, intervals }) => [method, intervals])).toEqual([
      ['em', 48],
      ['mcmc', 16],
    ]);
    expect(both.recovery[1]).toEqual(alone.recovery[0]);
    expect(describeCoverageStudy(alone)).toMatch(/gpcm +mcmc +1 /);
  });

  it('find the unweighted rules equal on single-choice items, and the sufficient statistic better', async () => {
    const study = await studyOptionScores({
      formats: ['single'],
      replications: 3,
      mcmcReplications: 0,
      items: 10,
      threads: 1,
    });
    const [distance, exact, ...others] = study.scores;
    for (const other of others.slice(0, 4)) {
      expect(other.correlation).toBeCloseTo(exact.correlation, 10);
      expect(other.skewness).toBeCloseTo(exact.skewness, 10);
    }
    expect(distance.correlation).toBeGreaterThan(exact.correlation);
    expect(describeOptionScoresStudy(study)).toContain('the highest correlation for: single.');
  });
});
