import { isDeepStrictEqual } from 'node:util';
import {
  type DatabaseClient,
  parseAdjudications,
  serializeDefinition,
  type Version,
  type Window,
} from '@itemwise/database';
import {
  type Adjudication,
  type AssessmentDefinition,
  InputError,
  type Message,
  type RenderedMessage,
  renderMessage,
  type versionDetailSchema,
  type versionSchema,
} from '@itemwise/schemas';
import type * as z from 'zod';
import { getActiveBatches, isEmptyBatchSet } from '../batches/batch-sets';
import { loadBatchLayouts, loadStoredResponses } from '../batches/stored-responses';
import type { Actor, ServiceContext } from '../context';
import { findAssessment, getVersionById, getVersionByNumber, type ParsedVersion } from '../lookup';
import { checkAssessmentDefinition, findDefinitionIncompatibility, hasSameAnalysisSettings } from './definitions';

export interface NewVersion {
  definition: AssessmentDefinition;
  reason: string;
  windowId?: string;
  changes?: Adjudication[];
  withheld?: string[];
  equivalentId?: string;
  carriedFromId?: string;
  harmlessRunIds?: string[];
  /** A draft serves a preview, and gets no number. */
  draft?: boolean;
}

function toVersionDto(version: Omit<Version, 'definition'>): z.input<typeof versionSchema> {
  return { ...version, number: version.number ?? 0, changes: parseAdjudications(version.changes) };
}

export async function listVersions(
  { database: { prisma } }: ServiceContext,
  actor: Actor,
  assessmentId: string,
): Promise<z.input<typeof versionSchema>[]> {
  await findAssessment(prisma, actor, assessmentId);
  const where = { assessmentId, number: { not: null } };
  return (await prisma.version.findMany({ where, omit: { definition: true }, orderBy: { number: 'desc' } })).map(
    toVersionDto,
  );
}

export async function getVersion(
  { database: { prisma } }: ServiceContext,
  actor: Actor,
  assessmentId: string,
  number?: number,
): Promise<z.input<typeof versionDetailSchema>> {
  const assessment = await findAssessment(prisma, actor, assessmentId);
  const version = await getVersionByNumber(prisma, assessmentId, number ?? assessment.version);
  return { ...version, ...toVersionDto(version) };
}

export async function addVersion(
  tx: DatabaseClient,
  actor: Actor,
  assessmentId: string,
  version: NewVersion,
): Promise<Version> {
  const { definition, draft, withheld = [], ...fields } = version;
  const counter = draft
    ? undefined
    : await tx.assessment.update({ where: { id: assessmentId }, data: { versionCount: { increment: 1 } } });
  return tx.version.create({
    data: {
      ...fields,
      assessmentId,
      number: counter?.versionCount,
      definition: serializeDefinition(definition),
      withheld,
      createdBy: actor.name,
    },
  });
}

/** The parts of a definition that decide whether a stored response is valid. */
function getResponseRules({ items, forms, blank }: AssessmentDefinition): unknown[] {
  const categories = items?.flatMap((item) => {
    const values = item.format === 'scored' ? item.scores : item.options;
    return values ? [[item.name, values]] : [];
  });
  return [categories ?? [], forms, blank];
}

/** Throws an `InputError` unless the window's stored responses can be analysed under `definition`. */
export async function checkWindowCompatibility(
  db: DatabaseClient,
  { threads }: ServiceContext,
  window: Window,
  definition: AssessmentDefinition,
): Promise<void> {
  const activeBatches = getActiveBatches(window);
  if (isEmptyBatchSet(activeBatches)) return;
  let cause: Message | RenderedMessage | undefined = findDefinitionIncompatibility(
    await loadBatchLayouts(db, window.id, activeBatches),
    definition,
  );
  const current = await getVersionById(db, window.versionId);
  if (!cause && !isDeepStrictEqual(getResponseRules(current.definition), getResponseRules(definition))) {
    cause = await threads.run('findAssemblyFault', {
      stored: await loadStoredResponses(db, window.id, activeBatches),
      definition,
    });
  }
  if (cause)
    throw new InputError({
      code: 'definition-incompatible',
      parameters: { windowName: window.name, cause: renderMessage(cause) },
    });
}

/** The `holdHarmless` runs that still apply under `definition`: all if only items or reporting change, and otherwise none. */
export function listKeptFloors(current: ParsedVersion, definition: AssessmentDefinition): string[] {
  return hasSameAnalysisSettings({ ...current.definition, items: [] }, { ...definition, items: [] })
    ? current.harmlessRunIds
    : [];
}

/** Creates a version for one window and, unless it is a draft, moves the window to it. A draft's number is 0. */
export async function addWindowVersion(
  tx: DatabaseClient,
  context: ServiceContext,
  actor: Actor,
  window: Window,
  next: NewVersion,
): Promise<{ id: string; number: number }> {
  const definition = checkAssessmentDefinition(next.definition);
  if (!next.equivalentId) await checkWindowCompatibility(tx, context, window, definition);
  const { withheld = window.withheld } = next;
  const { id, number } = await addVersion(tx, actor, window.assessmentId, {
    ...next,
    definition,
    withheld,
    windowId: window.id,
  });
  if (!next.draft)
    await tx.window.update({ where: { id: window.id }, data: { versionId: id, withheld, revision: { increment: 1 } } });
  return { id, number: number ?? 0 };
}
