// Chooses a window's anchors from the assessment's bank, and cross-checks the link.
import { adoptItemNames, calibrate, linkCalibrations, matchAnchors } from '@itemwise/estimation';
import { createNameFinder, recodeResponses, type Responses, selectExaminees } from '@itemwise/responses';
import { createRandom } from '@itemwise/numerics';
import {
  type AssessmentDefinition,
  type Calibration,
  type Control,
  InputError,
  type LinkingConstants,
} from '@itemwise/schemas';
import { buildItemBank } from './item-bank';

/** The separate calibration of the cross-check uses at most this many examinees. */
const MAX_CROSS_CHECK_EXAMINEES = 10_000;

export interface AnchorInput {
  definition: AssessmentDefinition;
  /** Calibrations on the assessment's scale. The first that has an item decides whether it is an anchor. */
  earlier: Calibration[];
  /** The items of `earlier` that are no anchors. */
  unlinkedItems: string[];
  /** Whether `earlier` is the window's own release, whose items have been adjudicated. */
  isSelfAnchored: boolean;
}

/** Returns the anchors, and the definition with only those settings of the anchors that apply to this window. */
export function selectAnchors(
  { items }: Responses,
  input: AnchorInput,
): { definition: AssessmentDefinition; anchors?: Calibration } {
  const { definition, earlier, isSelfAnchored } = input;
  const { anchorItems, drift, ...calibration } = definition.calibration;
  const storedBank = buildItemBank({ ...input, uploaded: definition.anchors });
  if (!storedBank) return { definition: { ...definition, calibration } };
  const bank = adoptItemNames(storedBank, items);
  const { anchors: matches, changed } = matchAnchors(items, bank);
  // Items that the programme changed deliberately are excluded from the anchors, so that they raise no warning.
  const excludesChanged = earlier.length > 0 && matches.some(Boolean);
  const anchors = excludesChanged ? { ...bank, items: bank.items.filter(({ name }) => !changed.includes(name)) } : bank;
  if (!anchorItems) return { definition, anchors };
  // The list serves every window, so each takes the listed items that it has.
  const findMatch = createNameFinder(matches.flatMap((match) => match?.name ?? []));
  const usableItems = anchorItems.filter((name) => findMatch(name) >= 0);
  const listed = !isSelfAnchored && { anchorItems: usableItems.length > 0 ? usableItems : anchorItems };
  return { definition: { ...definition, calibration: { ...calibration, drift, ...listed } }, anchors };
}

/** Calibrates `responses` without anchors, and links them through `linked`'s. Undefined if they need anchors to be calibrated. */
export async function crossCheckLink(
  responses: Responses,
  linked: Calibration,
  { signal, threads }: Control,
): Promise<LinkingConstants | undefined> {
  const { anchorItems, drift, ...settings } = linked.settings;
  const sample =
    responses.ids.length > MAX_CROSS_CHECK_EXAMINEES
      ? selectExaminees(
          responses,
          createRandom(settings.seed).permutation(responses.ids.length).subarray(0, MAX_CROSS_CHECK_EXAMINEES).sort(),
        )
      : responses;
  const anchors = linked.items.filter(({ name }) => linked.link?.anchors.includes(name));
  // The calibrated items state their models, which the default `model` leaves as they are.
  const options = { ...settings, model: 'graded', method: 'em', standardErrors: false, signal, threads } as const;
  try {
    const { calibration } = await calibrate(
      recodeResponses(
        sample,
        linked.items.filter(({ status }) => status === 'scored'),
      ),
      options,
    );
    return calibration.converged
      ? linkCalibrations({ ...linked, items: anchors, bank: undefined }, calibration)
      : undefined;
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}
