import { type AssessmentView, formatInteger, MISSING_VALUE_TEXT } from '@itemwise/schemas';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { navigate } from 'wouter/use-browser-location';
import { useRole } from '../access/identity';
import { api, client } from '../api';
import { formatDateTime } from '../format-time';
import { DialogButton, type FormValues } from '../ui/form';
import { QueryBoundary } from '../ui/query-boundary';
import { Card, EmptyState } from '../ui/page';
import { Table } from '../ui/table';
import { WindowBadge } from '../windows/badge';
import { WindowFields, parseWindowFields } from '../windows/fields';

function NewWindow({ assessmentId }: { assessmentId: string }): ReactNode {
  async function submitForm(values: FormValues): Promise<void> {
    const { id } = await client.windows.create.mutate({ assessmentId, ...parseWindowFields(values) });
    navigate(`/windows/${id}`);
  }
  return (
    <DialogButton
      label="New window"
      triggerVariant="primary"
      title="New window"
      submit="Create window"
      action={submitForm}
    >
      <WindowFields />
    </DialogButton>
  );
}

export function WindowsTab({ assessment: { id: assessmentId } }: { assessment: AssessmentView }): ReactNode {
  const windows = useQuery(api.windows.list.queryOptions({ assessmentId }));
  const add = useRole('analyst') && <NewWindow assessmentId={assessmentId} />;
  const about = 'A window is one sitting of the test. It collects responses, and is scored when it closes.';
  return (
    <QueryBoundary queries={[windows]}>
      {(all) =>
        all.length === 0 ? (
          <EmptyState title="There are no windows yet" actions={add}>
            {about}{' '}
            {add
              ? 'Create the first one, then upload its responses.'
              : 'Results will appear here once they are released.'}
          </EmptyState>
        ) : (
          <Card title="Windows" description={about} actions={add}>
            <Table
              label="Windows"
              rows={all.toReversed()}
              columns={[
                { heading: 'Window', cell: ({ id, name }) => <Link href={`/windows/${id}`}>{name}</Link> },
                { heading: 'State', cell: (window) => <WindowBadge window={window} /> },
                {
                  heading: 'Opens',
                  cell: ({ opensAt, timeZone }) => (opensAt ? formatDateTime(opensAt, timeZone) : MISSING_VALUE_TEXT),
                },
                {
                  heading: 'Closes',
                  cell: ({ closesAt, timeZone }) =>
                    closesAt ? formatDateTime(closesAt, timeZone) : 'When someone closes it',
                },
                { heading: 'Examinees', kind: 'figure', cell: ({ examinees }) => formatInteger(examinees) },
              ]}
            />
          </Card>
        )
      }
    </QueryBoundary>
  );
}
