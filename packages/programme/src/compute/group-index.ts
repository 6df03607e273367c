import { crc32 } from 'node:zlib';
import { getCarriedColumn } from '@itemwise/responses';
import { type Grouping, type GroupSummary, MIN_GROUP_SIZE, type ScaledResults } from '@itemwise/schemas';
import { foldSearchText, toStorableText } from '../results/search-terms';

/** A row of the table `GroupSummary`. */
export interface IndexedGroup {
  column: string;
  position: number;
  value: string;
  parents: string[];
  parentHash: number;
  figures: Omit<GroupSummary, 'value' | 'parents'>;
  /** The indices of the result parts that hold the group's examinees. Empty for a crossed group. */
  parts: number[];
  searchText: string;
  /** Whether the group is small, or its figures would give a small group's by subtraction. */
  disclosive: boolean;
}

/** A signed 32-bit key, by which Postgres finds a group's children without a scan. */
export function hashParentValue(value: string): number {
  return crc32(toStorableText(value)) | 0;
}

/** A node of the tree of nested groups. The root is the whole window. */
class GroupNode {
  readonly children = new Map<string, GroupNode>();
  readonly parts: number[] = [];
  /** On a leaf, for each crossed column, the number of scored examinees by value. */
  crossedCounts?: Map<string, number>[];
  scored = 0;
  disclosive = false;

  listLeaves(): GroupNode[] {
    return this.children.size === 0 ? [this] : [...this.children.values()].flatMap((child) => child.listLeaves());
  }
}

const createNode = (): GroupNode => new GroupNode();
const isSmallCount = (count: number): boolean => count > 0 && count < MIN_GROUP_SIZE;

/**
 * Complementary suppression: extends the disclosive `siblings` with the smallest others, until there are none, or at
 * least two that total `MIN_GROUP_SIZE`. Their parent's total then gives no single one's figures.
 */
function addComplements(siblings: { scored: number; disclosive: boolean }[]): void {
  const scoredSiblings = siblings.filter(({ scored }) => scored > 0).sort((a, b) => a.scored - b.scored);
  const hidden = scoredSiblings.filter(({ disclosive }) => disclosive);
  let hiddenScored = hidden.reduce((total, { scored }) => total + scored, 0);
  for (const sibling of scoredSiblings) {
    if (hidden.length !== 1 && !isSmallCount(hiddenScored)) return;
    if (sibling.disclosive) continue;
    sibling.disclosive = true;
    hidden.push(sibling);
    hiddenScored += sibling.scored;
  }
}

/** A disclosive group's descendants are disclosive too, since they sum to it. */
function markDisclosiveNodes(node: GroupNode): void {
  const children = [...node.children.values()];
  for (const child of children) child.disclosive = node.disclosive || child.scored < MIN_GROUP_SIZE;
  addComplements(children);
  children.forEach(markDisclosiveNodes);
}

/** Partitions the leaves into the smallest sets whose totals follow from the nested groups that are not disclosive. */
function listDerivableSets(node: GroupNode): GroupNode[][] {
  const children = [...node.children.values()];
  if (children.length === 0) return [[node]];
  return [
    children.filter(({ disclosive }) => disclosive).flatMap((child) => child.listLeaves()),
    ...children.filter(({ disclosive }) => !disclosive).flatMap(listDerivableSets),
  ];
}

/** Returns the values of a crossed column whose group differs from a union of `derivableSets` by a small count. */
function findDerivableValues(derivableSets: GroupNode[][], columnIndex: number): Set<string> {
  const differences = new Map<string, { inside: number; outside: number }>();
  for (const leaves of derivableSets) {
    const counts = new Map<string, number>();
    for (const [value, count] of leaves.flatMap(({ crossedCounts }) => [...(crossedCounts?.[columnIndex] ?? [])]))
      counts.set(value, (counts.get(value) ?? 0) + count);
    const total = leaves.reduce((sum, { scored }) => sum + scored, 0);
    for (const [value, count] of counts) {
      const difference = differences.getOrInsert(value, { inside: 0, outside: 0 });
      // The nearest union includes each set of which the group holds the majority.
      if (2 * count < total) difference.inside += count;
      else difference.outside += total - count;
    }
  }
  return new Set(
    [...differences].flatMap(([value, { inside, outside }]) => (isSmallCount(inside + outside) ? value : [])),
  );
}

/** Records where each group's examinees are stored, and decides which groups summary viewers must not see. */
export class GroupIndexBuilder {
  private readonly root = new GroupNode();
  private readonly crossedColumns: string[];

  constructor(
    groupColumns: readonly string[],
    private readonly nestedColumns: readonly string[],
  ) {
    this.crossedColumns = groupColumns.filter((column) => !nestedColumns.includes(column));
  }

  /** Parts must be added in ascending order of `partIndex`. */
  add({ scores, scaleScore }: ScaledResults, partIndex: number): void {
    const nested = this.nestedColumns.map((column) => getCarriedColumn(scores, column));
    const crossed = this.crossedColumns.map((column) => getCarriedColumn(scores, column));
    for (let i = 0; i < scaleScore.length; i++) {
      const scored = Number(!Number.isNaN(scaleScore[i]));
      let node = this.root;
      node.scored += scored;
      for (const values of nested) {
        node = node.children.getOrInsertComputed(values[i], createNode);
        node.scored += scored;
        if (node.parts.at(-1) !== partIndex) node.parts.push(partIndex);
      }
      if (crossed.length === 0 || !scored) continue;
      node.crossedCounts ??= crossed.map(() => new Map<string, number>());
      node.crossedCounts.forEach((counts, c) => counts.set(crossed[c][i], (counts.get(crossed[c][i]) ?? 0) + 1));
    }
  }

  /** `groupings` must summarise the same results. */
  listGroups(groupings: Grouping[]): IndexedGroup[] {
    markDisclosiveNodes(this.root);
    return groupings.flatMap(({ column, groups }) => {
      const entries = this.nestedColumns.includes(column)
        ? groups.map(({ value, parents = [] }) => this.findNode([...parents, value]))
        : this.markCrossedGroups(column, groups);
      return groups.map(({ value, parents = [], ...figures }, position) => ({
        column,
        position,
        value: toStorableText(value),
        parents: parents.map(toStorableText),
        parentHash: hashParentValue(parents.at(-1) ?? ''),
        figures,
        parts: entries[position].parts,
        searchText: foldSearchText([...parents, value].join('\t')),
        disclosive: entries[position].disclosive,
      }));
    });
  }

  private findNode(path: string[]): GroupNode {
    return path.reduce((node, value) => node.children.getOrInsertComputed(value, createNode), this.root);
  }

  private markCrossedGroups(column: string, groups: GroupSummary[]): Pick<IndexedGroup, 'parts' | 'disclosive'>[] {
    const derivableValues = findDerivableValues(listDerivableSets(this.root), this.crossedColumns.indexOf(column));
    const entries = groups.map(({ value, scored }) => ({
      scored,
      parts: [],
      disclosive: scored < MIN_GROUP_SIZE || derivableValues.has(value),
    }));
    addComplements(entries);
    return entries;
  }
}
