import { promisify } from 'node:util';
import { gunzip, gzipSync } from 'node:zlib';
import type { Bytes } from './codecs/packing';
import type { DatabaseClient, Store } from './store';
import { runTransaction } from './transaction';

const MAX_ARTEFACT_PART_BYTES = 900_000;

/** Compresses an artefact's content for storage. This blocks, so call it in a worker thread for large contents. */
export function compressArtefact(content: string | Uint8Array): Bytes {
  return gzipSync(content, { level: 1 });
}

async function writeArtefactParts(db: DatabaseClient, artefactId: string, compressed: Bytes): Promise<void> {
  for (let index = 0; index * MAX_ARTEFACT_PART_BYTES < compressed.length; index++) {
    const bytes = compressed.subarray(index * MAX_ARTEFACT_PART_BYTES, (index + 1) * MAX_ARTEFACT_PART_BYTES);
    await db.artefactPart.createMany({ data: { artefactId, index, bytes } });
  }
}

/** Writes the parts of an unnamed artefact in short transactions, then atomically replaces the artefact `name`. */
export async function writeArtefact({ prisma }: Store, runId: string, name: string, compressed: Bytes): Promise<void> {
  const { id } = await prisma.artefact.create({ data: { runId } });
  await writeArtefactParts(prisma, id, compressed);
  await runTransaction(prisma, async (tx) => {
    await tx.artefact.deleteMany({ where: { runId, name } });
    await tx.artefact.update({ where: { id }, data: { name } });
  });
}

/** Replaces the artefact `name` within the transaction `tx`. */
export async function replaceArtefact(
  tx: DatabaseClient,
  runId: string,
  name: string,
  compressed: Bytes,
): Promise<void> {
  await tx.artefact.deleteMany({ where: { runId, name } });
  await writeArtefactParts(tx, (await tx.artefact.create({ data: { runId, name } })).id, compressed);
}

export async function readArtefact(db: DatabaseClient, runId: string, name: string): Promise<Buffer | undefined> {
  const parts = await db.$queryRaw<{ bytes: Uint8Array }[]>`
    SELECT p.bytes FROM "Artefact" a JOIN "ArtefactPart" p ON p."artefactId" = a.id
    WHERE a."runId" = ${runId}::uuid AND a.name = ${name} ORDER BY p.index`;
  return parts.length === 0 ? undefined : promisify(gunzip)(Buffer.concat(parts.map(({ bytes }) => bytes)));
}
