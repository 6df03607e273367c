import { formatCount, formatList } from '../format';
import type { MessageCatalogue } from './types';

export interface MixingParameters {
  /** The model parameters that miss the threshold. */
  parameterNames: string[];
  /** The largest R-hat and the smallest bulk or tail ESS of all parameters. Absent if any is not finite. */
  diagnostics?: { maxRhat: number; minEss: number };
}

export interface DivergenceParameters {
  divergenceCount: number;
  transitionCount: number;
}

function describeMixing({ parameterNames, diagnostics }: MixingParameters): string {
  const figures = diagnostics
    ? `R-hat is up to ${diagnostics.maxRhat.toFixed(3)}, and the effective sample size down to ${Math.floor(diagnostics.minEss)}`
    : 'Some have hardly moved';
  return `${formatList(parameterNames, 4)}. ${figures}.`;
}

function describeDivergences({ divergenceCount, transitionCount }: DivergenceParameters): string {
  return `${divergenceCount} of ${formatCount(transitionCount, 'transition')} diverged.`;
}

/** Errors and warnings from MCMC. */
export const POSTERIOR_MESSAGES = {
  'mcmc-needs-priors': (_, { formatSetting }) =>
    `MCMC needs priors: the likelihood levels off as a slope grows, so without them there is no posterior to sample. Use ${formatSetting('priors', 'weak')}, or ${formatSetting('method', 'em')} for maximum likelihood.`,
  'mcmc-too-many-values': (counts: {
    chainCount: number;
    drawCount: number;
    parameterCount: number;
    maxValueCount: number;
  }) =>
    `${formatCount(counts.chainCount, 'chain')} of ${formatCount(counts.drawCount, 'draw')} of ${formatCount(counts.parameterCount, 'parameter')} exceed the limit of ${formatCount(counts.maxValueCount, 'value')}. Use fewer chains or draws.`,
  'posterior-draws-missing': (_, { formatSetting }) =>
    `The calibration has no posterior draws. Calibrate with ${formatSetting('method', 'mcmc')}.`,
  'posterior-draws-mismatch': ({ item }: { item: string }) =>
    `In the calibration, the posterior draws of item "${item}" do not match its parameters.`,
  'chains-constant': () => 'The chains never moved. Do not rely on the numbers.',
  'chains-not-mixed': (parameters: MixingParameters, { formatSetting }) =>
    `The chains have not mixed on ${describeMixing(parameters)} Do not rely on the numbers: raise ${formatSetting('draws')}, or use a simpler model.`,
  'chains-low-ess': (parameters: MixingParameters, { formatSetting }) =>
    `The chains are short for precise intervals on ${describeMixing(parameters)} More ${formatSetting('draws')} would sharpen them.`,
  'chains-many-divergences': (parameters: DivergenceParameters) =>
    `${describeDivergences(parameters)} The chains cannot reach all of the posterior, so do not rely on the numbers. Use a simpler model, or more examinees.`,
  'chains-few-divergences': (parameters: DivergenceParameters) =>
    `${describeDivergences(parameters)} So few matter only to the far tails of the posterior.`,
} satisfies MessageCatalogue;
