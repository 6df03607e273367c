import { formatCount, type RunView } from '@itemwise/schemas';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { formatPortalMessage } from '../messages';
import { useRole } from '../access/identity';
import { api, client } from '../api';
import { Checkbox, Input, Select } from '../ui/fields';
import { DialogButton } from '../ui/form';
import { Notice } from '../ui/page';
import { QueryBoundary } from '../ui/query-boundary';
import { describeChangeCounts, ViewerEffect } from './effect';

export function ReleaseSentence({ runId }: { runId: string }): ReactNode {
  const { data: preview } = useQuery(api.releases.preview.queryOptions({ runId }));
  return preview && describeChangeCounts(preview.changes);
}

function LinkDecision(): ReactNode {
  return (
    <>
      <Notice tone="bad">{formatPortalMessage({ code: 'release-link-undecided', parameters: {}, message: '' })}</Notice>
      <Select
        label="To release them as they are, show them as"
        name="comparable"
        required
        options={[
          ['', 'Choose'],
          ['no', 'Not comparable with earlier windows'],
          ['yes', 'On the same scale as earlier windows'],
        ]}
      />
    </>
  );
}

function OpenFlags({ flags }: RunView): ReactNode {
  const open = flags.filter(({ acknowledged }) => !acknowledged);
  if (open.length === 0) return null;
  return (
    <Notice tone="warn">
      <strong>
        Nobody has acknowledged {formatCount(open.length, 'flag')}
        {open.length > 1 && ', such as'}:
      </strong>
      <p>
        {open[0].item && `${open[0].item}: `}
        {formatPortalMessage(open[0])}
      </p>
    </Notice>
  );
}

function ReleaseDialog({ run }: { run: RunView }): ReactNode {
  const runId = run.id;
  const previewQuery = useQuery(api.releases.preview.queryOptions({ runId }));
  return (
    <QueryBoundary queries={[previewQuery]}>
      {(preview) =>
        preview.blocker ? (
          <Notice tone="warn">{formatPortalMessage(preview.blocker)}</Notice>
        ) : (
          <DialogButton
            label="Release results"
            triggerVariant="primary"
            title={`Release the results of ${run.windowName}?`}
            submit="Release"
            action={(values) =>
              client.releases.create.mutate({
                runId,
                note: values.text('note'),
                despiteNoConvergence: values.checked('despite'),
                comparable: preview.needsLinkDecision ? values.text('comparable') === 'yes' : undefined,
                revision: preview.revision,
              })
            }
          >
            <p>They become the official results, which viewers see. You can roll a release back.</p>
            <ViewerEffect {...preview} />
            {preview.needsLinkDecision ? <LinkDecision /> : <OpenFlags {...run} />}
            {run.converged === false && (
              <Checkbox
                label="Release them although the run did not converge"
                name="despite"
                required
                hint="Its scores may be wrong."
              />
            )}
            <Input label="Note" name="note" maxLength={2000} hint="Optional. It is kept with the release." />
          </DialogButton>
        )
      }
    </QueryBoundary>
  );
}

/** Renders nothing unless the current role can release, and `run` has results that are not in force. */
export function ReleaseButton({ run }: { run: RunView }): ReactNode {
  const isOffered = useRole('admin') && run.state === 'succeeded' && run.trigger !== 'preview' && !run.released;
  return isOffered && <ReleaseDialog run={run} />;
}
