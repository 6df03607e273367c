import { formatInteger, hasEnded, type RunView } from '@itemwise/schemas';
import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { navigate } from 'wouter/use-browser-location';
import { formatPortalMessage } from '../messages';
import { useRole } from '../access/identity';
import { buildHref } from '../query-string';
import { api, client } from '../api';
import { formatElapsedTime, formatDateTime } from '../format-time';
import { ActionButton } from '../ui/form';
import { QueryBoundary } from '../ui/query-boundary';
import { Badge, Card, DescriptionList, Heading, Notice } from '../ui/page';
import { Table } from '../ui/table';
import { Changes } from './changes';
import { LinkCrossCheck } from './link';
import { RunProgress, RunStopped } from './progress';
import { ReleaseButton } from './release';
import { RUN_TITLES, RunBadge } from './table';

/** Polls until the run ends, in case a proxy buffers its server-sent events. */
export function useRun(runId: string): UseQueryResult<RunView, unknown> {
  return useQuery(
    api.runs.get.queryOptions(
      { runId },
      { refetchInterval: ({ state: { data } }) => (data && !hasEnded(data.state) ? 3_000 : false) },
    ),
  );
}

function Flags({ id: runId, windowId, flags }: RunView): ReactNode {
  const admin = useRole('admin');
  const acknowledge = (keys?: string[]) => (): Promise<unknown> => client.runs.acknowledge.mutate({ runId, keys });
  return (
    <Card
      title="Flags"
      description="An automatic release waits until an admin has acknowledged each of these. That holds for later windows too."
      actions={
        admin &&
        flags.filter(({ acknowledged }) => !acknowledged).length > 1 && (
          <ActionButton action={acknowledge()}>Acknowledge all</ActionButton>
        )
      }
    >
      <Table
        label="Flags"
        rows={flags}
        columns={[
          {
            heading: 'About',
            cell: ({ item }) =>
              item === undefined ? (
                'The test'
              ) : (
                <Link href={buildHref(`/windows/${windowId}/item`, { run: runId, name: item })}>{item}</Link>
              ),
          },
          { heading: 'Finding', kind: 'prose', cell: formatPortalMessage },
          {
            heading: 'Acknowledged',
            kind: 'actions',
            cell: ({ key, acknowledged }) =>
              acknowledged ? (
                <Badge tone="good">Acknowledged</Badge>
              ) : (
                admin && (
                  <ActionButton variant="plain" action={acknowledge([key])}>
                    Acknowledge
                  </ActionButton>
                )
              ),
          },
        ]}
      />
    </Card>
  );
}

function Provenance(run: RunView): ReactNode {
  const { id: runId, startedAt, endedAt, calibrationRunId, anchorRunIds, baselineRunId } = run;
  const repeat = async (): Promise<void> => navigate(`/runs/${(await client.runs.repeat.mutate({ runId })).runId}`);
  const mayRepeat = run.state === 'succeeded' && run.trigger !== 'preview' && run.repeatable;
  return (
    <Card title="Record" actions={mayRepeat && <ActionButton action={repeat}>Repeat exactly</ActionButton>}>
      {!run.repeatable && (
        <Notice tone="idle">
          This run can no longer be repeated, because an examinee or a window that it used has been erased.
        </Notice>
      )}
      <DescriptionList
        entries={[
          !!startedAt && !!endedAt && ['Took', formatElapsedTime(startedAt, endedAt)],
          ['Version of the test', run.version ?? 'A draft'],
          [
            'Batches',
            `${formatInteger(run.batches - run.withdrawnBatches.length)} scored, ${formatInteger(run.onTimeBatches - run.withdrawnBatches.filter((number) => number <= run.onTimeBatches).length)} calibrated on`,
          ],
          [
            'Calibration',
            calibrationRunId === runId ? (
              `Its own${anchorRunIds.length > 0 ? ', anchored to released results' : ''}`
            ) : (
              <Link href={`/runs/${calibrationRunId}`}>That of an earlier run</Link>
            ),
          ],
          run.converged !== null && ['Converged', run.converged ? 'Yes' : 'No'],
          !!baselineRunId && ['Compared with', <Link href={`/runs/${baselineRunId}`}>The run before it</Link>],
          ['Seed', run.seed],
          ['Software', `Itemwise ${run.software}`],
          ['Id', <code>{runId}</code>],
          !!run.digest && ['Digest of results', <code>{run.digest}</code>],
        ]}
      />
    </Card>
  );
}

export function RunPage({ runId }: { runId: string }): ReactNode {
  return (
    <QueryBoundary queries={[useRun(runId)]}>
      {(run) => {
        const succeeded = run.state === 'succeeded';
        return (
          <>
            <Heading
              title={RUN_TITLES[run.trigger]}
              trail={[
                { title: run.assessmentName, href: `/assessments/${run.assessmentId}` },
                { title: run.windowName, href: `/windows/${run.windowId}` },
              ]}
              status={<RunBadge run={run} />}
              description={`Started by ${run.createdBy} on ${formatDateTime(run.createdAt)}`}
            >
              {succeeded && (
                <Link className="button" href={buildHref(`/windows/${run.windowId}/results`, { run: runId })}>
                  See its results
                </Link>
              )}
              <ReleaseButton run={run} />
            </Heading>
            {!succeeded && <Card>{hasEnded(run.state) ? <RunStopped run={run} /> : <RunProgress run={run} />}</Card>}
            {run.reproduced !== null && (
              <Notice tone={run.reproduced ? 'good' : 'bad'}>
                {run.reproduced
                  ? 'It gave exactly the same results as the run that it repeats.'
                  : 'Its results differ from those of the run that it repeats. Compare their software versions.'}
              </Notice>
            )}
            {succeeded && run.baselineRunId && (
              <Card title="Who is affected">
                <Changes run={run} />
              </Card>
            )}
            {run.flags.length > 0 && <Flags {...run} />}
            {succeeded && <LinkCrossCheck runId={runId} />}
            <Provenance {...run} />
          </>
        );
      }}
    </QueryBoundary>
  );
}
