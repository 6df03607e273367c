import { generateOutputChunks } from '@itemwise/io';
import type { Outputs } from '@itemwise/schemas';
import { compressArtefact } from '@itemwise/database';
import type { Artefacts } from '../runs/artefacts';

/** Serialises and compresses each output file, as the artefact `prefix` + its name. */
export function createFileArtefacts(prefix: string, outputs: Outputs): Artefacts {
  return Object.fromEntries(
    Object.entries(outputs).map(([name, output]) => [
      prefix + name,
      compressArtefact(Buffer.concat(Array.from(generateOutputChunks(output), (chunk) => Buffer.from(chunk)))),
    ]),
  );
}
