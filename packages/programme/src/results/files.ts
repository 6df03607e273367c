import { Readable } from 'node:stream';
import { type DatabaseClient, readArtefact } from '@itemwise/database';
import { generateCsvChunks, xlsxStream } from '@itemwise/io';
import { hasRole, type OutputTable } from '@itemwise/schemas';
import { type Actor, RequestError, requireFound, type ServiceContext } from '../context';
import { getVersionById } from '../lookup';
import { FIT_FILE_PREFIX, RUN_FILE_PREFIX, SURVEY_FILES } from '../runs/artefacts';
import { ResultReader } from './reader';
import { listTableBuilders, type TableBuilder } from './result-tables';
import type { ResultSource, SucceededRun } from './source';

async function getStreamedFiles(db: DatabaseClient, run: SucceededRun): Promise<Map<string, TableBuilder>> {
  return listTableBuilders((await getVersionById(db, run.versionId)).definition, run.summary);
}

async function getStoredFiles(
  db: DatabaseClient,
  reader: ResultReader,
  actor: Actor,
): Promise<Map<string, { runId: string; name: string }>> {
  if (!hasRole(actor.role, 'analyst') && !canReadFile(actor, SURVEY_FILES.plausibleValues)) return new Map();
  // The reports are stored with the summaries, so this brings them up to date.
  await reader.openGroups();
  const { run } = reader;
  const artefacts = await db.artefact.findMany({
    where: {
      OR: [
        { runId: run.calibrationRunId, name: { startsWith: FIT_FILE_PREFIX } },
        { runId: run.id, name: { startsWith: RUN_FILE_PREFIX } },
      ],
    },
    orderBy: { id: 'asc' },
  });
  return new Map(
    artefacts.flatMap(({ runId, name }) => (name ? [[name.slice(name.indexOf('/') + 1), { runId, name }]] : [])),
  );
}

/**
 * Viewers may read `results.*` and, if they see every examinee, the plausible values. The other files contain answer keys
 * or statistics of small groups.
 */
function canReadFile(actor: Actor, name: string): boolean {
  if (name === SURVEY_FILES.plausibleValues) return !actor.scope && !actor.summaryOnly;
  return name.startsWith('results.') || hasRole(actor.role, 'analyst');
}

/** A window's paths name the window, so that they stay valid when another run is released. */
export async function listResultFiles(
  context: ServiceContext,
  actor: Actor,
  source: ResultSource,
): Promise<{ name: string; path: string }[]> {
  const { prisma } = context.database;
  const reader = await ResultReader.open(context, actor, source);
  if (actor.summaryOnly) return [];
  const directory = source.windowId ? `/files/windows/${source.windowId}` : `/files/${reader.run.id}`;
  return [
    ...(await getStreamedFiles(prisma, reader.run)).keys(),
    ...(await getStoredFiles(prisma, reader, actor)).keys(),
  ]
    .filter((name) => canReadFile(actor, name))
    .map((name) => ({ name, path: `${directory}/${name}` }));
}

export async function openResultFile(
  context: ServiceContext,
  actor: Actor,
  source: ResultSource,
  name: string,
): Promise<Readable | Buffer> {
  const { prisma } = context.database;
  const reader = await ResultReader.open(context, actor, source);
  if (!canReadFile(actor, name)) throw new RequestError('FORBIDDEN', { code: 'file-forbidden-to-viewers' });
  const buildTable = (await getStreamedFiles(prisma, reader.run)).get(name);
  if (!buildTable) {
    const stored = requireFound((await getStoredFiles(prisma, reader, actor)).get(name), 'file');
    await reader.recordExport(name);
    return requireFound(await readArtefact(prisma, stored.runId, stored.name), 'file');
  }
  const batches = await reader.openResults();
  await reader.recordExport(name);
  const tables = (async function* (): AsyncGenerator<OutputTable> {
    for await (const results of batches) yield buildTable(results, reader.run.summary);
  })();
  return name.endsWith('.xlsx') ? xlsxStream(tables) : Readable.from(generateCsvChunks(tables), { objectMode: false });
}
