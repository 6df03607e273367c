import {
  type AssessmentBank,
  type AssessmentRevision,
  type AssessmentView,
  formatDecimal,
  formatPValue,
  type ItemHistoryEntry,
  MISSING_VALUE_TEXT,
} from '@itemwise/schemas';
import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import { api, client } from '../api';
import { SETTING_LABELS } from '../messages';
import { buildHref, setQuery, useQueryParameters } from '../query-string';
import { FileInput, Select } from '../ui/fields';
import { encodeFile } from '../ui/files';
import { ActionButton, Form, type FormValues } from '../ui/form';
import { Badge, Card } from '../ui/page';
import { QueryBoundary } from '../ui/query-boundary';
import { type Column, Table } from '../ui/table';
import { SkippedWindows } from './skipped-windows';

type BankItem = AssessmentBank['items'][number];

const ROLE_LABELS: Record<ItemHistoryEntry['role'], string> = {
  uploaded: 'Uploaded',
  estimated: 'Estimated',
  changed: 'Changed, and estimated anew',
  pretest: 'Pretested',
  anchor: 'Anchor',
  released: 'Drifted, and estimated anew',
  drifted: 'Drifted, and kept as an anchor',
  unused: 'Not used',
};
const CONSTANT_OPTIONS = Object.entries(SETTING_LABELS.logisticConstant.values);
const PARAMETER_COLUMNS: Column<Pick<BankItem, 'a' | 'b' | 'c'>>[] = [
  { heading: 'a', kind: 'figure', cell: ({ a }) => formatDecimal(a), sortValue: ({ a }) => a ?? null },
  {
    heading: 'b',
    kind: 'figure',
    cell: ({ b }) => b?.map((value) => formatDecimal(value)).join(', ') ?? MISSING_VALUE_TEXT,
    sortValue: ({ b }) => b?.[0] ?? null,
  },
  { heading: 'c', kind: 'figure', cell: ({ c }) => formatDecimal(c), sortValue: ({ c }) => c ?? null },
];

function renderRole({ role }: ItemHistoryEntry): ReactNode {
  return role === 'released' || role === 'drifted' ? <Badge tone="bad">{ROLE_LABELS[role]}</Badge> : ROLE_LABELS[role];
}

function formatShift(shift: number | undefined): string {
  return formatDecimal(shift && 100 * shift, 1);
}

function ItemHistory({ item, history }: BankItem): ReactNode {
  return (
    <Card
      title={`History of ${item}`}
      actions={<button onClick={() => setQuery({ item: undefined })}>All items</button>}
    >
      <Table<ItemHistoryEntry>
        label="History"
        rows={history}
        columns={[
          {
            heading: 'Window',
            cell: ({ windowId, windowName }) =>
              windowId ? (
                <Link href={buildHref(`/windows/${windowId}/item`, { name: item })}>{windowName}</Link>
              ) : (
                'The uploaded bank'
              ),
          },
          { heading: 'Use', cell: renderRole },
          history.some(({ key }) => key) && { heading: 'Key', cell: ({ key }) => key?.join(', ') },
          ...PARAMETER_COLUMNS,
          { heading: 'Drift', kind: 'figure', cell: ({ shift }) => formatShift(shift) },
          { heading: 'p', kind: 'figure', cell: ({ p }) => formatPValue(p) },
        ]}
      />
    </Card>
  );
}

function BankItems({ assessmentId, items }: { assessmentId: string; items: BankItem[] }): ReactNode {
  const getLatest = ({ history }: BankItem): ItemHistoryEntry => history[history.length - 1];
  const countWindows = ({ history }: BankItem): number =>
    history.filter(({ windowId, role }) => windowId && role !== 'unused').length;
  return (
    <Card title="Item bank" description="The parameters that the next window is linked through, with D = 1.">
      <Table<BankItem>
        label="Item bank"
        rows={items}
        sortable
        empty="Items enter the bank when a linked window is released, or from an uploaded table."
        columns={[
          {
            heading: 'Item',
            cell: ({ item }) => <Link href={buildHref(`/assessments/${assessmentId}/bank`, { item })}>{item}</Link>,
            sortValue: ({ item }) => item,
          },
          { heading: 'Model', cell: ({ model }) => model ?? 'No parameters', sortValue: ({ model }) => model },
          ...PARAMETER_COLUMNS,
          { heading: 'Windows', kind: 'figure', cell: countWindows, sortValue: countWindows },
          {
            heading: 'Latest use',
            cell: (row) => renderRole(getLatest(row)),
            sortValue: (row) => ROLE_LABELS[getLatest(row).role],
          },
          {
            heading: 'Drift',
            kind: 'figure',
            cell: (row) => formatShift(getLatest(row).shift),
            sortValue: (row) => getLatest(row).shift ?? null,
          },
        ]}
      />
    </Card>
  );
}

function BankDownload({ assessmentId }: { assessmentId: string }): ReactNode {
  async function downloadBank(values: FormValues): Promise<void> {
    const text = await client.banks.download.query({
      assessmentId,
      logisticConstant: values.number('logisticConstant'),
    });
    const href = URL.createObjectURL(new Blob([`\ufeff${text}`], { type: 'text/csv' }));
    Object.assign(document.createElement('a'), { href, download: 'item-bank.csv' }).click();
    URL.revokeObjectURL(href);
  }
  return (
    <Card title="Download the bank">
      <Form submit="Download" action={downloadBank}>
        <Select label="Write it with the logistic constant" name="logisticConstant" options={CONSTANT_OPTIONS} />
      </Form>
    </Card>
  );
}

function BankUpload({
  assessment: { id: assessmentId, revision },
  hasUpload,
}: {
  assessment: AssessmentView;
  hasUpload: boolean;
}): ReactNode {
  const [file, setFile] = useState<File>();
  const [saved, setSaved] = useState<AssessmentRevision>();
  async function uploadBank(selectedFile: File | undefined, logisticConstant?: number): Promise<void> {
    const encoded = selectedFile ? await encodeFile(selectedFile) : null;
    setSaved(await client.banks.upload.mutate({ assessmentId, file: encoded, logisticConstant, revision }));
  }
  return (
    <Card
      title="Upload a bank"
      description="It replaces an earlier upload, and anchors the items that no released window has. Give the test's items file first."
      actions={hasUpload && <ActionButton action={() => uploadBank(undefined)}>Remove the uploaded bank</ActionButton>}
    >
      <Form
        submit="Upload"
        successMessage="Saved."
        action={(values) => uploadBank(file, values.number('logisticConstant'))}
      >
        <div className="fields">
          <FileInput
            label="Item parameters"
            hint="Columns: item, model, a, b, c. Or a file from mirt or flexMIRT, or a calibration.json."
            accept=".csv,.tsv,.txt,.xlsx,.json"
            required
            onFile={setFile}
          />
          <Select
            label={SETTING_LABELS.logisticConstant.label}
            name="logisticConstant"
            options={[['', 'As the file states, or else 1'], ...CONSTANT_OPTIONS]}
          />
        </div>
      </Form>
      <SkippedWindows windows={saved?.skippedWindows ?? []} />
    </Card>
  );
}

export function ItemBankTab({ assessment }: { assessment: AssessmentView }): ReactNode {
  const { item: selectedName } = useQueryParameters();
  const bank = useQuery(api.banks.get.queryOptions({ assessmentId: assessment.id }));
  return (
    <QueryBoundary queries={[bank]}>
      {({ items, hasUpload }) => {
        const selected = items.find(({ item }) => item === selectedName);
        return (
          <>
            {selected ? <ItemHistory {...selected} /> : <BankItems assessmentId={assessment.id} items={items} />}
            {items.length > 0 && (
              <small>
                Drift is the change in an anchor's expected score, in percentage points of its range. It is positive if
                the item has become easier.
              </small>
            )}
            {!selected && items.length > 0 && <BankDownload assessmentId={assessment.id} />}
            {!selected && <BankUpload assessment={assessment} hasUpload={hasUpload} />}
          </>
        );
      }}
    </QueryBoundary>
  );
}
