// Compares two runs of a window by examinee id. Parts that both inherit from one run are not read.
import {
  countResultParts,
  type DatabaseClient,
  parseRunSummary,
  readResultParts,
  type ResultRows,
  type Run,
  splitIntoChunks,
  unpackResults,
} from '@itemwise/database';
import { createAssessmentReporting } from '@itemwise/pipeline';
import { type Reporting, CHANGE_KINDS, type ChangeCounts, type ChangeKind } from '@itemwise/schemas';
import type { RunWithRelations } from '../lookup';
import { LruCache } from '../lru-cache';
import { applyHolds, type Holds } from '../results/holds';
import { getStoringRunId } from '../runs/append-results';
import { loadScoringBasis } from '../runs/artefacts';

const PARTS_PER_QUERY = 64;
const MAX_CACHED_COMPARISONS = 8;
const MAX_LISTED_IDS = 1_000;

/** A run's results with `holds` applied. Without a run, there are no results. */
export interface ComparedResults {
  run?: Run;
  holds: Holds;
}

/** One examinee's change. A row is -1 where the examinee is absent. */
export interface RowChange {
  beforeRow: number;
  afterRow: number;
  /** A bit for each of `CHANGE_KINDS`. */
  mask: number;
}

export interface Comparison {
  counts: ChangeCounts;
  /** In the order of `afterRow`, with the removed examinees first. */
  changes: RowChange[];
  /** The ids of the first examinees who fall below a cut. */
  passToFail: string[];
}

interface ResultReference {
  results: ResultRows;
  index: number;
}

const comparisonCache = new LruCache<Comparison>(MAX_CACHED_COMPARISONS);

export function getChangeBit(kind: ChangeKind): number {
  return 1 << CHANGE_KINDS.indexOf(kind);
}

const BITS = Object.fromEntries(CHANGE_KINDS.map((kind) => [kind, getChangeBit(kind)])) as Record<ChangeKind, number>;

function haveDifferentProfiles(
  { results: { profiles: before }, index: b }: ResultReference,
  { results: { profiles: after }, index: a }: ResultReference,
): boolean {
  if (!before || !after || before.lowest.length !== after.lowest.length) return before !== after;
  return before.lowest.some(
    (lowest, k) => !Object.is(lowest[b], after.lowest[k][a]) || !Object.is(before.highest[k][b], after.highest[k][a]),
  );
}

class ComparisonBuilder {
  private readonly changes: RowChange[] = [];
  private readonly passToFail: string[] = [];
  /** By id, the examinees who have no result in the same row of the other run. */
  private readonly unmatchedBefore = new Map<string, ResultReference>();
  private readonly unmatchedAfter: ResultReference[] = [];

  constructor(
    private readonly beforeLevels: string[],
    private readonly afterLevels: string[],
  ) {}

  /** Adds the two runs' results in one part. */
  addPart(before: ResultRows | undefined, after: ResultRows | undefined): void {
    let b = 0;
    const skipBefore = (endRow: number): void => {
      for (; before && before.rows[b] < endRow; b++)
        this.unmatchedBefore.set(before.scores.ids[b], { results: before, index: b });
    };
    after?.rows.forEach((row, index) => {
      skipBefore(row);
      if (before?.rows[b] === row) this.compare({ results: before, index: b++ }, { results: after, index });
      else this.unmatchedAfter.push({ results: after, index });
    });
    skipBefore(Infinity);
  }

  finish(): Comparison {
    const { changes, passToFail, unmatchedBefore } = this;
    for (const after of this.unmatchedAfter) {
      const id = after.results.scores.ids[after.index];
      const before = unmatchedBefore.get(id);
      unmatchedBefore.delete(id);
      if (before) this.compare(before, after);
      else changes.push({ beforeRow: -1, afterRow: after.results.rows[after.index], mask: BITS.added });
    }
    for (const { results, index } of unmatchedBefore.values())
      changes.push({ beforeRow: results.rows[index], afterRow: -1, mask: BITS.removed });
    changes.sort((left, right) => left.afterRow - right.afterRow);
    const counts = CHANGE_KINDS.map((kind) => [
      kind,
      changes.reduce((count, { mask }) => count + Math.sign(mask & BITS[kind]), 0),
    ]);
    return { counts: { any: changes.length, ...Object.fromEntries(counts) }, changes, passToFail };
  }

  private compare(beforeReference: ResultReference, afterReference: ResultReference): void {
    const { results: before, index: b } = beforeReference;
    const { results: after, index: a } = afterReference;
    let mask = 0;
    if (before.status[b] !== after.status[a]) mask |= BITS.status;
    if (!Object.is(before.scores.rawScore[b], after.scores.rawScore[a])) mask |= BITS.rawScore;
    if (!Object.is(before.scaleScore[b], after.scaleScore[a])) mask |= BITS.scaleScore;
    if (haveDifferentProfiles(beforeReference, afterReference)) mask |= BITS.profile;
    const beforeLevel = this.beforeLevels[before.level[b]];
    if (beforeLevel !== this.afterLevels[after.level[a]]) {
      mask |= BITS.level;
      // A level that the later cuts also have is ranked among them.
      const beforeRank = this.afterLevels.includes(beforeLevel)
        ? this.afterLevels.indexOf(beforeLevel)
        : before.level[b];
      if (after.status[a] !== 'withheld' && this.afterLevels.length > 0 && beforeRank > (after.level[a] || 0))
        mask |= BITS.passToFail;
    }
    if (mask & BITS.passToFail && this.passToFail.length < MAX_LISTED_IDS) this.passToFail.push(after.scores.ids[a]);
    if (mask) this.changes.push({ beforeRow: before.rows[b], afterRow: after.rows[a], mask });
  }
}

/** Reads the parts with these ascending `indices`, by index. */
export async function readHeldParts(
  db: DatabaseClient,
  { run, holds }: ComparedResults,
  indices: number[],
): Promise<Map<number, ResultRows>> {
  const parts = run && indices.length > 0 ? await readResultParts(db, run, { from: indices[0], indices }) : [];
  return new Map(parts.map(({ index, bytes }) => [index, applyHolds(unpackResults(bytes), holds)]));
}

export async function loadReporting(db: DatabaseClient, run: Run): Promise<Reporting> {
  return run.summary
    ? parseRunSummary(run.summary).reporting
    : createAssessmentReporting(await loadScoringBasis(db, run));
}

async function loadLevelNames(db: DatabaseClient, run: Run | undefined): Promise<string[]> {
  return run ? (await loadReporting(db, run)).levels : [];
}

async function computeComparison(
  db: DatabaseClient,
  before: ComparedResults,
  after: ComparedResults,
): Promise<Comparison> {
  const builder = new ComparisonBuilder(await loadLevelNames(db, before.run), await loadLevelNames(db, after.run));
  const partCount = countResultParts({ rowCount: Math.max(before.run?.rowCount ?? 0, after.run?.rowCount ?? 0) });
  const isShared = (index: number): boolean =>
    before.run !== undefined &&
    after.run !== undefined &&
    getStoringRunId(before.run, index) === getStoringRunId(after.run, index);
  const indices = Array.from({ length: partCount }, (_, index) => index).filter((index) => !isShared(index));
  for (const chunk of splitIntoChunks(indices, PARTS_PER_QUERY)) {
    const beforeParts = await readHeldParts(db, before, chunk);
    const afterParts = await readHeldParts(db, after, chunk);
    for (const index of chunk) builder.addPart(beforeParts.get(index), afterParts.get(index));
  }
  return builder.finish();
}

/**
 * Compares results whose parts are all stored.
 *
 * @param erasures The window's count, which invalidates the cache.
 */
export function compareResults(
  db: DatabaseClient,
  before: ComparedResults,
  after: ComparedResults,
  erasures: number,
): Promise<Comparison> {
  const key = JSON.stringify([erasures, ...[before, after].map(({ run, holds }) => [run?.id, [...holds].sort()])]);
  return comparisonCache.getOrLoad(key, () => computeComparison(db, before, after));
}

/** A run that is compared with the release in force is compared as viewers would see both. Any other comparison is history. */
export function getComparisonHolds({ trigger, baselineRunId, version, window }: RunWithRelations): {
  before: Holds;
  after: Holds;
} {
  const isCurrent = baselineRunId !== null && (!window.release || window.release.runId === baselineRunId);
  const before = new Set(isCurrent ? window.withheld : []);
  return { before, after: isCurrent && trigger === 'preview' ? new Set(version.withheld) : before };
}

/** Returns undefined if the run has no baseline. */
export async function compareWithBaseline(
  db: DatabaseClient,
  run: RunWithRelations,
): Promise<(Comparison & { before: ComparedResults; after: ComparedResults }) | undefined> {
  const baseline = run.baselineRunId && (await db.run.findUnique({ where: { id: run.baselineRunId } }));
  if (!baseline) return undefined;
  const holds = getComparisonHolds(run);
  const before = { run: baseline, holds: holds.before };
  const after = { run, holds: holds.after };
  return { ...(await compareResults(db, before, after, run.window.erasures)), before, after };
}
