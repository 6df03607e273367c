import {
  CHANGE_KINDS,
  type ChangeKind,
  type ExamineeResult,
  formatInteger,
  MISSING_VALUE_TEXT,
  type Reporting,
  type ResultChange,
  type RunView,
} from '@itemwise/schemas';
import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import { buildHref } from '../query-string';
import { api } from '../api';
import { formatRawScore, formatScaleScore, formatSkillLevel } from '../results/format';
import { Select } from '../ui/fields';
import { QueryBoundary } from '../ui/query-boundary';
import { Tiles } from '../ui/page';
import { PAGED_QUERY_OPTIONS, Pager, usePaging } from '../ui/paging';
import { type Column, Table } from '../ui/table';
import { PassesLost } from './effect';

const CHANGE_KIND_LABELS: Record<ChangeKind, string> = {
  added: 'New',
  status: 'Status changes',
  rawScore: 'Raw score changes',
  scaleScore: 'Score changes',
  level: 'Level changes',
  profile: 'Skills change',
  passToFail: 'Passes that become fails',
  removed: 'Removed',
};

function PassToFailList({ runId, count }: { runId: string; count: number }): ReactNode {
  const { data: page } = useQuery(api.results.changes.queryOptions({ runId, kind: 'passToFail' }));
  return page && <PassesLost ids={page.entries.flatMap(({ after }) => after?.id ?? [])} count={count} />;
}

function ValueChange({ from, to }: { from?: string; to: string }): ReactNode {
  if (from === to) return <span className="quiet">{to}</span>;
  return (
    <>
      {from ?? MISSING_VALUE_TEXT}{' '}
      <span role="img" aria-label="becomes">
        →
      </span>{' '}
      <b>{to}</b>
    </>
  );
}

function buildChangeColumns(reporting: Reporting): (Column<ResultChange> | false)[] {
  const buildColumn = (heading: string, formatValue: (result: ExamineeResult) => string): Column<ResultChange> => ({
    heading,
    cell: ({ before, after }) => (
      <ValueChange
        from={before ? formatValue(before) : undefined}
        to={after ? formatValue(after) : MISSING_VALUE_TEXT}
      />
    ),
  });
  return [
    buildColumn('Score', (result) => formatScaleScore(result, reporting)),
    reporting.levels.length > 0 && buildColumn('Level', ({ level }) => level ?? MISSING_VALUE_TEXT),
    buildColumn('Raw score', formatRawScore),
    ...reporting.attributes.map((attribute) =>
      buildColumn(attribute.name, (result) => formatSkillLevel(result, attribute)),
    ),
  ];
}

/** Whose results differ from those of the run's baseline. */
export function Changes({ run: { id: runId, windowId } }: { run: RunView }): ReactNode {
  const [kind, setKind] = useState<ChangeKind>();
  const paging = usePaging(kind);
  const summary = useQuery(api.results.summary.queryOptions({ runId }));
  const changed = useQuery(
    api.results.changes.queryOptions({ runId, kind, cursor: paging.cursor, limit: 10 }, PAGED_QUERY_OPTIONS),
  );
  return (
    <QueryBoundary queries={[summary, changed]}>
      {({ changes, examinees, reporting }, page) => {
        if (!changes?.any) return <p>Nobody's result differs from before.</p>;
        const kinds = CHANGE_KINDS.filter(
          (each) => changes[each] > 0 || ((each === 'level' || each === 'passToFail') && reporting.levels.length > 0),
        );
        return (
          <>
            <Tiles
              entries={[
                ['Affected', `${formatInteger(changes.any)} of ${formatInteger(examinees)}`],
                ...kinds.map((each) => [CHANGE_KIND_LABELS[each], formatInteger(changes[each])] as const),
              ]}
            />
            {changes.passToFail > 0 && <PassToFailList runId={runId} count={changes.passToFail} />}
            <div className="toolbar">
              <Select
                label="Show"
                value={kind ?? ''}
                options={[['', 'Everyone affected'], ...kinds.map((each) => [each, CHANGE_KIND_LABELS[each]] as const)]}
                onChange={({ target }) => setKind(CHANGE_KINDS.find((each) => each === target.value))}
              />
            </div>
            <Table
              label="Affected examinees"
              grid
              rows={page.entries}
              empty="Nobody is affected in this way."
              columns={[
                {
                  heading: 'Examinee',
                  cell: ({ before, after }) =>
                    after ? (
                      <Link href={buildHref(`/windows/${windowId}/examinee`, { run: runId, id: after.id })}>
                        {after.id}
                      </Link>
                    ) : (
                      before?.id
                    ),
                },
                ...buildChangeColumns(reporting),
              ]}
            />
            <Pager paging={paging} page={page} />
          </>
        );
      }}
    </QueryBoundary>
  );
}
