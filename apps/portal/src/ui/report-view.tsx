import type { PropsWithChildren, ReactNode } from 'react';

/** Scopes `REPORT_STYLESHEET` to components from `@itemwise/reports`. With `scrollable`, tables get sticky headers. */
export function ReportView({ scrollable, children }: PropsWithChildren<{ scrollable?: boolean }>): ReactNode {
  return (
    <div className="iw">
      <div className={scrollable ? 'iw-long' : undefined}>{children}</div>
    </div>
  );
}
