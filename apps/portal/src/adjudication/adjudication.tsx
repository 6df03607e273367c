import {
  type Adjudication,
  type AssessmentRevision,
  hasEnded,
  type TestReview,
  type VersionDetail,
} from '@itemwise/schemas';
import { skipToken, useMutation, useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import { navigate } from 'wouter/use-browser-location';
import { useQueryParameters } from '../query-string';
import { api, client, IMMUTABLE_QUERY_OPTIONS } from '../api';
import { SkippedWindows } from '../assessments/skipped-windows';
import { Changes } from '../runs/changes';
import { RunProgress, RunStopped } from '../runs/progress';
import { useRun } from '../runs/run';
import { useDraft } from '../ui/draft';
import { Failure } from '../ui/failure';
import { Checkbox, Input } from '../ui/fields';
import { ActionButton, Form, type FormValues } from '../ui/form';
import { QueryBoundary } from '../ui/query-boundary';
import { Card } from '../ui/page';
import { Table } from '../ui/table';
import type { WindowContext } from '../windows/context';
import { type Candidate, ChangeFields, parseAdjudication } from './change-fields';
import { describeAdjudication } from './format';

type SkippedWindowList = AssessmentRevision['skippedWindows'];

/** Changes that are not applied yet, with the run that previews them. */
interface Draft {
  changes: Adjudication[];
  holdHarmless?: boolean;
  previewId?: string;
  /** The window's revision when the changes were previewed. */
  revision?: number;
}

/** A test without an items file has the items that its responses had. */
function listCandidateItems({ definition }: VersionDetail, review?: TestReview | null): Candidate[] {
  const credits = definition.credits ?? [];
  const statistics = new Map(review?.items.map((item) => [item.item, item]));
  const declared = new Map(definition.items?.map((item) => [item.name, item]));
  return [...new Set([...declared.keys(), ...statistics.keys()])].map((name) => ({
    ...(declared.get(name) ?? { name, format: 'scored', status: 'scored' }),
    hasCredit: credits.some(({ item }) => item === name),
    flags: statistics.get(name)?.flags ?? [],
    suggestedKey: statistics.get(name)?.suggestedKey,
  }));
}

function ChangePreview({ runId, released }: { runId: string; released: boolean }): ReactNode {
  return (
    <Card
      title="Who would be affected"
      description={`Compared with ${released ? 'the released results' : 'the last run'}. This is a preview, and no result has changed.`}
    >
      <QueryBoundary queries={[useRun(runId)]}>
        {(run) =>
          run.state === 'succeeded' ? (
            <Changes run={run} />
          ) : hasEnded(run.state) ? (
            <RunStopped run={run} />
          ) : (
            <RunProgress run={run} />
          )
        }
      </QueryBoundary>
    </Card>
  );
}

function ApplyCard({
  window,
  changes,
  holdHarmless,
  revision,
  onApply,
}: WindowContext & Draft & { onApply(skippedWindows: SkippedWindowList): void }): ReactNode {
  async function applyChanges(values: FormValues): Promise<void> {
    const outcome = await client.adjudications.create.mutate({
      windowId: window.id,
      changes,
      holdHarmless,
      revision,
      reason: values.text('reason'),
      carryForward: values.checked('carryForward'),
    });
    onApply(outcome.skippedWindows);
  }
  return (
    <Card
      title="Apply"
      description="This makes a new version and rescores this window alone. Released results stay in force until there is a new release."
    >
      <Form submit="Apply and rescore" action={applyChanges}>
        <Input label="Reason" name="reason" required maxLength={2000} hint="It is kept with the version." />
        {changes.some(({ action }) => action === 'change-key' || action === 'accept-answer') && (
          <Checkbox label="Use the corrected keys in later windows too" name="carryForward" defaultChecked />
        )}
      </Form>
    </Card>
  );
}

export function AdjudicationTab(context: WindowContext): ReactNode {
  const {
    window: { id: windowId, assessmentId, version: number, release, revision },
    latestRunId: runId,
    status,
  } = context;
  const start = useQueryParameters();
  const version = useQuery(api.assessments.version.queryOptions({ assessmentId, number }, IMMUTABLE_QUERY_OPTIONS));
  const review = useQuery(api.runs.review.queryOptions(runId ? { runId } : skipToken, IMMUTABLE_QUERY_OPTIONS));
  const [draft, setDraft] = useDraft<Draft>(`adjudication/${windowId}/${number}`, { changes: [] });
  const [adding, setAdding] = useState(false);
  const { changes, previewId } = draft;

  async function proposeChanges(
    next: Adjudication[],
    holdHarmless: boolean | undefined = draft.holdHarmless,
  ): Promise<void> {
    const preview =
      runId && next.length > 0
        ? await client.adjudications.preview.mutate({ windowId, changes: next, holdHarmless, revision })
        : undefined;
    // Cancel the superseded preview. The call fails harmlessly if that run has ended.
    if (previewId) client.runs.cancel.mutate({ runId: previewId }).catch(() => {});
    setDraft({ changes: next, holdHarmless, revision, previewId: preview?.runId });
    setAdding(false);
  }

  const harmlessChange = useMutation({ mutationFn: (holdHarmless: boolean) => proposeChanges(changes, holdHarmless) });
  const [skippedWindows, setSkippedWindows] = useState<SkippedWindowList>([]);
  const overviewHref = context.href(undefined, { run: undefined });
  function finishAdjudication(skipped: SkippedWindowList): void {
    setDraft({ changes: [] });
    setSkippedWindows(skipped);
    if (skipped.length === 0) navigate(overviewHref);
  }
  if (skippedWindows.length > 0) {
    return (
      <Card
        title="Applied to this window"
        actions={
          <Link className="button primary" href={overviewHref}>
            Go on to the next step
          </Link>
        }
      >
        <SkippedWindows windows={skippedWindows} />
      </Card>
    );
  }

  const isChoosing = adding || changes.length === 0;
  return (
    <>
      <Card
        title="Adjudicate"
        description="Correct a key, take an item out, or withhold a result. You see who is affected before anything changes."
        actions={
          !isChoosing && (
            <button autoFocus onClick={() => setAdding(true)}>
              Add another change
            </button>
          )
        }
      >
        {changes.length > 0 && (
          <Table
            label="Proposed changes"
            rows={changes}
            columns={[
              { heading: 'Proposed change', kind: 'prose', cell: describeAdjudication },
              {
                heading: 'Actions',
                kind: 'actions',
                cell: (change) => (
                  <ActionButton
                    variant="plain"
                    action={() => proposeChanges(changes.filter((other) => other !== change))}
                  >
                    Remove
                  </ActionButton>
                ),
              },
            ]}
          />
        )}
        {runId && changes.some((change) => 'item' in change) && (
          <Checkbox
            label="Let nobody's score or level fall"
            hint="Each examinee gets the better of their results with and without these changes."
            checked={harmlessChange.isPending ? harmlessChange.variables : (draft.holdHarmless ?? false)}
            onChange={({ target }) => harmlessChange.mutate(target.checked)}
          />
        )}
        <Failure error={harmlessChange.error} />
        {isChoosing && (
          <QueryBoundary queries={[version, runId ? review : { ...review, data: null }]}>
            {(detail, statistics) => {
              const items = listCandidateItems(detail, statistics);
              return (
                <Form
                  submit={runId ? 'Preview the change' : 'Add the change'}
                  action={async (values) => proposeChanges([...changes, parseAdjudication(values, items)])}
                  extraButtons={
                    adding && (
                      <button type="button" onClick={() => setAdding(false)}>
                        Cancel
                      </button>
                    )
                  }
                >
                  <ChangeFields items={items} withheld={status?.withheld ?? []} start={adding ? {} : start} />
                </Form>
              );
            }}
          </QueryBoundary>
        )}
      </Card>
      {previewId && <ChangePreview key={previewId} runId={previewId} released={release !== null} />}
      {changes.length > 0 && <ApplyCard {...context} {...draft} onApply={finishAdjudication} />}
    </>
  );
}
