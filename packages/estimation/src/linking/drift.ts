import { evaluateItemObjective } from '../calibration/item-objective';
import { ParameterSpace } from '../calibration/parameter-space';
import type { EmFit } from '../calibration/fit-by-em';
import { computeCategoryProbabilities, type FittedItem } from '@itemwise/model';
import { getRawScores, type Responses } from '@itemwise/responses';
import { chiSquareSurvival, maximizeNewton } from '@itemwise/numerics';
import type { Control, Link } from '@itemwise/schemas';
import { computeAnchorInflation, isAnchor } from './anchors';
import type { CalibrationPlan } from '../calibration/plan';
import { fitStage, type FittedStage } from '../calibration/stage';

/** The probability of releasing at least one anchor that has not drifted. */
const FAMILYWISE_ERROR_RATE = 0.05;
/** Drift is ignored if the mean total variation distance between the response distributions is below this. */
const MIN_TOTAL_VARIATION = 0.02;
/** With fewer anchors, the drifting one is not identifiable. */
export const MIN_TESTABLE_ANCHORS = 3;

interface DriftCandidate {
  /** The anchor's index among the fit's items. */
  fitIndex: number;
  df: number;
  /** The test statistic per degree of freedom, standardised. */
  standardizedStatistic: number;
  shift: number;
  totalVariation: number;
}

/** Population means of the total variation distance, and of the change in expected score as a fraction of its range. */
function measureDrift(
  before: FittedItem,
  after: FittedItem,
  { nodes, weights }: EmFit['grid'],
): { totalVariation: number; shift: number } {
  const scores = getRawScores(before.model.item);
  let totalVariation = 0;
  let shift = 0;
  nodes.forEach((theta, q) => {
    const previousProbabilities = computeCategoryProbabilities(before, theta);
    computeCategoryProbabilities(after, theta).forEach((probability, c) => {
      totalVariation += (weights[q] * Math.abs(probability - previousProbabilities[c])) / 2;
      shift += weights[q] * (probability - previousProbabilities[c]) * scores[c];
    });
  });
  return { totalVariation, shift: shift / (Math.max(...scores) - Math.min(...scores)) };
}

/** Measures each anchor's drift by one M-step, and sorts them by descending standardised gain. */
function listDriftCandidates(
  { fit, state, indices }: FittedStage,
  getInflation: (j: number) => number,
): DriftCandidate[] {
  const values = fit.space.getItemValues(fit.point);
  const candidates = fit.space.itemsToFit.flatMap(({ model, fixed }, fitIndex): DriftCandidate[] => {
    if (!fixed) return [];
    const itemSpace = new ParameterSpace([{ model }], state.settings.priors);
    const optimum = maximizeNewton(
      (point, derivatives) => {
        const value = evaluateItemObjective(
          { model, values: point },
          fit.expectations.items[fitIndex],
          fit.grid,
          derivatives,
        );
        return value + itemSpace.prior.evaluateBlock(point, 0, derivatives);
      },
      values[fitIndex],
      // A `pcm` anchor's slope is shared by the whole test, so it stays fixed.
      {
        lower: itemSpace.lower.map((bound, p) =>
          model.parameters[p].shared ? values[fitIndex][p] : Math.min(bound, values[fitIndex][p]),
        ),
        upper: itemSpace.upper.map((bound, p) =>
          model.parameters[p].shared ? values[fitIndex][p] : Math.max(bound, values[fitIndex][p]),
        ),
      },
    );
    const { totalVariation, shift } = measureDrift(
      { model, values: values[fitIndex] },
      { model, values: optimum.point },
      fit.grid,
    );
    const df = itemSpace.size - itemSpace.sharedCount - (model.redundant ?? 0);
    const standardizedStatistic = ((2 * optimum.gain) / getInflation(indices[fitIndex]) - df) / Math.sqrt(2 * df);
    return [{ fitIndex, df, standardizedStatistic, shift, totalVariation }];
  });
  return candidates.sort((left, right) => right.standardizedStatistic - left.standardizedStatistic);
}

export interface LinkResult {
  stage: FittedStage;
  link: Link;
  /** Whether significant drift remained after half of the anchors had been released. */
  releaseLimitReached: boolean;
}

/**
 * Releases drifting anchors one at a time, in descending order of evidence. Each release requires a likelihood-ratio
 * test that is significant after Bonferroni correction. Under `drift: 'report'`, the result keeps `initialStage`.
 *
 * @param stableShifts The anchors that are known not to have drifted, with the shifts to report for them.
 */
export async function releaseDriftingAnchors(
  responses: Responses,
  initialStage: FittedStage,
  { tallies }: CalibrationPlan,
  control: Control,
  stableShifts: ReadonlyMap<string, number> = new Map(),
): Promise<LinkResult> {
  const listAnchorNames = ({ state }: FittedStage): string[] =>
    state.items.filter((item, j) => isAnchor(item) && tallies[j].answers > 0).map(({ name }) => name);
  const getInflation = (j: number): number => computeAnchorInflation(initialStage.state.items[j], tallies[j]);
  const anchorCount = listAnchorNames(initialStage).length;
  const released: Link['released'] = [];
  let stage = initialStage;
  let candidates = listDriftCandidates(stage, getInflation);
  const createResult = (releaseLimitReached: boolean): LinkResult => {
    const anchors = listAnchorNames(stage);
    const shifts = candidates
      .toSorted((left, right) => left.fitIndex - right.fitIndex)
      .map(({ fitIndex, shift }) => ({ item: stage.state.items[stage.indices[fitIndex]].name, shift }))
      .filter(({ item }) => anchors.includes(item))
      .map(({ item, shift }) => ({ item, shift: stableShifts.get(item) ?? shift }));
    if (stage.state.settings.drift !== 'report')
      return { stage, link: { anchors, released, shifts }, releaseLimitReached };
    const link = { anchors: listAnchorNames(initialStage), released: [], drifted: released, shifts };
    return { stage: initialStage, link, releaseLimitReached };
  };

  const isSuspect = ({ fitIndex, totalVariation }: DriftCandidate): boolean =>
    totalVariation >= MIN_TOTAL_VARIATION && !stableShifts.has(stage.state.items[stage.indices[fitIndex]].name);
  while (anchorCount - released.length >= MIN_TESTABLE_ANCHORS) {
    const candidate = candidates.find(isSuspect);
    if (!candidate) break;
    const j = stage.indices[candidate.fitIndex];
    const anchor = stage.state.items[j];
    const releasedItem = {
      ...anchor,
      answers: tallies[j].answers,
      parameters: anchor.parameters.map(({ name, estimate }) => ({ name, estimate })),
    };
    const trial = await fitStage(
      responses,
      { ...stage.state, items: stage.state.items.with(j, releasedItem) },
      'scored',
      control,
    );
    const chiSquare = Math.max(0, (2 * (trial.fit.logLikelihood - stage.fit.logLikelihood)) / getInflation(j));
    const p = chiSquareSurvival(chiSquare, candidate.df);
    if (p >= FAMILYWISE_ERROR_RATE / anchorCount) break;
    if (2 * (released.length + 1) > anchorCount) return createResult(true);
    released.push({ item: anchor.name, chiSquare, df: candidate.df, p, shift: candidate.shift });
    stage = trial;
    candidates = listDriftCandidates(stage, getInflation);
  }
  return createResult(false);
}
