import { type AssessmentView, formatCount } from '@itemwise/schemas';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { navigate } from 'wouter/use-browser-location';
import { useRole } from '../access/identity';
import { api, client } from '../api';
import { formatDateTime } from '../format-time';
import { ActionButton } from '../ui/form';
import { QueryBoundary } from '../ui/query-boundary';
import { EmptyState, Heading } from '../ui/page';
import { WindowBadge } from '../windows/badge';
import { ImportCard } from './import';

async function loadExample(): Promise<void> {
  navigate(`/windows/${(await client.assessments.loadExample.mutate()).windowId}`);
}

function Welcome(): ReactNode {
  if (!useRole('analyst'))
    return (
      <EmptyState title="There are no assessments yet">
        Results will appear here once your programme's staff have released them.
      </EmptyState>
    );
  return (
    <EmptyState
      title="Welcome to Itemwise"
      actions={
        <>
          <ActionButton variant="primary" action={loadExample}>
            Load the example
          </ActionButton>
          <Link className="button" href="/assessments/new">
            Start from your own files
          </Link>
        </>
      }
    >
      The quickest way to look around is the example: a simulated mathematics test, sat by 600 pupils in five schools.
      One of its keys is wrong, for you to find and correct.
    </EmptyState>
  );
}

/** The number of assessments that show their latest window. Each costs one request. */
const MAX_DETAILED_ASSESSMENTS = 12;

function LatestWindow({ assessmentId }: { assessmentId: string }): ReactNode {
  const windows = useQuery(api.windows.list.queryOptions({ assessmentId })).data;
  const window = windows?.findLast(({ state }) => state !== 'upcoming') ?? windows?.at(0);
  return (
    <p className="latest">
      {window && (
        <>
          <Link href={`/windows/${window.id}`}>{window.name}</Link> <WindowBadge window={window} />
        </>
      )}
    </p>
  );
}

function AssessmentCard({
  id,
  name,
  windows,
  schedule,
  autoRelease,
  createdAt,
  detailed,
}: AssessmentView & { detailed: boolean }): ReactNode {
  const facts = [
    formatCount(windows, 'window'),
    schedule && 'rescored on a schedule',
    autoRelease && 'released automatically',
  ];
  return (
    <section className="card">
      <h2>
        <Link href={`/assessments/${id}`}>{name}</Link>
      </h2>
      <small>{[...facts, `created ${formatDateTime(createdAt)}`].filter(Boolean).join(' · ')}</small>
      {detailed && windows > 0 && <LatestWindow assessmentId={id} />}
    </section>
  );
}

export function AssessmentsPage(): ReactNode {
  const assessments = useQuery(api.assessments.list.queryOptions());
  const analyst = useRole('analyst');
  return (
    <>
      <Heading title="Assessments">
        {analyst && !!assessments.data?.length && (
          <Link className="button primary" href="/assessments/new">
            New assessment
          </Link>
        )}
      </Heading>
      <QueryBoundary queries={[assessments]}>
        {(all) =>
          all.length === 0 ? (
            <Welcome />
          ) : (
            <div className="cards">
              {all.map((each, n) => (
                <AssessmentCard key={each.id} {...each} detailed={n < MAX_DETAILED_ASSESSMENTS} />
              ))}
            </div>
          )
        }
      </QueryBoundary>
      {analyst && <ImportCard />}
    </>
  );
}
