import type { ResultRows } from '@itemwise/database';
import { getCarriedColumn } from '@itemwise/responses';
import { type GroupPath, InputError, isSameColumn, type ResultStatus } from '@itemwise/schemas';
import { matchesPattern, type PathPattern } from './group-store';
import { createTagTerm, createValueTerm, foldSearchText, splitSearchText, toStorableText } from './search-terms';
import type { ReadableRun } from './source';

export interface ResultFilter {
  /** Words, each of which is part of the id or of a visible column, such as a name. */
  search?: string;
  /** A nested group. */
  within?: GroupPath;
  /** A value of any visible column. */
  group?: { column: string; value: string };
  level?: string;
  status?: ResultStatus;
}

/** A filter on examinees. Every part that contains a match has `term` among its search terms. */
export interface Condition {
  term: string;
  createPredicate(results: ResultRows): (examinee: number) => boolean;
}

/** Matches the examinees whose values in `nestedColumns` match any of `patterns`. */
export function createPathCondition(nestedColumns: readonly string[], patterns: readonly PathPattern[]): Condition {
  return {
    // The empty term matches every part.
    term: '',
    createPredicate({ scores }) {
      const columns = nestedColumns.map((column) => getCarriedColumn(scores, column));
      return (i) => {
        const values = columns.map((column) => toStorableText(column[i]));
        return patterns.some((pattern) => matchesPattern(values, pattern));
      };
    },
  };
}

function createLevelCondition(level: string, levels: string[]): Condition {
  const levelIndex = levels.indexOf(level);
  if (levelIndex < 0) throw new InputError({ code: 'unknown-performance-level', parameters: { level, levels } });
  return {
    term: createTagTerm('level', levelIndex),
    createPredicate: (results) => (i) => results.level[i] === levelIndex,
  };
}

/**
 * Converts all of `filter` but `within`.
 *
 * @param isVisible Whether the actor may see a carried column. Search ignores the others.
 */
export function buildFilterConditions(
  { search, group, level, status }: ResultFilter,
  run: ReadableRun,
  isVisible: (column: string) => boolean,
): Condition[] {
  const conditions = splitSearchText(search).map((word): Condition => ({
    term: word,
    createPredicate({ scores }) {
      const columns = [
        scores.ids,
        ...[...scores.carried].flatMap(([name, values]) => (isVisible(name) ? [values] : [])),
      ];
      return (i) => foldSearchText(columns.map((values) => values[i]).join('\t')).includes(word);
    },
  }));
  if (group) {
    conditions.push({
      term: createValueTerm(group.value),
      createPredicate({ scores }) {
        // An error here would depend on the stored terms, which include hidden values, so a missing column matches nobody.
        const [, values = []] = [...scores.carried].find(([name]) => isSameColumn(name, group.column)) ?? [];
        return (i) => values[i] === group.value;
      },
    });
  }
  if (level !== undefined) conditions.push(createLevelCondition(level, run.summary.reporting.levels));
  if (status) {
    // Stored terms do not include holds.
    const term = status === 'withheld' && run.holds.size > 0 ? '' : createTagTerm('status', status);
    conditions.push({ term, createPredicate: (results) => (i) => results.status[i] === status });
  }
  return conditions;
}
