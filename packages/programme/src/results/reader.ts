import {
  findExamineeLocations,
  PART_ROWS,
  readResultParts,
  type ResultRows,
  selectResults,
  unpackResults,
} from '@itemwise/database';
import { getExamineeResult } from '@itemwise/pipeline';
import {
  type ExamineeResult,
  formatCount,
  type GroupPath,
  type GroupSummary,
  hasRole,
  InputError,
  isColumnVisible,
  type ItemDifference,
  type Page,
  type Paging,
  type RunSummary,
} from '@itemwise/schemas';
import { recordAuditEntry } from '../access/audit';
import { includesBatch } from '../batches/batch-sets';
import { type Actor, RequestError, type ServiceContext } from '../context';
import { findWindow, getVersionById } from '../lookup';
import { LruCache } from '../lru-cache';
import { listCrossedGroups } from './crossed-groups';
import { type GroupFilter, GroupReader } from './group-reader';
import { getGroupValues, type StoredGroup } from './group-store';
import { applyHolds } from './holds';
import { computeItemDifferences, MAX_ITEM_ANALYSIS_EXAMINEES } from './item-differences';
import { iterateResultParts } from './parts';
import { buildFilterConditions, type Condition, createPathCondition, type ResultFilter } from './row-filters';
import { type ReadableRun, resolveResultSource, resolveSummarizedRun, type ResultSource } from './source';

/** If a filter matches more groups than this, their parts are not looked up. */
const MAX_INDEXED_GROUPS = 200;
const MAX_CACHED_VERSIONS = 256;

/** Keyed by version id. A version's definition is immutable. */
const visibilityCache = new LruCache<Parameters<typeof isColumnVisible>[1]>(MAX_CACHED_VERSIONS);

/** Throws a `RequestError` for a summary viewer. */
export function requireIndividualAccess({ summaryOnly }: Actor): void {
  if (summaryOnly) throw new RequestError('FORBIDDEN', { code: 'individuals-forbidden' });
}

/** The only way in which a viewer's request reads stored results. It applies scopes, holds and column visibility. */
export class ResultReader {
  private summarized?: Promise<{ summary: RunSummary; groups: GroupReader }>;

  private constructor(
    private readonly context: ServiceContext,
    private readonly actor: Actor,
    readonly run: ReadableRun,
  ) {}

  static async open(context: ServiceContext, actor: Actor, source: ResultSource): Promise<ResultReader> {
    return new ResultReader(context, actor, await resolveResultSource(context.database.prisma, actor, source));
  }

  async openGroups(): Promise<GroupReader> {
    return (await this.loadSummaries()).groups;
  }

  /** The whole window's summary, which is the outermost level above any scope. */
  async getSummary(): Promise<RunSummary> {
    const { summary, groups } = await this.loadSummaries();
    const { figures } = await groups.getWholeTotals();
    const hidden = summary.figures && !figures && { histogram: [], cutAccuracy: [], population: null, changes: null };
    return { ...summary, figures, ...hidden, groups: await groups.listColumns() };
  }

  /** In the order of the groups' paths. A crossed group holds only the examinees of the scope and of `within`. */
  async listGroups(request: GroupFilter & Paging): Promise<Page<GroupSummary>> {
    const { column, within = {} } = request;
    const columns = this.run.summary.groups.map((group) => group.column);
    if (!columns.includes(column))
      throw new InputError({ code: 'unknown-summary-column', parameters: { column, columns } });
    const groups = await this.openGroups();
    const isFiltered = Object.keys(within).length > 0;
    if (groups.nestedColumns.includes(column) || !(isFiltered || groups.roots)) return groups.listGroups(request);
    const { summaryOnly } = this.actor;
    // The difference between two filters' figures could be those of a small group.
    if (summaryOnly && isFiltered)
      throw new RequestError('FORBIDDEN', { code: 'crossed-filter-forbidden', parameters: { column } });
    const roots = groups.roots?.filter(({ disclosive }) => !(summaryOnly && disclosive));
    const batches = await Array.fromAsync(this.iterateStoredRows([], { within, roots }));
    const page = await listCrossedGroups(this.context.database.prisma, this.run, batches, request);
    return { ...page, entries: await Promise.all(page.entries.map((group) => groups.toGroupSummary(group))) };
  }

  /** Returns the results that match `filter`, from the window's row `firstRow`, in batches of at most `PART_ROWS`. */
  async openResults(filter: ResultFilter = {}, firstRow: number = 0): Promise<AsyncIterable<ResultRows>> {
    requireIndividualAccess(this.actor);
    const isVisible = await this.loadColumnVisibility();
    if (filter.group && !isVisible(filter.group.column)) {
      const columns = this.run.summary.groups.map(({ column }) => column);
      throw new InputError({ code: 'unknown-summary-column', parameters: { column: filter.group.column, columns } });
    }
    const conditions = buildFilterConditions(filter, this.run, isVisible);
    const batches = this.iterateStoredRows(conditions, {
      within: filter.within,
      roots: await this.getRoots(),
      firstRow,
    });
    return (async function* () {
      for await (const results of batches) yield removeHiddenColumns(results, isVisible);
    })();
  }

  /** Returns undefined alike for an unknown examinee and for one outside the scope. */
  async findResult(examineeId: string): Promise<ExamineeResult | undefined> {
    requireIndividualAccess(this.actor);
    const { prisma } = this.context.database;
    const { run } = this;
    const locations = await findExamineeLocations(prisma, [run.windowId], examineeId);
    const row = locations.findLast(({ batchNumber }) => includesBatch(run, batchNumber))?.row;
    if (row === undefined) return undefined;
    const partIndex = Math.floor(row / PART_ROWS);
    const [part] = await readResultParts(prisma, run, { from: partIndex, to: partIndex + 1 });
    const results = part && applyHolds(unpackResults(part.bytes), run.holds);
    const index = results?.rows.indexOf(row) ?? -1;
    if (index < 0) return undefined;
    const scopeConditions = await this.createScopeConditions(await this.getRoots());
    if (!scopeConditions.every(({ createPredicate }) => createPredicate(results)(index))) return undefined;
    const visibleResults = removeHiddenColumns(results, await this.loadColumnVisibility());
    return getExamineeResult(visibleResults, index, run.summary.reporting);
  }

  /** Returns undefined unless `within` names a group in the scope. */
  async findItemDifferences(within: GroupPath): Promise<ItemDifference[] | undefined> {
    // The figures of overlapping sets of respondents could isolate one, so this needs access to individuals.
    requireIndividualAccess(this.actor);
    const groups = await this.openGroups();
    const group = await groups.findGroup(within);
    if (!group || !groups.isInScope(group)) return undefined;
    if (group.figures.examinees > MAX_ITEM_ANALYSIS_EXAMINEES)
      throw new RequestError('CONFLICT', {
        code: 'group-too-large',
        parameters: { maxExaminees: MAX_ITEM_ANALYSIS_EXAMINEES },
      });
    const batches = await Array.fromAsync(this.iterateStoredRows([], { roots: [group] }));
    const scoredRows = batches.flatMap(({ rows, scaleScore }) =>
      [...rows].filter((_, i) => !Number.isNaN(scaleScore[i])),
    );
    return computeItemDifferences(this.context.database.prisma, this.run, scoredRows);
  }

  async recordRead(examineeIds: string[]): Promise<void> {
    if (examineeIds.length > 0)
      await this.recordAccess('results.read', `Read ${formatCount(examineeIds.length, 'result')}`, examineeIds);
  }

  recordExport(fileName: string): Promise<void> {
    const { scope } = this.actor;
    const extent = scope ? `for their scope of ${formatCount(scope.length, 'group')}` : 'for everyone';
    return this.recordAccess('results.export', `Downloaded ${fileName}, ${extent},`);
  }

  private async recordAccess(action: string, description: string, examineeIds?: string[]): Promise<void> {
    const { prisma } = this.context.database;
    const window = await findWindow(prisma, this.actor, this.run.windowId);
    const subject = { window, subjectId: this.run.id, examineeIds };
    await recordAuditEntry(prisma, this.actor, action, `${description} in "${window.name}".`, subject);
  }

  private loadSummaries(): Promise<{ summary: RunSummary; groups: GroupReader }> {
    return (this.summarized ??= resolveSummarizedRun(this.context, this.run).then(async (run) => ({
      summary: run.summary,
      groups: await GroupReader.open(this.context.database.prisma, this.actor, run),
    })));
  }

  private async getRoots(): Promise<StoredGroup[] | undefined> {
    return this.actor.scope ? (await this.openGroups()).roots : undefined;
  }

  /** A column must be visible in both the run's definition and the window's, so that hiding one needs no release. */
  private async loadColumnVisibility(): Promise<(column: string) => boolean> {
    if (hasRole(this.actor.role, 'analyst')) return () => true;
    const { prisma } = this.context.database;
    const window = await findWindow(prisma, this.actor, this.run.windowId);
    const [released, current] = await Promise.all(
      [this.run.versionId, window.versionId].map((id) =>
        visibilityCache.getOrLoad(id, async () => {
          const { groups, visibleColumns } = (await getVersionById(prisma, id)).definition;
          return { groups, visibleColumns };
        }),
      ),
    );
    return (column) => isColumnVisible(column, released) && isColumnVisible(column, current);
  }

  private async createScopeConditions(roots?: StoredGroup[]): Promise<Condition[]> {
    return roots ? [createPathCondition((await this.openGroups()).nestedColumns, roots.map(getGroupValues))] : [];
  }

  /** Yields matching rows with holds applied and every column present. Only the groups' own parts are read. */
  private async *iterateStoredRows(
    filterConditions: Condition[],
    { within = {}, roots, firstRow = 0 }: { within?: GroupPath; roots?: StoredGroup[]; firstRow?: number },
  ): AsyncGenerator<ResultRows> {
    const conditions = [...(await this.createScopeConditions(roots)), ...filterConditions];
    const collectParts = (groups: StoredGroup[]): Set<number> => new Set(groups.flatMap(({ parts }) => parts));
    let parts = roots && collectParts(roots);
    if (Object.keys(within).length > 0) {
      const groups = await this.openGroups();
      const pattern = groups.parsePath(within);
      conditions.unshift(createPathCondition(groups.nestedColumns, [pattern]));
      const matches = await groups.findGroups(pattern, MAX_INDEXED_GROUPS + 1);
      if (matches.length <= MAX_INDEXED_GROUPS)
        parts = parts?.intersection(collectParts(matches)) ?? collectParts(matches);
    }
    const terms = conditions.map(({ term }) => term).filter(Boolean);
    const query = { from: Math.floor(firstRow / PART_ROWS), terms, indices: parts && [...parts] };
    for await (const { bytes } of iterateResultParts(this.context.database.prisma, this.run, query)) {
      const results = applyHolds(unpackResults(bytes), this.run.holds);
      const predicates = conditions.map(({ createPredicate }) => createPredicate(results));
      const indices = [...results.rows.keys()].filter(
        (i) => results.rows[i] >= firstRow && predicates.every((predicate) => predicate(i)),
      );
      yield indices.length === results.rows.length ? results : selectResults(results, indices);
    }
  }
}

/** Deletes carried columns in place. Scores and profiles share one map of them. */
function removeHiddenColumns(results: ResultRows, isVisible: (column: string) => boolean): ResultRows {
  const { carried } = results.scores;
  for (const column of carried.keys()) if (!isVisible(column)) carried.delete(column);
  return results;
}
