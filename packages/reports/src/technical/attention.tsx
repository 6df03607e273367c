import {
  createFlagKey,
  FLAG_SEVERITIES,
  FLAG_TITLES,
  formatCount,
  formatDecimal,
  type FlagSeverity,
  listWarnings,
  type RenderedMessage,
  type ReportData,
  TEST_FLAG_TITLES,
  UNCODED,
} from '@itemwise/schemas';
import type { ReactNode } from 'react';
import { Disclosure, SeverityBadge, type ItemLinkRenderer } from '../elements';

/** Below this reliability, scores are too imprecise for decisions about individuals. */
const MIN_RELIABILITY = 0.7;
/** The codes of the calibration's warnings that call for a decision before scores are released. */
const CALIBRATION_PROBLEMS = new Set(['anchors-majority-drifted', 'low-reliability']);
/** Findings with the same title are collapsed when their count exceeds this. */
const MAX_EXPANDED_FINDINGS: Record<FlagSeverity, number> = { problem: 10, warning: 3, note: 0 };

type Analyses = Pick<ReportData, 'calibration' | 'review' | 'diagnosis'>;

interface Finding {
  severity: FlagSeverity;
  title: string;
  /** Absent if the finding concerns the whole test. */
  item?: string;
  message: string;
}

/** Identifies a warning by its code and subject. A format-1 warning has no code, so its text identifies it. */
function getWarningKey(warning: RenderedMessage): string {
  return warning.code === UNCODED ? warning.message : createFlagKey(warning);
}

function listTestFindings({ calibration, review, diagnosis }: Analyses): Finding[] {
  const findings: Finding[] = [];
  for (const [name, fit] of Object.entries({ calibration, diagnosis: diagnosis?.model })) {
    if (fit?.converged !== false) continue;
    const message = `The ${name} did not converge. Do not release results that rest on it.`;
    findings.push({ severity: 'problem', title: 'Not converged', message });
  }
  for (const { code, severity, message } of review?.flags ?? [])
    findings.push({ severity, title: TEST_FLAG_TITLES[code], message });
  const reliability = review?.reliability.empirical ?? review?.reliability.marginal ?? 1;
  if (reliability < MIN_RELIABILITY) {
    const message = `Reliability is ${formatDecimal(reliability)}, which is too low for decisions about individuals.`;
    findings.push({ severity: 'warning', title: 'Low reliability', message });
  }
  const calibrationWarnings = calibration ? listWarnings(calibration) : [];
  for (const { code, message } of calibrationWarnings) {
    findings.push({ severity: CALIBRATION_PROBLEMS.has(code) ? 'problem' : 'warning', title: 'Calibration', message });
  }
  // A diagnosis repeats the warnings of the calibration that it fitted.
  const calibrationKeys = new Set(calibrationWarnings.map(getWarningKey));
  for (const warning of diagnosis ? listWarnings(diagnosis.summary) : [])
    if (!calibrationKeys.has(getWarningKey(warning)))
      findings.push({ severity: 'warning', title: 'Diagnosis', message: warning.message });
  return findings;
}

function listItemFindings({ review, diagnosis }: Analyses): Finding[] {
  const flags = (review?.items ?? []).flatMap(({ item, flags }) => flags.map((flag) => ({ item, ...flag })));
  const flagFindings = Object.entries(FLAG_TITLES).flatMap(([code, title]) =>
    flags
      .filter((flag) => flag.code === code)
      .map(({ item, severity, message }) => ({ severity, title, item, message })),
  );
  const qMatrixFindings = (diagnosis?.model.validation?.findings ?? []).map(
    ({ item, attribute, stated, suggested }): Finding => ({
      severity: 'warning',
      title: 'Doubtful Q entry',
      item,
      message: `The responses suggest that it needs level ${suggested} of ${attribute}, not ${stated}.`,
    }),
  );
  return [...flagFindings, ...qMatrixFindings];
}

/** The list entries for `findings`, which all have the same severity and title. */
function FindingGroup({
  findings,
  renderItemLink,
}: {
  findings: Finding[];
  renderItemLink: ItemLinkRenderer;
}): ReactNode {
  const { severity, title } = findings[0];
  const badge = <SeverityBadge severity={severity}>{title}</SeverityBadge>;
  const isCollapsed = findings.length > MAX_EXPANDED_FINDINGS[severity];
  const entries = findings.map(({ item, message }, index) => (
    <li key={index}>
      {!isCollapsed && <>{badge} </>}
      {item !== undefined && <>{renderItemLink(item)}: </>}
      {message}
    </li>
  ));
  if (!isCollapsed) return entries;
  return (
    <li>
      <Disclosure
        summary={
          <>
            {badge} {formatCount(findings.length, 'finding')}
          </>
        }
      >
        <ul>{entries}</ul>
      </Disclosure>
    </li>
  );
}

function describeVerdict(problemCount: number, warningCount: number, isReviewed: boolean): string {
  if (problemCount > 0)
    return `${formatCount(problemCount, 'problem')} ${problemCount === 1 ? 'needs' : 'need'} a decision before scores are released.`;
  if (!isReviewed) return 'The items have not been reviewed.';
  return warningCount > 0
    ? 'Read the warnings before scores are released.'
    : 'Nothing was found that should hold up the scores.';
}

/** All warnings and item flags, ordered by severity and grouped by title. */
export function AttentionList({
  data,
  renderItemLink,
}: {
  data: Analyses;
  renderItemLink: ItemLinkRenderer;
}): ReactNode {
  const findings = [...listTestFindings(data), ...listItemFindings(data)];
  const bySeverity = Object.groupBy(findings, ({ severity }) => severity);
  const groups = FLAG_SEVERITIES.flatMap((severity) => [
    ...Map.groupBy(bySeverity[severity] ?? [], ({ title }) => title).values(),
  ]);
  const warningCount = bySeverity.warning?.length ?? 0;
  return (
    <div>
      <p>
        <strong>{describeVerdict(bySeverity.problem?.length ?? 0, warningCount, !!data.review)}</strong>
        {warningCount > 0 &&
          ` ${formatCount(warningCount, 'warning')} ${warningCount === 1 ? 'is' : 'are'} worth a look.`}
      </p>
      {groups.length > 0 && (
        <ul className="iw-findings">
          {groups.map((group, index) => (
            <FindingGroup key={index} findings={group} renderItemLink={renderItemLink} />
          ))}
        </ul>
      )}
    </div>
  );
}
