import type { ReportData } from '@itemwise/schemas';
import { useQueries } from '@tanstack/react-query';
import { useMemo } from 'react';
import { api, IMMUTABLE_QUERY_OPTIONS } from '../api';
import type { QueryState } from '../ui/query-boundary';

export type Findings = Pick<ReportData, 'calibration' | 'review' | 'diagnosis'>;

/** Fetches a run's calibration, review and diagnosis. Their size is independent of the examinee count. */
export function useFindings(runId: string): QueryState<Findings> {
  const queries = useQueries({
    queries: [
      api.runs.calibration.queryOptions({ runId }, IMMUTABLE_QUERY_OPTIONS),
      api.runs.review.queryOptions({ runId }, IMMUTABLE_QUERY_OPTIONS),
      api.runs.diagnosis.queryOptions({ runId }, IMMUTABLE_QUERY_OPTIONS),
    ],
  });
  const [{ data: calibration }, { data: review }, { data: diagnosis }] = queries;
  const data = useMemo(
    () =>
      [calibration, review, diagnosis].includes(undefined)
        ? undefined
        : { calibration: calibration ?? undefined, review: review ?? undefined, diagnosis: diagnosis ?? undefined },
    [calibration, review, diagnosis],
  );
  return {
    data,
    error: queries.find(({ error }) => error)?.error,
    refetch: () => Promise.all(queries.map(({ refetch }) => refetch())),
  };
}
