import type { DrawSummary } from '@itemwise/numerics';
import type { Message, Posterior } from '@itemwise/schemas';

export interface NamedSummary extends DrawSummary {
  name: string;
}

export interface ConvergenceAssessment {
  mixed: boolean;
  worst: Pick<Posterior, 'rhat' | 'essBulk' | 'essTail'>;
  warnings: Message[];
}

/** The largest R-hat and the smallest bulk ESS of chains that have mixed. */
const MIXING_THRESHOLDS = { rhat: 1.05, essBulk: 100 };
/** A smaller bulk or tail ESS leaves visible Monte Carlo error in the intervals. */
const MIN_PRECISE_ESS = 400;
/** A larger proportion of divergent transitions indicates a region of the posterior that the chains cannot sample. */
const MAX_DIVERGENT_PROPORTION = 0.01;

/** Assesses convergence from the `summaries` of all non-constant parameters and the number of `divergences`. */
export function assessConvergence(
  summaries: readonly NamedSummary[],
  divergences: number,
  transitions: number,
): ConvergenceAssessment {
  if (summaries.length === 0) {
    return { mixed: false, worst: {}, warnings: [{ code: 'chains-constant' }] };
  }
  const rhat = summaries.reduce((maximum, summary) => Math.max(maximum, summary.rhat), 0);
  const findMinimum = (field: 'essBulk' | 'essTail'): number =>
    summaries.reduce((size, summary) => Math.min(size, summary[field]), Infinity);
  const essBulk = findMinimum('essBulk');
  const essTail = findMinimum('essTail');
  const isFinite = Number.isFinite(rhat + essBulk + essTail);
  const figures = isFinite ? { diagnostics: { maxRhat: rhat, minEss: Math.min(essBulk, essTail) } } : {};
  const listFailingParameters = (passes: (summary: DrawSummary) => boolean): string[] =>
    summaries.filter((summary) => !passes(summary)).map(({ name }) => name);
  const unmixed = listFailingParameters(
    (summary) => summary.rhat <= MIXING_THRESHOLDS.rhat && summary.essBulk >= MIXING_THRESHOLDS.essBulk,
  );
  const imprecise = listFailingParameters((summary) => Math.min(summary.essBulk, summary.essTail) >= MIN_PRECISE_ESS);
  const diverged = divergences > MAX_DIVERGENT_PROPORTION * transitions;

  const warnings: Message[] = [];
  if (unmixed.length > 0) {
    warnings.push({ code: 'chains-not-mixed', parameters: { parameterNames: unmixed, ...figures } });
  } else if (imprecise.length > 0) {
    warnings.push({ code: 'chains-low-ess', parameters: { parameterNames: imprecise, ...figures } });
  }
  if (divergences > 0) {
    const code = diverged ? 'chains-many-divergences' : 'chains-few-divergences';
    warnings.push({ code, parameters: { divergenceCount: divergences, transitionCount: transitions } });
  }
  return { mixed: unmixed.length === 0 && !diverged, worst: isFinite ? { rhat, essBulk, essTail } : {}, warnings };
}
