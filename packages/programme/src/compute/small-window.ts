// A window that is too small to calibrate, such as a make-up sitting, is scored on the parameters of its anchors.
import { matchAnchors, MIN_CALIBRATION_EXAMINEES } from '@itemwise/estimation';
import { countRespondents, type Responses, tallyItems } from '@itemwise/responses';
import { type Calibration, createWarningFields, type Message } from '@itemwise/schemas';

/** Below this number of examinees, the group's mean and SD and the anchors' drift cannot be estimated usefully. */
const MIN_LINKING_EXAMINEES = 30;
const MIN_ANCHOR_COUNT = 3;

/** Returns `bank`'s parameters on the items of `responses`, or undefined if the responses are to be calibrated. */
export function createSmallWindowCalibration(
  responses: Responses,
  bank: Calibration | undefined,
): Calibration | undefined {
  const examinees = countRespondents(responses);
  if (!bank || examinees >= MIN_LINKING_EXAMINEES) return undefined;
  const { anchors } = matchAnchors(responses.items, bank);
  const tallies = tallyItems(responses);
  const anchorNames = anchors.flatMap((anchor) => anchor?.name ?? []);
  const otherNames = responses.items.flatMap(({ name, status }, j) =>
    status === 'scored' && !anchors[j] && tallies[j].answers > 0 ? name : [],
  );
  if (anchorNames.length < MIN_ANCHOR_COUNT || (otherNames.length > 0 && examinees >= MIN_CALIBRATION_EXAMINEES))
    return undefined;
  const warnings: Message[] =
    otherNames.length > 0
      ? [{ code: 'uncalibrated-few-answers', parameters: { items: otherNames, minimum: MIN_CALIBRATION_EXAMINEES } }]
      : [];
  const { forms, blank = 'omitted', missing = [], id } = responses.reading;
  return {
    ...bank,
    converged: true,
    logLikelihood: 0,
    iterations: 0,
    examinees,
    freeParameters: 0,
    link: { anchors: anchorNames, released: [] },
    forms,
    blank,
    missing,
    id,
    items: responses.items.map((item, j) => anchors[j] ?? { ...item, answers: tallies[j].answers, parameters: [] }),
    bank: undefined,
    populations: undefined,
    posterior: undefined,
    ...createWarningFields(warnings),
  };
}
