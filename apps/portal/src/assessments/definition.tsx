import type { AssessmentDefinition, AssessmentRevision, AssessmentView } from '@itemwise/schemas';
import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { describeAdjudication } from '../adjudication/format';
import { api, client, IMMUTABLE_QUERY_OPTIONS } from '../api';
import { DefinitionForm } from '../definition/form';
import { formatDateTime } from '../format-time';
import { Input } from '../ui/fields';
import type { FormValues } from '../ui/form';
import { QueryBoundary } from '../ui/query-boundary';
import { Card, Notice } from '../ui/page';
import { Table } from '../ui/table';
import { SkippedWindows } from './skipped-windows';

function Versions({ assessmentId }: { assessmentId: string }): ReactNode {
  const versions = useQuery(api.assessments.versions.queryOptions({ assessmentId }));
  const windows = useQuery(api.windows.list.queryOptions({ assessmentId }));
  return (
    <Card title="Versions">
      <QueryBoundary queries={[versions, windows]}>
        {(rows, all) => (
          <Table
            label="Versions"
            rows={rows}
            columns={[
              { heading: 'Version', cell: ({ number }) => `Version ${number}` },
              {
                heading: 'What and why',
                kind: 'prose',
                cell: ({ changes, reason }) =>
                  [...changes.map(describeAdjudication), reason].filter(Boolean).join('. '),
              },
              { heading: 'For', cell: ({ windowId }) => all.find(({ id }) => id === windowId)?.name ?? 'New windows' },
              { heading: 'Who', cell: ({ createdBy }) => createdBy },
              { heading: 'When', cell: ({ createdAt }) => formatDateTime(createdAt) },
            ]}
          />
        )}
      </QueryBoundary>
    </Card>
  );
}

export function DefinitionTab({ assessment }: { assessment: AssessmentView }): ReactNode {
  // The form shows, and its write is based on, the assessment as it was when the page opened or was last saved.
  const [{ id: assessmentId, version: number, revision }] = useState(assessment);
  const [saved, setSaved] = useState<AssessmentRevision>();
  const version = useQuery(api.assessments.version.queryOptions({ assessmentId, number }, IMMUTABLE_QUERY_OPTIONS));
  async function saveDefinition(definition: AssessmentDefinition, values: FormValues): Promise<void> {
    const input = { assessmentId, definition, reason: values.text('reason'), revision: saved?.revision ?? revision };
    setSaved(await client.assessments.revise.mutate(input));
  }
  return (
    <>
      <Notice tone="busy">
        Changes here apply to new windows, and to those that have not closed. A closed window's Overview offers them.
      </Notice>
      <QueryBoundary queries={[version]}>
        {({ definition }) => (
          <DefinitionForm
            definition={definition}
            submit="Save as a new version"
            successMessage="Saved."
            action={saveDefinition}
            after={<Input label="Reason for the change" name="reason" maxLength={2000} />}
          />
        )}
      </QueryBoundary>
      <SkippedWindows windows={saved?.skippedWindows ?? []} />
      <Versions assessmentId={assessmentId} />
    </>
  );
}
