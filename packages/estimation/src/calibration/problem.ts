import { ParameterSpace } from './parameter-space';
import type { Answers } from '../e-step/answers';
import { collapseKeyedItem, collapseKeyedResponses, restoreFittedItem } from '@itemwise/model';
import { computeSamplingWeights, markSkippedItems, recodeResponses, type Responses } from '@itemwise/responses';
import { clamp } from '@itemwise/numerics';
import type { CalibratedItem, Calibration } from '@itemwise/schemas';
import { recodeOmissions } from '../e-step/omission-category';
import { isAnchor } from '../linking/anchors';
import { getCalibrationPriors } from '../populations/assignment';
import type { Shrinkage } from '../populations/normal-populations';

/** The fields of a complete or partial calibration that estimation reads. */
export interface CalibrationState extends Pick<Calibration, 'items' | 'settings' | 'population' | 'populations'> {
  /** The prior on `populations`, once a fit has estimated it. */
  shrinkage?: Shrinkage;
}

/** Scored items are fitted first. Pretest items are then fitted with those fixed, so they affect no score. */
export type CalibrationStage = 'scored' | 'pretest';

export interface CalibrationProblem {
  /** For each item of `space`, its index in the calibration. */
  indices: number[];
  answers: Answers;
  space: ParameterSpace;
  /** The point that corresponds to the items' current parameters. */
  point: Float64Array;
}

export function hasPretestItems({ items }: CalibrationState): boolean {
  return items.some(({ status, parameters }) => status === 'pretest' && parameters.length > 0);
}

/** Sets up one stage for EM or MCMC. `isFixed` says which of the scored items keep their parameters. */
export function createCalibrationProblem(
  responses: Responses,
  { items, settings, population, populations }: CalibrationState,
  stage: CalibrationStage,
  isFixed: (item: CalibratedItem) => boolean = stage === 'scored' ? isAnchor : () => true,
): CalibrationProblem {
  const indices = [...items.keys()].filter(
    (j) => items[j].parameters.length > 0 && (items[j].status === 'scored' || items[j].status === stage),
  );
  const stageItems = indices.map((j) => items[j]);
  const fitted = stageItems.flatMap((item) => restoreFittedItem(collapseKeyedItem(item), settings) ?? []);
  const space = new ParameterSpace(
    stageItems.map((item, k) => ({
      model: fitted[k].model,
      fixed: item.status === 'scored' && isFixed(item) ? fitted[k].values : undefined,
    })),
    settings.priors,
    stage === 'pretest' ? population : undefined,
    populations !== undefined,
  );
  const values = fitted.map(({ model, values }) => model.rescale(values, population.mean, population.sd));
  const countsOmissions = settings.omitCalibration === 'as-scored';
  const { forms, examineeForms, offsets, cells } = collapseKeyedResponses(
    recodeResponses(countsOmissions ? markSkippedItems(responses) : responses, stageItems),
  );
  const weights = computeSamplingWeights(responses, settings.weight);
  const priors = getCalibrationPriors(responses, { settings, population, populations });
  const answers = { forms, examineeForms, offsets, cells, weights, priors };
  return {
    indices,
    answers: countsOmissions ? recodeOmissions(answers, stageItems, settings.omitCredit) : answers,
    space,
    point: space.createPoint(values, population).map((value, p) => clamp(value, space.lower[p], space.upper[p])),
  };
}
