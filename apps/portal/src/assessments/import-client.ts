import type { AppRouter } from '@itemwise/api';
import { type AssessmentDefinitionInput, fetchFromService, LIMITS } from '@itemwise/schemas';
import { createTRPCClient, httpLink, type TRPCClient } from '@trpc/client';

type Analyses = TRPCClient<AppRouter>['analyses'];
export type AnalysisPreview = Awaited<ReturnType<Analyses['preview']['mutate']>>;

export interface ImportRequest {
  files: File[];
  definition: AssessmentDefinitionInput;
}

/** Several files, such as QTI results, are sent as one zip archive. */
async function bundleFiles(files: File[]): Promise<Blob> {
  const maxBytes = files.length > 1 ? LIMITS.unpackedXlsxBytes : LIMITS.fileBytes;
  if (files.reduce((sum, { size }) => sum + size, 0) > maxBytes)
    throw new Error(`The files may hold at most ${maxBytes / 1024 ** 2} MB.`);
  if (files.length === 1) return files[0];
  const { zipSync } = await import('fflate');
  const entries = await Promise.all(
    files.map(async (file) => [file.name, new Uint8Array(await file.arrayBuffer())] as const),
  );
  return new Blob([zipSync(Object.fromEntries(entries), { level: 0 }) as Uint8Array<ArrayBuffer>]);
}

/** The body is the definition as JSON, followed by the file. */
async function createUpload(
  { files, definition }: ImportRequest,
  title?: string,
): Promise<{ analyses: Analyses; body: Blob }> {
  const head = new Blob([JSON.stringify(definition)]);
  const name = files.length > 1 ? 'files' : files[0].name;
  const query = new URLSearchParams({ name, definitionBytes: String(head.size), ...(title && { title }) });
  const { analyses } = createTRPCClient<AppRouter>({
    links: [httpLink({ url: `/trpc?${query}`, fetch: fetchFromService })],
  });
  return { analyses, body: new Blob([head, await bundleFiles(files)]) };
}

export async function previewImport(request: ImportRequest): Promise<AnalysisPreview> {
  const { analyses, body } = await createUpload(request);
  return analyses.preview.mutate(body);
}

/** Returns the id of the new assessment's window. */
export async function submitImport(request: ImportRequest, title: string): Promise<string> {
  const { analyses, body } = await createUpload(request, title);
  return (await analyses.submit.mutate(body)).windowId;
}
