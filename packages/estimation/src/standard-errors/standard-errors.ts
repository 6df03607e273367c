import { computeDifficulty, type FittedItem } from '@itemwise/model';
import { computeKishFactor, dot, sum } from '@itemwise/numerics';
import type { Control, Population } from '@itemwise/schemas';
import type { EmFit } from '../calibration/fit-by-em';
import { computeDenseCovariance, type CovarianceFunction } from './covariance';
import { computeStructuredCovariance } from './structured-covariance';

export interface StandardErrors {
  /** For each item, in the order of its `report`, on the reporting scale. */
  items: number[][];
  /** For each item, that of its difficulty, if its model has one. */
  difficulties: (number | undefined)[];
  /** Standard errors of the group's mean and SD, in an anchored calibration. */
  population?: Population;
}

/** The dense information matrix for this many values takes about 400 MB. */
const MAX_DENSE_VALUE_COUNT = 4000;

function listEstimates({ model, values }: FittedItem): number[] {
  return model.reportEstimates(values).map(({ estimate }) => estimate);
}

function listDifficulty({ model, values }: FittedItem): number[] {
  return [computeDifficulty(model.item, model.reportEstimates(values)) ?? NaN];
}

/** The delta method, through `listQuantities` and the link. */
function computeReportedErrors(
  { space, point }: EmFit,
  j: number,
  covariance: CovarianceFunction,
  listQuantities: (item: FittedItem) => number[] = listEstimates,
): number[] {
  const coordinates = [
    ...Array(space.sharedCount).keys(),
    ...space.items[j].specific.map(({ coordinateIndex }) => coordinateIndex),
  ];
  const perturbedPoint = point.slice();
  const computeReportedEstimates = (p: number, delta: number): number[] => {
    perturbedPoint[p] = point[p] + delta;
    const item = space.getReportedItem(perturbedPoint, j);
    perturbedPoint[p] = point[p];
    return listQuantities(item);
  };
  const step = 1e-5;
  const jacobian = coordinates.map((p) => {
    const below = computeReportedEstimates(p, -step);
    return computeReportedEstimates(p, step).map((above, e) => (above - below[e]) / (2 * step));
  });
  const block = coordinates.map((first) => coordinates.map((second) => covariance(first, second)));
  return (jacobian[0] ?? []).map((_, e) => {
    const gradient = jacobian.map((column) => column[e]);
    return Math.sqrt(
      Math.max(
        0,
        dot(
          gradient,
          block.map((row) => dot(row, gradient)),
        ),
      ),
    );
  });
}

/**
 * Whether to invert the dense information matrix. The cost limit is higher for short tests and booklet designs, where
 * the structured inverse is less accurate. The 3PL needs it at any sample size: an easy item's guessing parameter is so
 * weakly identified that an approximation can double its standard error.
 */
function needsDenseInformation({ space, answers }: EmFit): boolean {
  const examineeCount = answers.examineeForms.length;
  const itemsPerExaminee = answers.cells.length / examineeCount;
  // With only shared coordinates, the structured inverse is exact.
  if (space.size === space.sharedCount) return false;
  // An anchor's values cost as much as those that are estimated.
  const valueCount = sum(space.items.map(({ offsets }) => offsets.length));
  const parametersPerExaminee = (valueCount * itemsPerExaminee) / space.items.length;
  const multiplicationCount =
    examineeCount * parametersPerExaminee * (parametersPerExaminee / 2 + 20) + space.size ** 3 / 9;
  const hasGuessingParameters = space.items.some(({ model, specific }) => !model.logConcave && specific.length > 0);
  if (hasGuessingParameters && itemsPerExaminee < 300 && valueCount <= MAX_DENSE_VALUE_COUNT) return true;
  const isBookletDesign = answers.forms.length > 1 && answers.forms.length * 20 <= examineeCount;
  return multiplicationCount <= (isBookletDesign || itemsPerExaminee < 35 ? 1e9 : 2e7);
}

/** Computes standard errors from the observed information. Returns undefined unless that is positive definite. */
export async function computeStandardErrors(
  fit: EmFit,
  control: Control = {},
  useDenseInformation: boolean = needsDenseInformation(fit),
): Promise<StandardErrors | undefined> {
  const { space, answers } = fit;
  const inverse = await (useDenseInformation ? computeDenseCovariance : computeStructuredCovariance)(fit, control);
  if (!inverse) {
    // EM maximizes with the class means of a hierarchical prior fixed, so only then must the curvature be definite.
    const conditionalPrior = space.prior.removeCorrection();
    if (!conditionalPrior) return undefined;
    space.prior = conditionalPrior;
    return computeStandardErrors(fit, control, useDenseInformation);
  }
  const designEffect = computeKishFactor(answers.weights);
  const covariance: CovarianceFunction = (first, second) => designEffect * inverse(first, second);
  return {
    items: space.itemsToFit.map(({ fixed }, j) => (fixed ? [] : computeReportedErrors(fit, j, covariance))),
    difficulties: space.itemsToFit.map(({ fixed }, j) =>
      fixed || Number.isNaN(listDifficulty(space.getReportedItem(fit.point, j))[0])
        ? undefined
        : computeReportedErrors(fit, j, covariance, listDifficulty).find(Number.isFinite),
    ),
    ...(space.linked && { population: { mean: Math.sqrt(covariance(0, 0)), sd: Math.sqrt(covariance(1, 1)) } }),
  };
}
