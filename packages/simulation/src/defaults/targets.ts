import type { ProgrammeCondition } from './conditions';
import type { Measures } from './replication';

/** Below this sample size, claimed reliability and accuracy are reported but have no target. */
const MIN_CLAIM_EXAMINEES = 50;
/** Below this sample size, a flaw can escape its flag by chance. */
const MIN_DETECTION_EXAMINEES = 600;

/** The acceptable range of a measure's mean over replications. */
export interface Target {
  measure: keyof Measures;
  min?: number;
  max?: number;
}

const createTolerance = (measure: keyof Measures, expected: number, tolerance: number): Target => ({
  measure,
  min: expected - tolerance,
  max: expected + tolerance,
});

export function listTargets({ examinees, design, flaw, domains }: ProgrammeCondition): Target[] {
  if (domains)
    return [
      { measure: 'failed', max: 0 },
      { measure: 'subscoreCoverage', min: 0.93, max: 0.97 },
      { measure: 'falseContrastRate', max: 0.05 },
      ...(domains === 'identical' ? [{ measure: 'addsValueRate' as const, max: 0 }] : []),
    ];
  if (flaw === 'random-answers')
    return [
      { measure: 'claimedReliability', max: 0.2 },
      { measure: 'flawFlagged', min: 1 },
    ];
  const hasClaimTargets = examinees >= MIN_CLAIM_EXAMINEES;
  const targets: (Target | false)[] = [
    { measure: 'failed', max: 0 },
    { measure: 'correlationGain', min: -0.005 },
    { measure: 'extraDifRate', max: 0.01 },
    { measure: 'falseProblemRate', max: 0.01 },
    { measure: 'falseTestFlag', max: 0.01 },
    flaw !== 'speededness' && createTolerance('bias', 0, 5),
    hasClaimTargets && createTolerance('reliabilityError', 0, 0.05),
    hasClaimTargets && createTolerance('marginalReliabilityError', 0, 0.05),
    hasClaimTargets && createTolerance('accuracyError', 0, 0.02),
    design === 'unequal-groups' && createTolerance('growthRatio', 1, 0.05),
    (design === 'multistage' || design === 'adaptive') && createTolerance('slope', 1, 0.05),
    examinees >= MIN_DETECTION_EXAMINEES && { measure: 'flawFlagged', min: 0.9 },
  ];
  return targets.filter((target) => target !== false);
}
