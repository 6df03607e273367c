import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { getErrorCode, isOutage } from '../api';
import { Failure } from './failure';

export interface QueryState<Data> {
  data: Data | undefined;
  error: unknown;
  refetch(): Promise<unknown>;
}

interface QueryBoundaryProps<Data extends unknown[]> {
  queries: [...{ [Index in keyof Data]: QueryState<Data[Index]> }];
  children: (...data: Data) => ReactNode;
}

export function LoadingIndicator({ children = 'Loading…' }: { children?: ReactNode }): ReactNode {
  return (
    <p className="waiting" role="status">
      {children}
    </p>
  );
}

/** Renders its children once every query has data. During an outage it keeps the stale content, under a notice. */
export function QueryBoundary<Data extends unknown[]>({ queries, children }: QueryBoundaryProps<Data>): ReactNode {
  const all: QueryState<unknown>[] = queries;
  const failed = all.filter(({ error }) => error);
  const error = failed.at(0)?.error as Error | undefined;
  // The content of an ended session stays mounted, hidden by `SessionGate`, until its user signs in again.
  const isRecoverable = isOutage(error) || getErrorCode(error) === 'UNAUTHORIZED';
  const ready = all.every(({ data }) => data !== undefined) && (!error || isRecoverable);
  return (
    <>
      <Failure error={error} title={ready ? 'This may be out of date' : 'This could not be shown'}>
        {isRecoverable ? (
          <button onClick={() => failed.forEach((query) => void query.refetch())}>Try again</button>
        ) : (
          <Link href="/">Go to the home page</Link>
        )}
      </Failure>
      {ready ? children(...(all.map(({ data }) => data) as Data)) : !error && <LoadingIndicator />}
    </>
  );
}
