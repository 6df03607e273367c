import {
  type Calibration,
  createFlagKey,
  type DiagnosisModel,
  type FlagSeverity,
  listWarnings,
  type RenderedMessage,
  type RunFlag,
  type TestReview,
  UNCODED,
} from '@itemwise/schemas';

function listItemFlags(review: TestReview, severity: FlagSeverity): RunFlag[] {
  return review.items
    .filter(({ status }) => status === 'scored')
    .flatMap(({ item, flags }) =>
      flags
        .filter((flag) => flag.severity === severity)
        .map(({ code, parameters, message }) => ({
          key: createFlagKey({ code, parameters: { item } }),
          // A format-1 flag has no parameters, so its text cannot be rendered from its code.
          code: parameters ? code : UNCODED,
          parameters: parameters ?? {},
          message,
          item,
        })),
    );
}

function toWarningFlag(warning: RenderedMessage): RunFlag {
  // A format-1 warning has only its text, and keeps the key that format 1 gave it.
  const identity = warning.code === UNCODED ? { code: 'warning', parameters: { item: warning.message } } : warning;
  return { key: createFlagKey(identity), ...warning };
}

/** The findings that block automatic release, most severe first. Item flags of severity `note` are excluded. */
export function collectRunFlags(calibration: Calibration, review: TestReview, diagnosis?: DiagnosisModel): RunFlag[] {
  const warnings = [...listWarnings(calibration), ...(diagnosis ? listWarnings(diagnosis) : [])].map(toWarningFlag);
  const distinctWarnings = new Map(
    warnings.map((flag) => [JSON.stringify([flag.key, flag.parameters]), flag]),
  ).values();
  const testFlags = (review.flags ?? []).map(({ code, parameters, message }) =>
    toWarningFlag({ code, parameters, message }),
  );
  return [...testFlags, ...listItemFlags(review, 'problem'), ...distinctWarnings, ...listItemFlags(review, 'warning')];
}
