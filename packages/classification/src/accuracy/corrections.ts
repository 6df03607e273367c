import type { Answers } from '@itemwise/estimation';
import { countRespondents } from '@itemwise/responses';
import type { DiagnosisModel, DiagnosisSettings, Rates } from '@itemwise/schemas';
import type { LatentFit, LatentFitOptions } from '../latent/latent-fit';
import type { AnchoredTest } from '../latent/linking';
import { bootstrapOptimism } from './bootstrap';
import { estimateOptimism } from './optimism';
import { ModalProfiles } from './temperature';

/** With more examinees, the optimism is small, and is only subtracted from the accuracy. */
const MAX_TEMPERED_EXAMINEES = 400;

interface Corrections extends Pick<DiagnosisModel, 'optimism' | 'temperature'> {
  /** The factors by which `temperature` lowers the accuracy. */
  discounts?: Rates;
}

/** Corrects for the errors of the parameters, which were fitted to `answers` or come from the models in `anchored`. */
export async function correctOptimism(
  answers: Answers,
  fit: LatentFit,
  anchored: AnchoredTest | undefined,
  options: LatentFitOptions,
  { classifier, priors, seed }: DiagnosisSettings,
): Promise<Corrections> {
  const leaveOneOut = estimateOptimism(answers, fit, options.anchor);
  const isTempered =
    classifier === 'likelihood' && priors === 'hierarchical' && countRespondents(answers) <= MAX_TEMPERED_EXAMINEES;
  let optimism = anchored?.optimism;
  let temperature = anchored?.temperature ?? 1;
  if (!isTempered) {
    optimism = {
      profile: Math.max(leaveOneOut.profile, optimism?.profile ?? 0),
      attributes: leaveOneOut.attributes.map((rate, k) => Math.max(rate, optimism?.attributes[k] ?? 0)),
    };
    if (temperature === 1) return { optimism };
  }
  const modalProfiles = new ModalProfiles(answers, fit);
  if (isTempered) {
    const bootstrapped = anchored?.sources.every(Boolean) ? 0 : await bootstrapOptimism(answers, fit, options, seed);
    // Each estimate of the optimism misses some sources of error, so the larger is taken.
    temperature *= modalProfiles.estimateTemperature(Math.max(leaveOneOut.profile, bootstrapped));
  }
  return { optimism, temperature, discounts: modalProfiles.computeDiscounts(temperature) };
}
