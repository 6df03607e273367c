import type { Answers } from '@itemwise/estimation';
import type { Control, DiagnosisModel, DiagnosisSettings, Rates } from '@itemwise/schemas';
import { correctOptimism } from '../accuracy/corrections';
import { fitLatentClasses, type LatentFit, type LatentFitOptions } from '../latent/latent-fit';
import { type AnchoredTest, fitAnchoredClasses } from '../latent/linking';
import { evaluateFit } from '../model-fit/evaluate-fit';
import type { DiagnosticTest } from '../models/diagnostic-test';

type LatentFields = Pick<
  DiagnosisModel,
  'logLikelihood' | 'iterations' | 'freeParameters' | 'optimism' | 'temperature' | 'fit' | 'link' | 'latentClasses'
>;

/** Rules are chosen from the answers for the likelihood classifier only: the others keep the paper's. */
export function createLatentFitOptions(
  { priors, slopes, rule, classifier, carelessness }: DiagnosisSettings,
  { signal, onProgress, threads, maxIterations }: Control & { maxIterations?: number },
): LatentFitOptions {
  return {
    priors,
    slopes,
    choosesRules: rule === 'auto' && classifier === 'likelihood',
    triesCarelessness: carelessness ?? priors !== 'none',
    signal,
    onProgress,
    threads,
    maxIterations,
  };
}

/** Fits the latent classes, and returns the fit with the fields that it contributes to a `DiagnosisModel`. For `discounts`, see `Corrections`. */
export async function runLatentStage(
  test: DiagnosticTest,
  anchored: AnchoredTest | undefined,
  answers: Answers,
  options: LatentFitOptions,
  settings: DiagnosisSettings,
): Promise<{ fit: LatentFit; discounts?: Rates; fields: LatentFields }> {
  const { fit, anchor } = anchored
    ? await fitAnchoredClasses(anchored, answers, options)
    : { fit: await fitLatentClasses(test, answers, options), anchor: undefined };
  const evaluation = await evaluateFit(answers, fit, options);
  const items = evaluation.latentClasses.items.map((item, j) => {
    const source = anchored?.sources[j];
    return source ? { ...item, standardErrors: source.standardErrors } : item;
  });
  const anchoredItems = new Set(anchored?.sources.flatMap((source) => source?.item ?? []));
  const { discounts, ...corrections } = await correctOptimism(answers, fit, anchored, { ...options, anchor }, settings);
  return {
    fit,
    discounts,
    fields: {
      logLikelihood: fit.logLikelihood,
      iterations: fit.iterations,
      freeParameters: fit.freeParameters,
      ...corrections,
      fit: evaluation.fit,
      link: anchor && { items: [...anchoredItems], keptShares: anchor.fixesProportions },
      latentClasses: { ...evaluation.latentClasses, items },
    },
  };
}
