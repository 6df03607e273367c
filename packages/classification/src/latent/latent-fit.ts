import type { Answers } from '@itemwise/estimation';
import { sum } from '@itemwise/numerics';
import { countRespondents } from '@itemwise/responses';
import type { CarelessnessLevel } from '@itemwise/schemas';
import { sampleAnswers } from '../models/answers';
import type { DiagnosticTest } from '../models/diagnostic-test';
import { getDiagnosticItemModel } from '../models/registry';
import type { ProfileSpace } from '../q-matrix/profiles';
import { canSlipBothWays, countCarelessnessParameters, createComponents } from './carelessness';
import { LatentEm, type LatentEstimate, type LatentOptions } from './latent-em';
import { createLatentValues, type LatentValues } from './latent-values';
import { chooseRules, type UniformRuleFit } from './rule-choice';

/** EM stops when the gain per examinee is below this. Without a prior, proportions converge to 0 slowly. */
const TOLERANCE = { prior: 1e-6, noPrior: 1e-8, pilot: 1e-5, carelessness: 1e-4 };
/** With more than twice this many examinees, the start, the rules and carelessness are chosen on a sample of this size. */
const PILOT_SAMPLE_SIZE = 5000;

/**
 * On real tests, levels of carelessness can model ability, with weak examinees as careless masters. That moves the mean
 * levels for a small gain in likelihood. So a fit that moves one by more than `MAX_MASTERY_SHIFT` of its range must gain
 * at least `MIN_GAIN_PER_ANSWER` in log-likelihood.
 */
const MAX_MASTERY_SHIFT = 0.1;
const MIN_GAIN_PER_ANSWER = 0.01;

/** A small dispersion. Unless it raises the likelihood, no levels of carelessness are fitted. */
const PROBE_LEVELS: CarelessnessLevel[] = [
  { share: 0.5, offset: -0.2, lean: 0 },
  { share: 0.5, offset: 0.2, lean: 0 },
];
const STARTING_LEVELS: CarelessnessLevel[] = [
  { share: 0.2, offset: -1.5, lean: 0 },
  { share: 0.35, offset: -0.4, lean: 0 },
  { share: 0.3, offset: 0.4, lean: 0 },
  { share: 0.15, offset: 1.2, lean: 0 },
];
/** The starting leans into which each level is split, with their weights. More careless levels slip more, and get more. */
const LEAN_NODES: [lean: number, weight: number][][] = [
  [[0, 1]],
  [
    [-0.8, 0.5],
    [0.8, 0.5],
  ],
  [
    [-1.4, 0.25],
    [0, 0.5],
    [1.4, 0.25],
  ],
  [
    [-1.4, 0.25],
    [0, 0.5],
    [1.4, 0.25],
  ],
];

export interface LatentFitOptions extends LatentOptions {
  /** Choose each item's rule from the answers. */
  choosesRules?: boolean;
  /** Add levels of carelessness if BIC prefers them. An anchor's levels take precedence. */
  triesCarelessness?: boolean;
}

export interface LatentFit extends LatentEstimate {
  /** The test with the rules that were fitted. */
  test: DiagnosticTest;
  /** Excludes anchored parameters. */
  freeParameters: number;
  /** If rules were chosen on all examinees: the fits with one rule for the whole test, best first. */
  uniformFits?: UniformRuleFit[];
}

/** The largest change of an attribute's mean level between two fits, as a proportion of its highest level. */
function computeMasteryShift({ attributes, levels }: ProfileSpace, first: LatentValues, second: LatentValues): number {
  const shifts = attributes.map(({ topLevel }, k) => {
    const terms = first.proportions.map((p, t) => (p - second.proportions[t]) * levels[t * attributes.length + k]);
    return Math.abs(sum(terms)) / topLevel;
  });
  return Math.max(...shifts);
}

/** Adds levels of carelessness, and then their leans, each if that lowers BIC and does not model ability. */
async function tryCarelessness(em: LatentEm, estimate: LatentEstimate, answers: Answers): Promise<LatentEstimate> {
  const examineeCount = countRespondents(answers);
  const computeBic = ({ logLikelihood, values }: LatentEstimate): number =>
    countCarelessnessParameters(values.carelessness) * Math.log(examineeCount) - 2 * logLikelihood;
  const raisesLikelihood = async (current: LatentEstimate, carelessness: CarelessnessLevel[]): Promise<boolean> =>
    (
      await em.eStep.run(createComponents(em.test, { ...current.values, carelessness }), {
        minPosteriorRatio: TOLERANCE.pilot,
      })
    ).logLikelihood >
    current.logLikelihood + 1;
  const runFrom = (start: LatentValues, carelessness: CarelessnessLevel[]): Promise<LatentEstimate> =>
    em.run({ ...start, carelessness }, TOLERANCE.carelessness);
  if (!(await raisesLikelihood(estimate, PROBE_LEVELS))) return estimate;
  let levelled = await runFrom(estimate.values, STARTING_LEVELS);
  if (computeBic(levelled) >= computeBic(estimate)) return estimate;
  // Without carelessness, the fit may have used some profiles for the careless examinees, which is a local mode.
  const restarted = await runFrom(em.createStart(false), STARTING_LEVELS);
  if (restarted.logPosterior > levelled.logPosterior) levelled = restarted;
  const isSupported = ({ values, logLikelihood }: LatentEstimate): boolean =>
    computeMasteryShift(em.test.space, estimate.values, values) <= MAX_MASTERY_SHIFT ||
    logLikelihood - estimate.logLikelihood >= MIN_GAIN_PER_ANSWER * answers.cells.length;
  if (!isSupported(levelled)) return estimate;
  if (!em.test.items.some(canSlipBothWays)) return levelled;
  const splitLevels = (scale: number): CarelessnessLevel[] =>
    levelled.values.carelessness
      .toSorted((a, b) => a.offset - b.offset)
      .flatMap((level, h) =>
        LEAN_NODES[h].map(([node, weight]) => ({ ...level, share: level.share * weight, lean: scale * node })),
      );
  if (!(await raisesLikelihood(levelled, splitLevels(0.4)))) return levelled;
  const leaning = await runFrom(levelled.values, splitLevels(1));
  return computeBic(leaning) < computeBic(levelled) && isSupported(leaning) ? leaning : levelled;
}

function countFreeParameters({ test, eStep }: LatentEm, { values }: LatentEstimate, { anchor }: LatentOptions): number {
  const estimatedItems = test.items.filter((_, j) => !anchor?.items[j]);
  return (
    (anchor?.fixesProportions ? 0 : eStep.patternCount - 1) +
    (anchor ? 0 : countCarelessnessParameters(values.carelessness)) +
    sum(estimatedItems.map((item) => getDiagnosticItemModel(item.rule).countParameters(item)))
  );
}

/** Estimates the posterior mode of the latent class model. Omissions are treated as missing. */
export async function fitLatentClasses(
  statedTest: DiagnosticTest,
  answers: Answers,
  options: LatentFitOptions,
): Promise<LatentFit> {
  const pilotAnswers = sampleAnswers(answers, PILOT_SAMPLE_SIZE);
  const tolerance = options.priors === 'none' ? TOLERANCE.noPrior : TOLERANCE.prior;
  const pilotTolerance = pilotAnswers === answers ? tolerance : TOLERANCE.pilot;
  const choice = options.choosesRules ? await chooseRules(statedTest, pilotAnswers, options) : undefined;
  const test = choice?.test ?? statedTest;
  using pilotEm = new LatentEm(test, pilotAnswers, options);
  let estimate = await (choice
    ? pilotEm.run(choice.values, pilotTolerance)
    : pilotEm.runFromDefaultStarts(pilotTolerance));
  if (options.triesCarelessness && !options.anchor) estimate = await tryCarelessness(pilotEm, estimate, pilotAnswers);
  const freeParameters = countFreeParameters(pilotEm, estimate, options);
  if (pilotAnswers === answers) return { ...estimate, test, freeParameters, uniformFits: choice?.uniformFits };

  using em = new LatentEm(test, answers, options);
  const { flat, carelessness } = estimate.values;
  // Mixing in a starting point keeps the probabilities of events absent from the sample away from 0.
  const smoothed = em.createStart(true).flat.map((probability, n) => 0.998 * flat[n] + 0.002 * probability);
  const start = createLatentValues(test, smoothed, carelessness);
  return {
    ...(await em.run(start, carelessness.length > 0 ? TOLERANCE.carelessness : tolerance)),
    test,
    freeParameters,
  };
}
