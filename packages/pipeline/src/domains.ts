import { fitDomainModel } from '@itemwise/estimation';
import type { Responses } from '@itemwise/responses';
import {
  type Calibration,
  type Control,
  createWarningFields,
  type DomainModel,
  listWarnings,
  type Message,
} from '@itemwise/schemas';

/** Gives the calibration's items the domains that `responses` declare now. An anchor may have had another. */
function assignDomains(calibration: Calibration, { items }: Pick<Responses, 'items'>): Calibration {
  const domainByItem = new Map(items.map(({ name, domain }) => [name, domain]));
  return {
    ...calibration,
    items: calibration.items.map(({ domain: earlierDomain, ...item }) => {
      const domain = domainByItem.has(item.name) ? domainByItem.get(item.name) : earlierDomain;
      return domain === undefined ? item : { ...item, domain };
    }),
  };
}

function mapItemsToDomains({ items }: Pick<Responses, 'items'>): Map<string, string> {
  return new Map(items.flatMap(({ name, domain }) => (domain ? [[name, domain] as const] : [])));
}

/** Sets the calibration's domain model, and warns of the domains in `domainByItem` that it lacks. */
function setDomainModel(
  { domainModel: earlierModel, ...calibration }: Calibration,
  domainModel: DomainModel | undefined,
  domainByItem: Map<string, string>,
): Calibration {
  const names = [...new Set(domainByItem.values()).difference(new Set(domainModel?.domains.map(({ name }) => name)))];
  const warnings: Message[] = [];
  if (names.length > 0) warnings.push({ code: 'domains-not-fitted', parameters: { names } });
  if (domainModel?.converged === false) warnings.push({ code: 'domains-not-converged' });
  return {
    ...calibration,
    ...(domainModel && { domainModel }),
    ...(warnings.length > 0 && createWarningFields([...listWarnings(calibration), ...warnings])),
  };
}

/** Adds the model of the items' domains, if they have any. The overall calibration stays as it is. */
export async function attachDomainModel(
  responses: Responses,
  overall: Calibration,
  anchors: Calibration | undefined,
  control: Control,
): Promise<Calibration> {
  const calibration = assignDomains(overall, responses);
  const domainByItem = mapItemsToDomains(responses);
  const domainModel = await fitDomainModel(responses, calibration, domainByItem, { anchors, ...control });
  return setDomainModel(calibration, domainModel, domainByItem);
}

/** For responses that are too few to fit: keeps the saved domain model if its items are unchanged and in the same domains. */
export function adoptDomainModel(responses: Responses, saved: Calibration): Calibration {
  const calibration = assignDomains(saved, responses);
  const fittedDomains = new Map(
    saved.domainModel?.domains.flatMap(({ name, items }) => items.map((item) => [item.name, name])),
  );
  const fittedItems = calibration.items.filter(({ name, status }) => status === 'scored' && fittedDomains.has(name));
  const isApplicable =
    fittedItems.length > 0 &&
    fittedItems.every(({ name, domain, parameters }) => parameters.length > 0 && domain === fittedDomains.get(name));
  return setDomainModel(calibration, isApplicable ? saved.domainModel : undefined, mapItemsToDomains(responses));
}
