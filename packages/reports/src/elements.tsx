import type { FlagSeverity } from '@itemwise/schemas';
import type { PropsWithChildren, ReactNode } from 'react';

/** Renders an item's name, as a link to its details if it has any. */
export type ItemLinkRenderer = (item: string) => ReactNode;

export function Note({ children }: PropsWithChildren): ReactNode {
  return <p className="iw-note">{children}</p>;
}

/** A responsive grid with one cell per child element. */
export function ReportColumns({ children }: PropsWithChildren): ReactNode {
  return <div className="iw-columns">{children}</div>;
}

export function Disclosure({ summary, children }: PropsWithChildren<{ summary: ReactNode }>): ReactNode {
  return (
    <details>
      <summary>{summary}</summary>
      {children}
    </details>
  );
}

/** A horizontally scrollable container. It is focusable, for keyboard scrolling. */
export function ScrollRegion({ label, children }: PropsWithChildren<{ label: string }>): ReactNode {
  return (
    <div className="iw-scroll" role="group" aria-label={label} tabIndex={0}>
      {children}
    </div>
  );
}

export function StatisticList({ children }: PropsWithChildren): ReactNode {
  return <dl className="iw-tiles">{children}</dl>;
}

export function Statistic({ label, value }: { label: string; value: string }): ReactNode {
  return (
    <div>
      <dt>{label}</dt>
      <dd>{value}</dd>
    </div>
  );
}

const SEVERITY_SYMBOLS: Record<FlagSeverity, string> = { problem: '✖', warning: '▲', note: '○' };

export function SeverityBadge({ severity, children }: PropsWithChildren<{ severity: FlagSeverity }>): ReactNode {
  return (
    <span className={`iw-badge iw-badge-${severity}`}>
      <span role="img" aria-label={severity}>
        {SEVERITY_SYMBOLS[severity]}
      </span>{' '}
      {children}
    </span>
  );
}
