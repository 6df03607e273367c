import type { AssessmentDefinitionInput } from '@itemwise/schemas';
import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useEffect, useEffectEvent, useState } from 'react';
import { Link } from 'wouter';
import { navigate } from 'wouter/use-browser-location';
import { getErrorFaults } from '../api';
import { ENCODING_OPTIONS } from '../definition/file-reading';
import { Failure } from '../ui/failure';
import { Input, Select } from '../ui/fields';
import { Form } from '../ui/form';
import { Card } from '../ui/page';
import { LoadingIndicator } from '../ui/query-boundary';
import { Preview } from '../windows/batch-preview';
import { type AnalysisPreview, previewImport, submitImport } from './import-client';
import { ColumnRoles, DoubtfulColumns } from './import-columns';

/** Calls `onFiles` with the files that are dropped anywhere on the page. */
function useFileDrop(onFiles: (files: File[]) => void): void {
  const handleDrag = useEffectEvent((event: DragEvent) => {
    if (!event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    if (event.type === 'drop') onFiles([...event.dataTransfer.files]);
  });
  useEffect(() => {
    const controller = new AbortController();
    for (const type of ['dragover', 'drop'] as const)
      document.addEventListener(type, (event) => handleDrag(event), { signal: controller.signal });
    return () => controller.abort();
  }, []);
}

/** Makes an assessment and its window from an export, after a preview. */
export function ImportCard(): ReactNode {
  const [firstPreview, setFirstPreview] = useState<AnalysisPreview>();
  const {
    mutate,
    reset,
    variables: request,
    data: preview,
    isPending,
    error,
  } = useMutation({ mutationFn: previewImport });
  function selectFiles(files: File[]): void {
    setFirstPreview(undefined);
    if (files.length === 0) reset();
    else mutate({ files, definition: {} }, { onSuccess: setFirstPreview });
  }
  function changeDefinition(definition: AssessmentDefinitionInput): void {
    if (request) mutate({ ...request, definition }, { onSuccess: (result) => setFirstPreview(firstPreview ?? result) });
  }
  useFileDrop(selectFiles);
  return (
    <Card
      title="Start from an export"
      description="Drop a file from your learning platform or scanner on this page. Nothing is stored until you have seen how it was read."
    >
      <Input
        label="Export"
        type="file"
        multiple
        hint="Canvas, Moodle, Brightspace, Google Forms, Gradescope, ZipGrade and others, or a table of scores"
        onChange={({ target }) => selectFiles([...(target.files ?? [])])}
        // Browsers fire no change event when the same path is selected again.
        onClick={({ currentTarget }) => (currentTarget.value = '')}
      />
      {request && (error !== null || request.definition.encoding !== undefined) && (
        <Select
          label="Text encoding"
          value={request.definition.encoding ?? ''}
          options={ENCODING_OPTIONS}
          onChange={({ target }) => changeDefinition({ ...request.definition, encoding: target.value || undefined })}
        />
      )}
      {request && firstPreview && (
        <ColumnRoles preview={firstPreview} definition={request.definition} onChange={changeDefinition} />
      )}
      {isPending && <LoadingIndicator>Reading the export…</LoadingIndicator>}
      <Failure error={error} title="Nothing was stored, because this file cannot be used">
        <p>
          Correct the file, or <Link href="/assessments/new">describe the test first</Link>.
        </p>
      </Failure>
      {request && (
        <DoubtfulColumns faults={getErrorFaults(error)} definition={request.definition} onChange={changeDefinition} />
      )}
      {preview && (
        <Form
          submit="Create the assessment"
          action={async (values) => navigate(`/windows/${await submitImport(request, values.text('name'))}`)}
        >
          <Preview {...preview} />
          <Input
            label="Name"
            name="name"
            required
            maxLength={200}
            defaultValue={request.files[0].name.replace(/\.\w+$/, '')}
          />
        </Form>
      )}
    </Card>
  );
}
