import type { ScoringScale } from './scoring-scale';
import { restoreFittedItem } from '@itemwise/model';
import type { CalibratedItem, Calibration, OmitCredit } from '@itemwise/schemas';

export function contributesToAbility({ status, parameters }: CalibratedItem): boolean {
  return status === 'scored' && parameters.length > 0;
}

/** Creates the scoring scale on `items`, which must have parameters: by default, all that contribute to ability. */
export function createScoringScale(
  calibration: Calibration,
  omitCredit: OmitCredit,
  items: readonly CalibratedItem[] = calibration.items.filter(contributesToAbility),
): ScoringScale {
  const indexByName = new Map(items.map(({ name }, j) => [name, j]));
  return {
    items: items.flatMap((item) => restoreFittedItem(item, calibration.settings) ?? []),
    population: calibration.population,
    omitCredit,
    hasIndividualForms: calibration.blank === 'not-administered',
    forms: calibration.forms?.map((form) => form.items.flatMap((name) => indexByName.get(name) ?? [])),
  };
}
