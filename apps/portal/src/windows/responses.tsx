import {
  type BatchPreview,
  type BatchView,
  formatCount,
  formatInteger,
  LIMITS,
  type Receipt,
  type WindowView,
} from '@itemwise/schemas';
import { useMutation, useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import { api, client, previewUpload, sendUpload, type Upload } from '../api';
import { formatDateTime } from '../format-time';
import { Failure } from '../ui/failure';
import { Checkbox, FileInput } from '../ui/fields';
import { DialogButton, Form } from '../ui/form';
import { QueryBoundary, LoadingIndicator } from '../ui/query-boundary';
import { Badge, Card, Notice } from '../ui/page';
import { PAGED_QUERY_OPTIONS, Pager, usePaging } from '../ui/paging';
import { Table } from '../ui/table';
import { Preview } from './batch-preview';
import type { WindowContext } from './context';
import { CorrectionChanges } from './correction-preview';

async function validateUpload(upload: Upload): Promise<BatchPreview> {
  if (upload.file.size > LIMITS.fileBytes)
    throw new Error(`A file may hold at most ${LIMITS.fileBytes / 1024 ** 3} GB. Send it in parts.`);
  return previewUpload(upload);
}

function UploadForm({ window, onStored }: WindowContext & { onStored(receipt: Receipt): void }): ReactNode {
  const [correction, setCorrection] = useState(false);
  const {
    mutate,
    reset,
    variables: upload,
    data: preview,
    isPending,
    error,
  } = useMutation({ mutationFn: validateUpload });
  const selectFile = (file: File | undefined, corrects: boolean): void =>
    file
      ? mutate({ windowId: window.id, file, correction: corrects, revision: corrects ? window.revision : undefined })
      : reset();
  return (
    <>
      <FileInput
        label="Responses file"
        hint="CSV or xlsx. A row for each examinee, with an id and a column for each item; or the columns id, item and response."

        onFile={(file) => selectFile(file, correction)}
      />
      {window.batches > 0 && (
        <Checkbox
          label="This is a correction"
          hint="It needs a column of ids, and changes only the cells that it holds."
          checked={correction}
          onChange={({ target }) => {
            setCorrection(target.checked);
            selectFile(upload?.file, target.checked);
          }}
        />
      )}
      {isPending && <LoadingIndicator>Checking {upload.file.name}…</LoadingIndicator>}
      <Failure error={error} title="Nothing was stored, because this file cannot be used">
        <p>Correct the file, and choose it again.</p>
      </Failure>
      {preview?.duplicate && (
        <Notice tone="busy">The window has these responses already, so there is nothing to add.</Notice>
      )}
      {preview && !preview.duplicate && (
        <Form
          submit={`${correction ? 'Correct' : 'Add'} ${formatCount(preview.examinees, 'examinee')}`}
          action={() => sendUpload(upload).then(onStored)}
        >
          <Notice tone="good">No faults were found. Check that the file was read as you meant, then add it.</Notice>
          {preview.late && (
            <Notice tone="warn">
              The window has closed, so these responses are late. They are scored on the released calibration, and move
              nobody else's score.
            </Notice>
          )}
          {preview.correction ? <CorrectionChanges {...preview.correction} /> : <Preview {...preview} />}
        </Form>
      )}
    </>
  );
}

function WithdrawButton({ batch, revision }: { batch: BatchView; revision: number }): ReactNode {
  return (
    <DialogButton
      label="Withdraw"
      triggerVariant="plain"
      title={`Withdraw batch ${batch.number}?`}
      submit="Withdraw"
      variant="danger"
      action={() => client.batches.withdraw.mutate({ batchId: batch.id, revision })}
    >
      <p>
        {batch.correction
          ? 'The cells that it corrected go back to what they were.'
          : `The window loses ${formatCount(batch.examinees - batch.erased, 'examinee')}.`}{' '}
        Released results stay in force until there is a new release.
      </p>
    </DialogButton>
  );
}

function Batches({ window: { id: windowId, revision } }: { window: WindowView }): ReactNode {
  const paging = usePaging();
  const batches = useQuery(api.batches.list.queryOptions({ windowId, cursor: paging.cursor }, PAGED_QUERY_OPTIONS));
  return (
    <Card
      title="Batches"
      description="A batch is never edited. To change an answer, upload a correction. To take a batch back, withdraw it."
    >
      <QueryBoundary queries={[batches]}>
        {(page) => (
          <>
            <Table
              label="Batches"
              rows={page.entries}
              columns={[
                { heading: 'Batch', cell: ({ number }) => `Batch ${number}` },
                {
                  heading: 'File',
                  cell: ({ name, correction, late, erased }) => (
                    <>
                      {name} {correction && <Badge tone="busy">Correction</Badge>}{' '}
                      {late && <Badge tone="warn">Late</Badge>}{' '}
                      {erased > 0 && <Badge tone="idle">{formatInteger(erased)} erased</Badge>}
                    </>
                  ),
                },
                { heading: 'Examinees', kind: 'figure', cell: ({ examinees }) => formatInteger(examinees) },
                { heading: 'Who', cell: ({ createdBy }) => createdBy },
                { heading: 'When', cell: ({ createdAt }) => formatDateTime(createdAt) },
                {
                  heading: 'Actions',
                  kind: 'actions',
                  cell: (batch) =>
                    batch.withdrawn ? (
                      <Badge tone="idle">Withdrawn</Badge>
                    ) : (
                      <WithdrawButton batch={batch} revision={revision} />
                    ),
                },
              ]}
            />
            <Pager paging={paging} page={page} />
          </>
        )}
      </QueryBoundary>
    </Card>
  );
}

export function ResponsesTab(context: WindowContext): ReactNode {
  const { window, href } = context;
  const [receipt, setReceipt] = useState<Receipt>();
  return (
    <>
      {receipt && (
        <Notice tone="good">
          <strong>
            Stored {formatCount(receipt.batch.examinees, 'examinee')}, as batch {receipt.batch.number}.
          </strong>{' '}
          Upload another file, or{' '}
          <Link
            href={href()}
            ref={(link) => {
              if (document.activeElement === document.body) link?.focus();
            }}
          >
            go on to the next step
          </Link>
          .
        </Notice>
      )}
      <Card title="Upload responses" description="You see how a file was read before anything is stored.">
        {window.state === 'upcoming' ? (
          <p>
            This window has not opened. To take responses now, <Link href={href('settings')}>change its times</Link>.
          </p>
        ) : (
          <UploadForm key={receipt?.batch.id} {...context} onStored={setReceipt} />
        )}
      </Card>
      {window.batches > 0 && <Batches window={window} />}
    </>
  );
}
