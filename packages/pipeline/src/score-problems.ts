import { analyseItems } from '@itemwise/item-analysis';
import { applyNotReached, type Responses } from '@itemwise/responses';
import {
  type BlankRule,
  type CalibratedItem,
  type Calibration,
  formatCount,
  formatMessage,
  listWarnings,
  type MessageContext,
  type RenderedMessage,
} from '@itemwise/schemas';

/** Further problems are only counted. */
const MAX_LISTED_PROBLEMS = 12;

export interface ScoreProblem extends RenderedMessage {
  item?: string;
}

/** Whether `warnings` say that the link to the earlier scale is in doubt. */
export function isLinkInDoubt(warnings: readonly Pick<RenderedMessage, 'code'>[]): boolean {
  return warnings.some(({ code }) => code === 'anchors-majority-drifted');
}

/** Whether scores on `calibration` must not be relied on: it did not converge, or its link is in doubt. */
export function isCalibrationUnreliable(calibration: Calibration): boolean {
  return !calibration.converged || isLinkInDoubt(listWarnings(calibration));
}

/** The flags of severity `problem` that the classical item analysis of `responses` raises, such as a likely miskey. */
export function findResponseProblems(
  responses: Responses,
  calibration: Calibration | undefined,
  notReached: BlankRule | undefined = calibration?.settings.notReached,
): ScoreProblem[] {
  // Without item parameters or a group column, the analysis reads only the calibration's items.
  const basis = calibration ?? {
    items: responses.items.map((item): CalibratedItem => ({ ...item, answers: 0, parameters: [] })),
  };
  const { flags = [], items } = analyseItems(applyNotReached(responses, { notReached }), basis as Calibration, {
    seed: 1,
  });
  const itemFlags = items.flatMap(({ item, status, flags }) =>
    status === 'scored' ? flags.map((flag) => ({ ...flag, item })) : [],
  );
  return [...flags, ...itemFlags]
    .filter(({ severity }) => severity === 'problem')
    .map((flag) => ({ ...flag, parameters: flag.parameters ?? {} }));
}

/** Returns a plain-text list of `problems`, or an empty string if there are none. */
export function describeScoreProblems(problems: readonly ScoreProblem[], context: MessageContext): string {
  if (problems.length === 0) return '';
  const lines = problems
    .slice(0, MAX_LISTED_PROBLEMS)
    .map((problem) => `  ${problem.item === undefined ? 'Warning' : problem.item}: ${formatMessage(problem, context)}`);
  const unlistedCount = problems.length - lines.length;
  if (unlistedCount > 0) lines.push(`  And ${formatCount(unlistedCount, 'other')}, which the review lists.`);
  return ['Check before you release these results:', ...lines].join('\n');
}
