import { type DefinitionFiles, formatCount, formatSeries, type TestDefinition } from '@itemwise/schemas';
import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useRef } from 'react';
import { client } from '../api';
import { Failure } from '../ui/failure';
import { FileInput } from '../ui/fields';
import { encodeFile } from '../ui/files';
import { Notice } from '../ui/page';

type Part = keyof DefinitionFiles;
type SelectedFiles = Partial<Record<Part, File>>;

const PARTS: { part: Part; label: string; hint: string }[] = [
  {
    part: 'items',
    label: 'Items',
    hint: 'Columns: item, format, options, key, and domain for subscores. Needed unless the answers are already scored.',
  },
  { part: 'forms', label: 'Forms', hint: 'Columns: form, item. For tests where not everyone gets every item.' },
  {
    part: 'qMatrix',
    label: 'Q-matrix',
    hint: 'Columns: item, optionally option or step, then one for each skill. Needed to report skills.',
  },
  { part: 'hierarchy', label: 'Hierarchy', hint: 'Columns: prerequisite, attribute. Which skills build on which.' },
  {
    part: 'idealResponses',
    label: 'Ideal responses',
    hint: 'Your own table, with a row for each profile. Rarely needed.',
  },
];

async function readTestFiles(selectedFiles: SelectedFiles, base: TestDefinition): Promise<TestDefinition> {
  const encoded = Object.entries(selectedFiles).map(async ([part, file]) => [part, file && (await encodeFile(file))]);
  return client.assessments.readDefinition.mutate({ files: Object.fromEntries(await Promise.all(encoded)), base });
}

/** Empty if the definition states none of its parts. */
export function describeTest({ items, forms, qMatrix, hierarchy, idealResponses }: TestDefinition): string {
  const domainCount = new Set(items?.flatMap(({ domain }) => domain ?? [])).size;
  const parts = [
    items && formatCount(items.length, 'item'),
    domainCount > 0 ? formatCount(domainCount, 'domain') : undefined,
    forms && formatCount(forms.length, 'form'),
    qMatrix &&
      `a Q-matrix of ${formatCount(new Set(qMatrix.rows.map(({ item }) => item)).size, 'item')} by ${formatCount(qMatrix.attributes.length, 'skill')}`,
    hierarchy && formatCount(hierarchy.length, 'prerequisite'),
    idealResponses && `ideal responses for ${formatCount(idealResponses.rows.length, 'profile')}`,
  ];
  return formatSeries(parts.filter((part) => part !== undefined));
}

export interface TestFiles {
  fields: ReactNode;
  /** The base definition, with each selected file replacing its part. */
  result(): Promise<TestDefinition>;
}

/** The files that define a test, which are read as soon as they are chosen. */
export function useTestFiles(base: TestDefinition): TestFiles {
  const selectedFiles = useRef<SelectedFiles>({});
  const reading = useMutation({ mutationFn: () => readTestFiles(selectedFiles.current, base) });
  const summary = reading.data && describeTest(reading.data);
  function selectFile(part: Part, file?: File): void {
    selectedFiles.current = { ...selectedFiles.current, [part]: file };
    reading.mutate();
  }
  return {
    fields: (
      <>
        <div className="fields">
          {PARTS.map(({ part, label, hint }) => (
            <FileInput key={part} label={label} hint={hint} onFile={(file) => selectFile(part, file)} />
          ))}
        </div>
        <Failure error={reading.error} title="These files cannot be used yet">
          <p>Correct the file, and choose it again.</p>
        </Failure>
        {summary && <Notice tone="good">The test has {summary}.</Notice>}
      </>
    ),
    result: () => readTestFiles(selectedFiles.current, base),
  };
}
