import { formatPercent, hasEnded, type RunView } from '@itemwise/schemas';
import { useQuery } from '@tanstack/react-query';
import { useSubscription } from '@trpc/tanstack-react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { api, client, refreshAll } from '../api';
import { Faults } from '../ui/failure';
import { ActionButton } from '../ui/form';
import { Notice } from '../ui/page';

export function NoWorker(): ReactNode {
  return (
    <Notice tone="warn">
      No worker is running, so runs will wait. Start one with <code>itemwise worker</code>.
    </Notice>
  );
}

/** Subscribes to an active run's progress, and invalidates all queries when it ends. */
export function RunProgress({ run }: { run: RunView }): ReactNode {
  const runId = run.id;
  const event = useSubscription(
    api.runs.progress.subscriptionOptions(
      { runId },
      { onData: ({ data }) => hasEnded(data.state) && void refreshAll() },
    ),
  );
  // A retried run's events start with those of its earlier attempt.
  const latestEvent = event.data?.data;
  const { state, stage, progress } = latestEvent && !hasEnded(latestEvent.state) ? latestEvent : run;
  const status = useQuery(
    api.system.status.queryOptions(undefined, { enabled: state === 'queued', refetchInterval: 5_000 }),
  );
  return (
    <div className="stack">
      <progress aria-label="Progress of the run" value={state === 'queued' ? undefined : progress} />
      <div className="card-head">
        <div>
          <span role="status">{stage}</span>{' '}
          <span className="quiet">{state === 'running' && `· ${formatPercent(progress)}`}</span>
        </div>
        <div className="buttons">
          <ActionButton action={() => client.runs.cancel.mutate({ runId })}>Cancel the run</ActionButton>
        </div>
      </div>
      {state === 'queued' && status.data?.workers.length === 0 && <NoWorker />}
    </div>
  );
}

/** Shows why a run failed or was cancelled, with the recovery actions. */
export function RunStopped({
  run: { id: runId, windowId, state, failure, faults, repeatable },
}: {
  run: RunView;
}): ReactNode {
  const badInput = !!faults?.length;
  return (
    <>
      {state === 'cancelled' ? (
        <p>It was cancelled. A retry takes it up where it stopped.</p>
      ) : (
        <Notice tone="bad">
          {badInput ? <Faults faults={faults} /> : <p>{failure}</p>}
          <p>
            {badInput
              ? 'A retry would fail in the same way. Change the settings, or correct or withdraw the responses.'
              : 'A retry keeps the work that was done.'}
          </p>
        </Notice>
      )}
      <div className="buttons">
        {badInput && (
          <Link className="button primary" href={`/windows/${windowId}/settings`}>
            Change the settings
          </Link>
        )}
        {repeatable && (
          <ActionButton variant={badInput ? undefined : 'primary'} action={() => client.runs.retry.mutate({ runId })}>
            Retry
          </ActionButton>
        )}
      </div>
    </>
  );
}
