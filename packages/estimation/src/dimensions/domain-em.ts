import type { FittedItem } from '@itemwise/model';
import { runEm, sum } from '@itemwise/numerics';
import { type Control, reportProgressAndYield } from '@itemwise/schemas';
import type { Answers } from '../e-step/answers';
import { selectLongestForms } from '../e-step/quadrature-grid';
import type { DomainDistribution } from './domain-distribution';
import { DomainEStep } from './domain-e-step';
import type { DomainSpaces } from './domain-spaces';
import { computeGridHalfWidth, createDomainGrid } from './domain-tables';
import { joinVectors } from './matrices';

interface DomainProblem {
  answers: Answers;
  domainItems: readonly (readonly number[])[];
  spaces: DomainSpaces;
  distribution: DomainDistribution;
  /** The starting point of `spaces`. */
  start: Float64Array;
}

export interface DomainFit {
  /** The point of `spaces`, and the parameters of `distribution`. */
  point: Float64Array;
  parameters: Float64Array;
  /** Every item on its domain's standard scale. */
  items: FittedItem[];
  logLikelihood: number;
  iterations: number;
  converged: boolean;
}

/** EM stops when a step's gain is below the total or the per-examinee tolerance. Estimates then err by about 10⁻³. */
const TOLERANCE = { total: 1e-4, perExaminee: 2e-8 };

/** Finds the mode of the domain model's marginal posterior, by EM with expectation propagation as its E-step. */
export async function fitDomainsByEm(
  { answers, domainItems, spaces, distribution, start }: DomainProblem,
  options: Control & { maxIterations: number },
): Promise<DomainFit> {
  const split = (vector: Float64Array): Float64Array[] => [vector.slice(0, spaces.size), vector.slice(spaces.size)];
  const models = spaces.getItems(start).map(({ model }) => model);
  const design = { domainItems, forms: selectLongestForms(answers.forms) };
  using eStep = new DomainEStep(answers, models, domainItems, options.threads);
  const tolerance = Math.max(TOLERANCE.total, TOLERANCE.perExaminee * answers.examineeForms.length);
  const result = await runEm(
    {
      start: joinVectors([start, distribution.start]),
      tolerance,
      maxIterations: options.maxIterations,
      async computeStep(vector) {
        const [point, parameters] = split(vector);
        const items = spaces.getItems(point);
        const priors = distribution.getPriors(parameters);
        const variances = priors.map(({ covariance }) => covariance[0]);
        const narrowest = priors[variances.indexOf(Math.min(...variances))];
        const halfWidth = computeGridHalfWidth(
          priors.flatMap(({ mean }) => [...mean]),
          variances.map(Math.sqrt),
        );
        const grid = createDomainGrid(items, design, narrowest.covariance, halfWidth);
        const { expectations, latent } = await eStep.run({ values: items.map(({ values }) => values), grid, priors });
        const logPrior = spaces.updatePrior(point, expectations, grid) + distribution.computeLogPrior(parameters);
        const itemUpdate = spaces.updateItems(point, expectations, grid);
        const update = distribution.updateParameters(parameters, latent, itemUpdate.shiftPrior, itemUpdate.scalePrior);
        const next = joinVectors([spaces.rescalePoint(itemUpdate.next, update.shifts, update.sds), update.next]);
        const scales = joinVectors([itemUpdate.scales, update.scales]);
        // The gain is that of the net step. Where a site's precision is bounded, the items' step and the rescaling
        // cancel at the solution, though neither is 0.
        const gain = sum(next.map((value, p) => ((value - vector[p]) * scales[p]) ** 2)) / 2;
        spaces.recordGain(gain);
        // The sites lag the parameters, so the objective is approximate until the steps vanish.
        return {
          objective: expectations.logLikelihood[0] + logPrior,
          items,
          logLikelihood: expectations.logLikelihood[0],
          next,
          scales,
          gain,
          isApproximate: gain >= tolerance,
        };
      },
      projectPoint(extrapolated, emUpdate) {
        const [point, parameters] = split(extrapolated);
        const [emPoint, emParameters] = split(emUpdate);
        return joinVectors([
          spaces.projectPoint(point, emPoint),
          distribution.projectParameters(parameters, emParameters),
        ]);
      },
    },
    (fraction) => reportProgressAndYield(options, 'Calibrating domains', fraction),
  );
  const [point, parameters] = split(result.point);
  const { iterations, converged } = result;
  const { items, logLikelihood } = result.step;
  return { point, parameters, items, logLikelihood, iterations, converged };
}
