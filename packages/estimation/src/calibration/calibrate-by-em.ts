import { listReportedSlopes } from '@itemwise/model';
import { computeStandardErrors } from '../standard-errors/standard-errors';
import type { EmFit } from './fit-by-em';
import { countRespondents, type Responses } from '@itemwise/responses';
import { sum } from '@itemwise/numerics';
import {
  type Calibration,
  CALIBRATION_FORMAT_VERSION,
  type CalibrationSettings,
  type Control,
  createWarningFields,
  type Link,
} from '@itemwise/schemas';
import { computeLinkErrors } from '../linking/anchors';
import { listAnchorsStableInDomain } from '../linking/domain-drift';
import { releaseDriftingAnchors } from '../linking/drift';
import { createBankField, listBankItems } from '../linking/item-bank';
import { fitPopulations } from '../populations/fit-populations';
import { addPopulationErrors } from '../populations/population-errors';
import { type CalibrationPlan, planCalibration } from './plan';
import { checkReliability } from './reliability-check';
import { type CalibrationState, hasPretestItems } from './problem';
import { fitStage, type FittedStage } from './stage';

/** An absolute slope above this on the standard scale indicates that the likelihood has no finite maximum. */
const MAX_IDENTIFIED_SLOPE = 25;
/** The gain at which a fit that only supplies starting values stops. */
const RESTART_TOLERANCE = 0.01;

function findDivergentItems({ space, point }: EmFit): string[] {
  const values = space.getItemValues(point);
  return space.itemsToFit
    .filter(
      ({ model, fixed }, k) =>
        !fixed &&
        listReportedSlopes({ model, values: values[k] }).some((slope) => Math.abs(slope) > MAX_IDENTIFIED_SLOPE),
    )
    .map(({ model }) => model.item.name);
}

function countFreeParameters({ fit: { space, point }, state: { populations } }: FittedStage): number {
  const populationParameterCount = populations ? 2 * (populations.length - 1) : 0;
  const atBoundCount = point.filter((_, p) => space.isAtBound(point, p)).length;
  return (
    space.size +
    populationParameterCount -
    atBoundCount -
    sum(space.itemsToFit.map(({ model, fixed }) => (fixed ? 0 : (model.redundant ?? 0))))
  );
}

/** Adds a stage's standard errors to `state` and `link`. Returns false unless the information is positive definite. */
async function addStandardErrors(
  state: CalibrationState,
  link: Link | undefined,
  { fit, indices }: FittedStage,
  plan: CalibrationPlan,
  control: Control,
): Promise<boolean> {
  const errors = await computeStandardErrors(fit, control);
  if (!errors) return false;
  indices.forEach((j, k) => {
    const item = state.items[j];
    if (fit.space.itemsToFit[k].fixed) return;
    state.items[j] = {
      ...item,
      ...(errors.difficulties[k] !== undefined && { difficultySe: errors.difficulties[k] }),
      parameters: item.parameters.map((parameter, p) =>
        parameter.held ? parameter : { ...parameter, se: errors.items[k][p] },
      ),
    };
  });
  if (link && errors.population) Object.assign(link, computeLinkErrors(state.items, plan.tallies, errors.population));
  return true;
}

/**
 * When about half of the items are reversed, their common slope is near 0, and hierarchical priors hold every slope
 * there. Poor starting values on an adaptive test can do the same. So an unreliable fit is repeated from the mode under
 * weak priors, and replaced if the likelihood-ratio statistic exceeds the slope count, its mean for free slopes on noise.
 */
async function fitScoredItems(responses: Responses, state: CalibrationState, control: Control): Promise<FittedStage> {
  const stage = await fitPopulations(responses, state, control);
  if (checkReliability(stage.fit).length === 0) return stage;
  const retryControl = { signal: control.signal, threads: control.threads };
  const weakStage = await fitStage(responses, { ...state, settings: { ...state.settings, priors: 'weak' } }, 'scored', {
    ...retryControl,
    minTolerance: RESTART_TOLERANCE,
  });
  const restarted = await fitPopulations(responses, { ...weakStage.state, settings: state.settings }, retryControl);
  const slopeCount = sum(
    stage.fit.space.items.map(({ model }) => model.parameters.filter(({ kind }) => kind === 'slope').length),
  );
  const likelihoodRatio = 2 * (restarted.fit.logLikelihood - stage.fit.logLikelihood);
  return likelihoodRatio > slopeCount ? restarted : stage;
}

/** The calibration at the posterior mode, which is also where MCMC starts. */
export async function calibrateByEm(
  inputResponses: Responses,
  settings: CalibrationSettings,
  anchors: Calibration | undefined,
  control: Control,
): Promise<Calibration> {
  const plan = planCalibration(inputResponses, settings, anchors);
  const { responses, warnings } = plan;
  const population = anchors?.population ?? { mean: 0, sd: 1 };
  const initialStage = await fitScoredItems(responses, { items: plan.items, settings, population }, control);
  const stableShifts =
    anchors &&
    (await listAnchorsStableInDomain(plan, initialStage.state, inputResponses.items, anchors.domainModel, control));
  const linked = anchors && (await releaseDriftingAnchors(responses, initialStage, plan, control, stableShifts));
  const scoredStage = linked?.stage ?? initialStage;
  const stages = hasPretestItems(scoredStage.state)
    ? [scoredStage, await fitStage(responses, scoredStage.state, 'pretest', control)]
    : [scoredStage];
  const { state } = stages[stages.length - 1];

  const link = linked?.link;
  if (link && link.released.length > 0) {
    warnings.push({ code: 'anchors-released', parameters: { items: link.released.map(({ item }) => item) } });
  }
  if (link?.drifted?.length)
    warnings.push({ code: 'anchors-drifted', parameters: { items: link.drifted.map(({ item }) => item) } });
  if (linked?.releaseLimitReached) warnings.push({ code: 'anchors-majority-drifted' });
  const divergentItems = stages.flatMap(({ fit }) => findDivergentItems(fit));
  if (divergentItems.length > 0) warnings.push({ code: 'unbounded-slopes', parameters: { items: divergentItems } });
  warnings.push(...checkReliability(scoredStage.fit));
  const emConverged = stages.every(({ fit }) => fit.converged);
  if (!emConverged) {
    warnings.push({ code: 'calibration-not-converged', parameters: { maxIterations: settings.maxIterations } });
  }
  let converged = emConverged && divergentItems.length === 0;

  if (converged && settings.standardErrors && settings.method === 'em') {
    for (const stage of stages) converged &&= await addStandardErrors(state, link, stage, plan, control);
    if (!converged) warnings.push({ code: 'information-not-positive-definite' });
  }
  const { items, populations } = state;
  const estimates = { items, ...(populations && { populations }), ...(link && { link }) };
  const { forms, blank = 'omitted', missing = [], id } = responses.reading;
  return {
    formatVersion: CALIBRATION_FORMAT_VERSION,
    converged,
    logLikelihood: scoredStage.fit.logLikelihood,
    iterations: initialStage.fit.iterations,
    examinees: countRespondents(scoredStage.fit.answers),
    freeParameters: countFreeParameters(scoredStage),
    settings,
    population: state.population,
    blank,
    missing,
    ...(id !== undefined && { id }),
    ...(forms && { forms }),
    ...(populations && converged && settings.standardErrors
      ? addPopulationErrors(scoredStage, items, link)
      : estimates),
    ...(anchors && createBankField(items, listBankItems(anchors))),
    ...createWarningFields(warnings),
  };
}
