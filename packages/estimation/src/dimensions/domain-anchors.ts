// Links each domain to an earlier domain model.
import { collapseKeyedItem, restoreFittedItem } from '@itemwise/model';
import type { Responses } from '@itemwise/responses';
import type { CalibratedItem, Calibration, Control, Population } from '@itemwise/schemas';
import { fitStage } from '../calibration/stage';
import { isAnchor } from '../linking/anchors';
import { MIN_TESTABLE_ANCHORS } from '../linking/drift';

/** For each of a domain's items, its earlier values on the reporting scale if it is an anchor. */
export type DomainAnchors = (Float64Array | undefined)[];

/**
 * The distribution that the overall calibration predicts for the domain `name`. It keeps the domain's earlier distance
 * from the overall mean, and its earlier ratio to the overall SD.
 */
function predictDomainPopulation(name: string, overall: Population, earlier?: Calibration): Population {
  const d = earlier?.domainModel?.domains.findIndex((domain) => domain.name === name) ?? -1;
  if (!earlier?.domainModel || d < 0) return overall;
  const { means, covariance } = earlier.domainModel;
  return {
    mean: overall.mean + means[d] - earlier.population.mean,
    sd: (overall.sd * Math.sqrt(covariance[d][d])) / earlier.population.sd,
  };
}

/**
 * The distribution that the domain `name` gets unless anchors of its own fix its scale. If the earlier calibration has no
 * model of it, as a table of parameters has not, the overall anchors among its `items` give its mean.
 */
export async function locateDomain(
  name: string,
  items: CalibratedItem[],
  responses: Responses,
  calibration: Calibration,
  { anchors, signal, threads }: Control & { anchors?: Calibration },
): Promise<Population> {
  const predicted = predictDomainPopulation(name, calibration.population, anchors);
  const hasEarlierModel = anchors?.domainModel?.domains.some((domain) => domain.name === name);
  if (hasEarlierModel || items.filter(isAnchor).length < MIN_TESTABLE_ANCHORS) return predicted;
  const { state } = await fitStage(responses, { ...calibration, items }, 'scored', { signal, threads });
  return { mean: state.population.mean, sd: predicted.sd };
}

/** The anchors of the overall calibration are those of their domain, if its earlier model has them. */
export function matchDomainAnchors(
  name: string,
  items: readonly CalibratedItem[],
  { settings }: Calibration,
  earlier?: Calibration,
): DomainAnchors {
  const earlierDomain = earlier?.domainModel?.domains.find((domain) => domain.name === name);
  return items.map((item) => {
    const parameters = isAnchor(item)
      ? earlierDomain?.items.find((other) => other.name === item.name)?.parameters
      : undefined;
    return parameters && restoreFittedItem(collapseKeyedItem({ ...item, parameters }), settings)?.values;
  });
}
