/** Browsers refuse to read a file that has changed since it was selected. */
function createChangedFileError({ name }: File): Error {
  return new Error(`${name} has changed or moved since you chose it. Choose it again.`);
}

export async function encodeFile(file: File): Promise<{ name: string; base64: string }> {
  const bytes = await file.bytes().catch(() => Promise.reject(createChangedFileError(file)));
  return { name: file.name, base64: bytes.toBase64() };
}

/** Rethrows the error of an upload. A changed file fails as a network error does, so the file is checked first. */
export async function explainUploadError(file: File, error: unknown): Promise<never> {
  await file
    .slice(0, 1)
    .arrayBuffer()
    .catch(() => Promise.reject(createChangedFileError(file)));
  throw error;
}
