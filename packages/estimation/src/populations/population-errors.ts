import { addInto, dot } from '@itemwise/numerics';
import type { CalibratedItem, Calibration, Link } from '@itemwise/schemas';
import type { FittedStage } from '../calibration/stage';
import { listPopulations } from '../e-step/answers';
import { LinkingModel } from './linking-model';
import { NEGLIGIBLE_PRECISION } from './normal-populations';

const DIFFERENCE_STEP = 1e-5;

/** The derivative of each reported estimate of the fit's item k when θ becomes θ + ε·(shift + scale·θ). */
function differentiateEstimates(
  { fit, state }: FittedStage,
  values: Float64Array,
  k: number,
  shift: number,
  scale: number,
): number[] {
  const { model } = fit.space.items[k];
  const { mean, sd } = state.population;
  const [below, above] = [-DIFFERENCE_STEP, DIFFERENCE_STEP].map((step) =>
    model.reportEstimates(model.rescale(model.rescale(values, step * shift, 1 + step * scale), -mean / sd, 1 / sd)),
  );
  return above.map(({ estimate }, p) => (estimate - below[p].estimate) / (2 * DIFFERENCE_STEP));
}

/**
 * Adds the error of the populations' estimates to the standard errors in `items` and `link`, which are conditional on
 * those estimates, and gives each population's mean a standard error. That one takes no credit for shrinkage.
 */
export function addPopulationErrors(
  stage: FittedStage,
  items: readonly CalibratedItem[],
  link: Link | undefined,
): Pick<Calibration, 'items' | 'link' | 'populations'> {
  const { fit, state, indices } = stage;
  const model = new LinkingModel(fit.answers, fit.space, fit.point);
  const { kishFactors } = model;
  const flatPrecisions = new Float64Array(model.size).fill(NEGLIGIBLE_PRECISION);
  const whitenFlat = model.createWhitening(flatPrecisions);
  const whiten = model.createWhitening(
    state.shrinkage?.precisions.map((precision, p) => precision / kishFactors[p >> 1]) ?? flatPrecisions,
  );
  const addError = (se: number, whitened: Float64Array): number => Math.sqrt(se ** 2 + dot(whitened, whitened));

  const adjustedItems = [...items];
  fit.space.getItemValues(fit.point).forEach((values, k) => {
    const item = items[indices[k]];
    if (item.parameters.every(({ se }) => se === undefined)) return;
    const shift = whiten(model.convertToParameters(model.itemDistortions[k].shift));
    const scale = whiten(model.convertToParameters(model.itemDistortions[k].scale));
    const byShift = differentiateEstimates(stage, values, k, 1, 0);
    const byScale = differentiateEstimates(stage, values, k, 0, 1);
    const parameters = item.parameters.map((parameter, p) => {
      if (parameter.se === undefined) return parameter;
      const whitened = shift.map((value, r) => byShift[p] * value + byScale[p] * scale[r]);
      return { ...parameter, se: addError(parameter.se, whitened) };
    });
    adjustedItems[indices[k]] = { ...item, parameters };
  });

  const overallSd = state.population.sd;
  const [anchorShift, anchorScale] = [model.anchorDistortion.shift, model.anchorDistortion.scale].map((coefficients) =>
    model.convertToParameters(coefficients).map((value) => overallSd * value),
  );
  const populations = state.populations?.map((population, g) => {
    const { mean } = listPopulations(fit.answers)[g];
    const coefficients = new Float64Array(model.size).with(2 * g, overallSd);
    addInto(coefficients, anchorShift, -1);
    addInto(coefficients, anchorScale, -mean);
    const linkError = Math.hypot(link?.meanSe ?? 0, mean * (link?.sdSe ?? 0));
    return { ...population, meanSe: addError(linkError, whitenFlat(coefficients)) };
  });
  const linkErrors = link?.meanSe !== undefined && {
    meanSe: addError(link.meanSe, whiten(anchorShift)),
    sdSe: addError(link.sdSe ?? 0, whiten(anchorScale)),
  };
  return { items: adjustedItems, populations, ...(link && { link: { ...link, ...linkErrors } }) };
}
