import { checkSampleSize, contributesToAbility, fitDomainModel } from '@itemwise/estimation';
import { countRespondents, type Responses } from '@itemwise/responses';
import type { Calibration, Control, Item, QMatrix } from '@itemwise/schemas';
import { collapseOptionRows, groupRowsByItem, mergeRows } from '../q-matrix/rows';

/**
 * Assigns each item to the attribute that it requires at the highest level. Items without a choice go first, and a tie
 * goes to the attribute with the fewest items so far.
 */
export function assignItemsToAttributes(qMatrix: QMatrix, items: readonly Item[]): Map<string, string> {
  const choices = Array.from(groupRowsByItem(collapseOptionRows(qMatrix, items)), ([item, rows]) => {
    const levels = mergeRows(rows.map((row) => row.levels));
    return { item, candidates: [...levels.keys()].filter((k) => levels[k] === Math.max(1, ...levels)) };
  });
  const itemCounts = qMatrix.attributes.map(() => 0);
  const attributeByItem = new Map<string, string>();
  for (const { item, candidates } of choices.sort((left, right) => left.candidates.length - right.candidates.length)) {
    const chosen = candidates.toSorted((k, l) => itemCounts[k] - itemCounts[l]).at(0);
    if (chosen === undefined) continue;
    itemCounts[chosen]++;
    attributeByItem.set(item, qMatrix.attributes[chosen]);
  }
  return attributeByItem;
}

/** Gives `calibration` a domain model if it has none: on the items' domains or, without any, on their attributes. */
export async function ensureDomainModel(
  responses: Responses,
  calibration: Calibration,
  qMatrix: QMatrix,
  control: Control,
): Promise<Calibration> {
  if (calibration.domainModel) return calibration;
  checkSampleSize(calibration.items.filter(contributesToAbility).length, countRespondents(responses));
  const declared = new Map(responses.items.flatMap(({ name, domain }) => (domain ? [[name, domain]] : [])));
  const domainByItem = declared.size > 0 ? declared : assignItemsToAttributes(qMatrix, calibration.items);
  const domainModel = await fitDomainModel(responses, calibration, domainByItem, control);
  return domainModel ? { ...calibration, domainModel } : calibration;
}
