import type { FittedItem } from '@itemwise/model';
import type { Responses } from '@itemwise/responses';
import type { Calibration, Control, DomainModel, FittedDomain, Population } from '@itemwise/schemas';
import { type CalibrationProblem, createCalibrationProblem } from '../calibration/problem';
import { listPopulations } from '../e-step/answers';
import { measurePopulations } from '../populations/sample-sizes';
import { contributesToAbility } from '../scoring/calibration-scale';
import { assessAddedValue } from './added-value';
import { type DomainAnchors, locateDomain, matchDomainAnchors } from './domain-anchors';
import { DomainDistribution } from './domain-distribution';
import { type DomainFit, fitDomainsByEm } from './domain-em';
import { DomainSpaces } from './domain-spaces';

export interface DomainModelOptions extends Control {
  /** The calibration that `calibration` was linked to. Its domain model, if it has one, fixes the domains' scales. */
  anchors?: Calibration;
}

/** A domain that has calibrated items. */
interface PlannedDomain {
  name: string;
  /** Ascending indices of the problem's items. */
  items: number[];
  anchors: DomainAnchors;
  /** The distribution over everyone that the domain gets unless anchors fix its scale. */
  population: Population;
}

/** Starts from the overall calibration's parameters. */
async function fitPlannedDomains(
  { answers, space, point }: CalibrationProblem,
  domains: readonly PlannedDomain[],
  distribution: DomainDistribution,
  options: Control & { maxIterations: number },
): Promise<DomainFit & { spaces: DomainSpaces }> {
  const { withinSd } = distribution;
  const overallValues = space.getItemValues(space.rescalePoint(point, 0, withinSd));
  const domainItems = domains.map(({ items }) => items);
  const specifications = domains.map(({ items, anchors, population }) => ({
    items,
    anchorValues: anchors,
    expectedScale: { mean: population.mean, sd: population.sd * withinSd },
  }));
  const spaces = new DomainSpaces(space, specifications);
  const start = spaces.createStartingPoint(overallValues);
  return { ...(await fitDomainsByEm({ answers, domainItems, spaces, distribution, start }, options)), spaces };
}

/** The parameters of `item`, whose standard scale is `scale` on the reporting scale. An anchor keeps its own exactly. */
function reportParameters(
  { model, values }: FittedItem,
  { mean, sd }: Population,
  anchorValues: Float64Array | undefined,
): FittedDomain['items'][number]['parameters'] {
  const estimates = model.reportEstimates(anchorValues ?? model.rescale(values, -mean / sd, 1 / sd));
  return estimates.map(({ name, estimate }) => ({ name, estimate }));
}

/**
 * Fits correlated dimensions to the responses that `calibration` was estimated from, under its settings. Each scored item
 * measures the domain that `domainByItem` gives its name, and items without one are left out. Domains follow the map's
 * order. Returns undefined unless at least two domains have calibrated items.
 */
export async function fitDomainModel(
  responses: Responses,
  calibration: Calibration,
  domainByItem: ReadonlyMap<string, string>,
  { anchors, ...control }: DomainModelOptions = {},
): Promise<DomainModel | undefined> {
  const { priors, maxIterations } = calibration.settings;
  const items = calibration.items.filter((item) => contributesToAbility(item) && domainByItem.has(item.name));
  const domains: PlannedDomain[] = [];
  for (const name of new Set(domainByItem.values())) {
    const indices = [...items.keys()].filter((j) => domainByItem.get(items[j].name) === name);
    if (indices.length === 0) continue;
    const members = indices.map((j) => items[j]);
    const population = await locateDomain(name, members, responses, calibration, { anchors, ...control });
    domains.push({
      name,
      items: indices,
      anchors: matchDomainAnchors(name, members, calibration, anchors),
      population,
    });
  }
  const size = domains.length;
  if (size < 2) return undefined;

  const problem = createCalibrationProblem(responses, { ...calibration, items }, 'scored', () => false);
  const { answers, space, point } = problem;
  const { proportions } = measurePopulations(answers);
  const distribution = new DomainDistribution(size, listPopulations(answers), proportions, priors);
  const fit = await fitPlannedDomains(problem, domains, distribution, { ...control, maxIterations });

  const covariance = distribution.computeTotalCovariance(fit.parameters);
  // Each domain's standard scale, on the reporting scale.
  const scales = fit.spaces.splitPoint(fit.point).map((domainPoint, d): Population => {
    const { mean, sd } = domains[d].population;
    const domainSpace = fit.spaces.spaces[d];
    if (domainSpace.linked) return domainSpace.getPopulation(domainPoint);
    return { mean, sd: sd / Math.sqrt(covariance[d * (size + 1)]) };
  });
  const addedValues = assessAddedValue({
    answers,
    domainItems: domains.map((domain) => domain.items),
    items: fit.items,
    overallItems: space.getItemValues(point).map((values, j) => ({ model: space.items[j].model, values })),
    covariance,
  });
  const populationPriors = distribution.getPriors(fit.parameters);
  const populations = (answers.priors && calibration.populations)?.map(({ name }, g) => ({
    name,
    means: scales.map(({ mean, sd }, d) => mean + sd * populationPriors[g].mean[d]),
  }));
  return {
    domains: domains.map((domain, d) => ({
      name: domain.name,
      items: domain.items.map((j, k) => ({
        name: items[j].name,
        parameters: reportParameters(fit.items[j], scales[d], domain.anchors[k]),
      })),
      anchorCount: domain.anchors.filter(Boolean).length,
      ...addedValues[d],
    })),
    means: scales.map(({ mean }) => mean),
    covariance: scales.map((row, d) => scales.map((column, e) => row.sd * column.sd * covariance[d * size + e])),
    ...(populations && { populations }),
    converged: fit.converged,
    iterations: fit.iterations,
    logLikelihood: fit.logLikelihood,
  };
}
