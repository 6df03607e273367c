// A domain that grew more than the others makes all its anchors seem easier, although none has changed.
import type { CalibratedItem, Control, DomainModel, Item } from '@itemwise/schemas';
import type { CalibrationPlan } from '../calibration/plan';
import type { CalibrationState } from '../calibration/problem';
import { fitStage } from '../calibration/stage';
import { isAnchor } from './anchors';
import { MIN_TESTABLE_ANCHORS, releaseDriftingAnchors } from './drift';

/** Gives the anchors their parameters in the earlier model of `domain`, if it has them all. They fit its items better. */
function applyDomainParameters(
  items: CalibratedItem[],
  domain: string | undefined,
  model: DomainModel | undefined,
): CalibratedItem[] {
  const earlierItems = model?.domains.find(({ name }) => name === domain)?.items;
  const parametersByName = new Map(earlierItems?.map(({ name, parameters }) => [name, parameters]));
  if (!items.every((item) => !isAnchor(item) || parametersByName.has(item.name))) return items;
  return items.map((item) => {
    const parameters = isAnchor(item) && parametersByName.get(item.name);
    return parameters ? { ...item, parameters: parameters.map((each) => ({ ...each, held: 'anchor' })) } : item;
  });
}

/** Links each domain of `declaredItems` on its own, and returns the shift there of each anchor that holds, by name. */
export async function listAnchorsStableInDomain(
  plan: CalibrationPlan,
  state: CalibrationState,
  declaredItems: readonly Item[],
  earlierModel: DomainModel | undefined,
  control: Control,
): Promise<Map<string, number>> {
  const stableShifts = new Map<string, number>();
  const domains = new Set(declaredItems.map(({ domain }) => domain));
  for (const domain of domains.size > 1 ? domains : []) {
    const members = state.items.map((item, j): CalibratedItem =>
      declaredItems[j].domain === domain ? item : { ...item, status: 'dropped', parameters: [] },
    );
    if (members.filter((item, j) => isAnchor(item) && plan.tallies[j].answers > 0).length < MIN_TESTABLE_ANCHORS)
      continue;
    const items = applyDomainParameters(members, domain, earlierModel);
    const settings = { ...state.settings, drift: 'release' as const };
    const stage = await fitStage(plan.responses, { ...state, items, settings }, 'scored', control);
    const { link, releaseLimitReached } = await releaseDriftingAnchors(plan.responses, stage, plan, control);
    if (!releaseLimitReached) for (const { item, shift } of link.shifts ?? []) stableShifts.set(item, shift);
  }
  return stableShifts;
}
