import type { ReleaseView, WindowView } from '@itemwise/schemas';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useRole } from '../access/identity';
import { api, client } from '../api';
import { formatDateTime } from '../format-time';
import { formatPortalMessage } from '../messages';
import { ViewerEffect } from '../runs/effect';
import { Checkbox } from '../ui/fields';
import { DialogButton } from '../ui/form';
import { QueryBoundary } from '../ui/query-boundary';
import { Badge, Card } from '../ui/page';
import { Table } from '../ui/table';

function RollbackEffect({ releaseId }: { releaseId: string }): ReactNode {
  const previewQuery = useQuery(api.releases.previewRollBack.queryOptions({ releaseId }, { gcTime: 0 }));
  return (
    <QueryBoundary queries={[previewQuery]}>
      {(preview) => (
        <>
          <input type="hidden" name="revision" value={preview.revision} />
          <p>
            {preview.restoredRelease === null
              ? 'Viewers will see no results for this window until there is another release.'
              : `Release ${preview.restoredRelease} will be in force again, and viewers will see its results.`}
          </p>
          <ViewerEffect {...preview} />
          {preview.changes.added > 0 && (
            <p>
              A withdrawn batch stays withdrawn, so the next release removes its examinees again. To keep them, upload
              its file again.
            </p>
          )}
          {preview.reverted.length > 0 && (
            <>
              <p>This also undoes {preview.reverted.map(formatPortalMessage).join('; ')}.</p>
              <Checkbox label="Keep these changes" name="keepChanges" hint="They then wait for another release." />
            </>
          )}
        </>
      )}
    </QueryBoundary>
  );
}

function RollBackButton({
  release: { id: releaseId, number },
  revision,
}: {
  release: ReleaseView;
  revision: number;
}): ReactNode {
  return (
    <DialogButton
      label="Roll back"
      title={`Roll back release ${number}?`}
      submit="Roll back"
      variant="danger"
      action={(values) =>
        client.releases.rollBack.mutate({
          releaseId,
          keepChanges: values.checked('keepChanges'),
          revision: values.number('revision') ?? revision,
        })
      }
    >
      <RollbackEffect releaseId={releaseId} />
    </DialogButton>
  );
}

export function Releases({ window: { id: windowId, release, revision } }: { window: WindowView }): ReactNode {
  const releases = useQuery(api.releases.list.queryOptions({ windowId }));
  const admin = useRole('admin');
  function renderState({ id, rolledBackAt }: ReleaseView): ReactNode {
    if (id === release?.id) return <Badge tone="good">In force</Badge>;
    return <Badge tone="idle">{rolledBackAt ? 'Rolled back' : 'Replaced'}</Badge>;
  }
  return (
    <QueryBoundary queries={[releases]}>
      {(all) =>
        all.length > 0 && (
          <Card
            title="Releases"
            actions={admin && release && <RollBackButton key={release.id} release={release} revision={revision} />}
          >
            <Table
              label="Releases"
              rows={all}
              columns={[
                {
                  heading: 'Release',
                  cell: ({ number, runId }) => <Link href={`/runs/${runId}`}>Release {number}</Link>,
                },
                { heading: 'State', cell: renderState },
                { heading: 'Who', cell: ({ releasedBy }) => releasedBy },
                { heading: 'When', cell: ({ releasedAt }) => formatDateTime(releasedAt) },
                all.some(({ note }) => note) && { heading: 'Note', kind: 'prose', cell: ({ note }) => note },
              ]}
            />
          </Card>
        )
      }
    </QueryBoundary>
  );
}
