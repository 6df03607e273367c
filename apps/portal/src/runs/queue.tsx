import { capitalize, formatInteger, type RunState, type ServiceStatus } from '@itemwise/schemas';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { setQuery, useQueryParameters } from '../query-string';
import { api } from '../api';
import { formatDateTime } from '../format-time';
import { Select } from '../ui/fields';
import { QueryBoundary } from '../ui/query-boundary';
import { Card, Heading, Notice, Tiles } from '../ui/page';
import { PAGED_QUERY_OPTIONS, Pager, usePaging } from '../ui/paging';
import { Table } from '../ui/table';
import { NoWorker } from './progress';
import { RunTable } from './table';

const LIVE_QUERY_OPTIONS = { refetchInterval: 2_000 };

const FILTERS: { name: string; label: string; states?: RunState[] }[] = [
  { name: '', label: 'All runs' },
  { name: 'active', label: 'Waiting or running', states: ['queued', 'running'] },
  { name: 'stopped', label: 'Failed or cancelled', states: ['failed', 'cancelled'] },
  { name: 'finished', label: 'Finished', states: ['succeeded'] },
];

function Fleet({ queues, workers, queueReachable, database, queue, software }: ServiceStatus): ReactNode {
  return (
    <>
      {!queueReachable && (
        <Notice tone="bad">
          The queue cannot be reached. Nothing is lost, and runs go on once {capitalize(queue)} is back.
        </Notice>
      )}
      <Tiles
        entries={queues.map(({ name, waiting, running }) => [
          `${capitalize(name)} tasks`,
          `${formatInteger(running)} running, ${formatInteger(waiting)} waiting`,
        ])}
      />
      {workers.length === 0 ? (
        <NoWorker />
      ) : (
        <Table
          label="Workers"
          rows={workers}
          columns={[
            { heading: 'Worker', cell: ({ name }) => name },
            { heading: 'Tasks running', kind: 'figure', cell: ({ running }) => running },
            { heading: 'Threads', kind: 'figure', cell: ({ threads }) => threads },
            { heading: 'Software', cell: (worker) => worker.software },
            { heading: 'Started', cell: ({ startedAt }) => formatDateTime(startedAt) },
            { heading: 'Last seen', cell: ({ seenAt }) => formatDateTime(seenAt) },
          ]}
        />
      )}
      <small>
        Itemwise {software}, on {database === 'embedded' ? 'the embedded database' : 'Postgres'}, with the queue in{' '}
        {queue === 'redis' ? 'Redis' : 'the database'}.
      </small>
    </>
  );
}

export function QueuePage(): ReactNode {
  const { show = '', window: windowId } = useQueryParameters();
  const paging = usePaging([show, windowId]);
  const states = FILTERS.find(({ name }) => name === show)?.states;
  const runs = useQuery(
    api.runs.list.queryOptions(
      { windowId, states, cursor: paging.cursor, limit: 15 },
      { ...PAGED_QUERY_OPTIONS, ...LIVE_QUERY_OPTIONS },
    ),
  );
  const status = useQuery(api.system.status.queryOptions(undefined, LIVE_QUERY_OPTIONS));
  return (
    <>
      <Heading
        title="Runs"
        description="A run calibrates, scores and diagnoses one window. This page keeps itself up to date."
      />
      <Card>
        <div className="toolbar">
          <Select
            label="Show"
            value={show}
            options={FILTERS.map(({ name, label: words }) => [name, words])}
            onChange={({ target }) => setQuery({ show: target.value || undefined })}
          />
          {windowId && <button onClick={() => setQuery({ window: undefined })}>Show every window's runs</button>}
        </div>
        <QueryBoundary queries={[runs]}>
          {(page) => (
            <>
              <RunTable
                runs={page.entries}
                withWindows
                empty={
                  states
                    ? 'There are no such runs.'
                    : 'There are no runs yet. One starts when a window with responses closes.'
                }
              />
              <Pager paging={paging} page={page} />
            </>
          )}
        </QueryBoundary>
      </Card>
      <Card title="Queue and workers">
        <QueryBoundary queries={[status]}>{(serviceStatus) => <Fleet {...serviceStatus} />}</QueryBoundary>
      </Card>
    </>
  );
}
