import type { DatabaseClient } from '@itemwise/database';
import {
  type GroupPath,
  type GroupSummary,
  hasRole,
  InputError,
  MIN_GROUP_SIZE,
  type Page,
  type Paging,
  type RunSummary,
} from '@itemwise/schemas';
import type { Actor } from '../context';
import {
  countStoredGroups,
  getGroupValues,
  type GroupQuery,
  type PathPattern,
  readStoredGroups,
  type StoredGroup,
  toPathPattern,
} from './group-store';
import { findDisclosiveAncestors, isWithinGroups, resolveScope } from './scope';
import { splitSearchText } from './search-terms';
import type { SucceededRun } from './source';

export interface GroupFilter {
  column: string;
  /** Only the groups that lie within this one. */
  within?: GroupPath;
  value?: string;
  search?: string;
}

/** The figures of the whole window or of a group. */
export type Totals = Omit<GroupSummary, 'value' | 'parents'>;

/** The part of a `ResultReader` that reads groups: those in the actor's scope, and the totals of those above it. */
export class GroupReader {
  readonly nestedColumns: string[];
  /** The groups that the actor's scope names. Undefined for the whole organisation. */
  roots?: StoredGroup[];
  private hiddenAncestorKeys?: Promise<Set<string>>;

  private constructor(
    private readonly db: DatabaseClient,
    private readonly actor: Actor,
    private readonly run: SucceededRun,
  ) {
    this.nestedColumns = run.summary.groups.filter(({ nested }) => nested).map(({ column }) => column);
  }

  /** The summaries of `run` must be up to date. */
  static async open(db: DatabaseClient, actor: Actor, run: SucceededRun): Promise<GroupReader> {
    const reader = new GroupReader(db, actor, run);
    if (actor.scope) reader.roots = await resolveScope(db, run.id, reader.nestedColumns, actor.scope);
    return reader;
  }

  /** Throws an `InputError` if `path` has a column that is not among the first `columnCount` nested ones. */
  parsePath(path: GroupPath = {}, columnCount?: number): PathPattern {
    const columns = this.nestedColumns.slice(0, columnCount);
    const pattern = toPathPattern(path, columns);
    if (pattern) return pattern;
    const column = Object.keys(path).find((name) => !toPathPattern({ [name]: '' }, columns)) ?? '';
    throw new InputError({ code: 'invalid-group-filter', parameters: { column, columns } });
  }

  /** Returns the actor's groups that match `pattern`, in its innermost column. */
  findGroups(pattern: PathPattern, limit?: number): Promise<StoredGroup[]> {
    const column = this.nestedColumns[pattern.length - 1];
    return readStoredGroups(this.db, this.run.id, { ...this.createQuery(column, [pattern]), limit });
  }

  /** Throws an `InputError` if several of the actor's groups match `path`. */
  async findGroup(path: GroupPath): Promise<StoredGroup | undefined> {
    const pattern = toPathPattern(path, this.nestedColumns);
    const groups = pattern?.length ? await this.findGroups(pattern, 2) : [];
    if (groups.length < 2) return groups.at(0);
    const columns = this.nestedColumns.slice(0, pattern?.length);
    throw new InputError({ code: 'ambiguous-group', parameters: { columns } });
  }

  isInScope(group: StoredGroup): boolean {
    return !this.roots || isWithinGroups(getGroupValues(group), this.roots);
  }

  /** Reads a nested column, or a crossed one over the whole window. */
  async listGroups(request: GroupFilter & Paging): Promise<Page<GroupSummary>> {
    const { column, within, value, search, cursor, limit } = request;
    const depth = this.nestedColumns.indexOf(column);
    const valuePattern = [...new Array<undefined>(Math.max(0, depth)).fill(undefined), value];
    const query = this.createQuery(column, [this.parsePath(within, depth + 1), valuePattern]);
    const words = splitSearchText(search);
    const groups = await readStoredGroups(this.db, this.run.id, { ...query, words, cursor, limit: limit + 1 });
    return {
      entries: await Promise.all(groups.slice(0, limit).map((group) => this.toGroupSummary(group))),
      nextCursor: groups.at(limit)?.position ?? null,
    };
  }

  /** Each group column, with the number of its groups that the actor can list. */
  async listColumns(): Promise<RunSummary['groups']> {
    const columns: RunSummary['groups'] = [];
    for (const entry of this.run.summary.groups) {
      const isRestricted = this.roots && entry.nested;
      const query = this.createQuery(entry.column, []);
      columns.push(isRestricted ? { ...entry, values: await countStoredGroups(this.db, this.run.id, query) } : entry);
    }
    return columns;
  }

  async getWholeTotals(): Promise<Totals> {
    const { examinees, scored, figures } = this.run.summary;
    const isHidden = this.roots ? await this.isHiddenAncestor([]) : this.isSuppressed(scored, false);
    return { examinees, scored, figures: isHidden ? null : figures };
  }

  /** Removes the figures that the actor may not have. */
  async toGroupSummary(group: StoredGroup): Promise<GroupSummary> {
    const { column, value, parents, figures: totals, disclosive } = group;
    const isAboveScope = this.nestedColumns.includes(column) && !this.isInScope(group);
    const isHidden =
      this.isSuppressed(totals.scored, disclosive) ||
      (isAboveScope && (await this.isHiddenAncestor(getGroupValues(group))));
    return { value, ...(parents.length > 0 && { parents }), ...totals, ...(isHidden && { figures: null }) };
  }

  /** Other viewers can read the individuals, so only summary viewers need complementary suppression. */
  private isSuppressed(scored: number, disclosive: boolean): boolean {
    if (hasRole(this.actor.role, 'analyst')) return false;
    return scored < MIN_GROUP_SIZE || (this.actor.summaryOnly && disclosive);
  }

  private createQuery(column: string, patterns: PathPattern[]): GroupQuery {
    const patternLists = patterns.map((pattern) => [pattern]);
    if (this.roots) patternLists.push(this.roots.map(getGroupValues));
    return { column, depth: Math.max(0, this.nestedColumns.indexOf(column)), patternLists };
  }

  private async isHiddenAncestor(values: string[]): Promise<boolean> {
    this.hiddenAncestorKeys ??= this.findHiddenAncestorKeys(this.roots ?? []);
    return (await this.hiddenAncestorKeys).has(JSON.stringify(values));
  }

  private async findHiddenAncestorKeys(roots: StoredGroup[]): Promise<Set<string>> {
    const groups: StoredGroup[] = [];
    for (const [depth, column] of this.nestedColumns.entries()) {
      const patterns = roots.filter(({ parents }) => parents.length > depth).map(({ parents }) => parents);
      if (patterns.length > 0)
        groups.push(...(await readStoredGroups(this.db, this.run.id, { column, depth, patternLists: [patterns] })));
    }
    const listTotals = (candidates: StoredGroup[]): { values: string[]; scored: number }[] =>
      candidates
        .filter(({ disclosive }) => !(this.actor.summaryOnly && disclosive))
        .map((group) => ({ values: getGroupValues(group), scored: group.figures.scored }));
    const ancestors = [{ values: [], scored: this.run.summary.scored }, ...listTotals(groups)];
    const hidden = findDisclosiveAncestors(ancestors, listTotals(roots));
    return new Set([...hidden].map(({ values }) => JSON.stringify(values)));
  }
}
