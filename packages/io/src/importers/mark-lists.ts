// Decides whether a question's cells are lists of marks, when option texts may contain the separator.
import type { MarkSyntax } from './mark-syntax';

/** Above this many distinct responses, a question is not compared response by response. */
const MAX_COMPARED_RESPONSES = 1024;

/** Rejoins neighbouring pieces that only ever occur together, which are one option that contains the separator. */
function rejoinPieces(lists: string[][], separator: string): string[][] {
  const successors = new Map<string, Set<string | undefined>>();
  const predecessors = new Map<string, Set<string | undefined>>();
  const listCounts = new Map<string, number>();
  for (const list of lists) {
    list.forEach((piece, k) => {
      successors.getOrInsert(piece, new Set()).add(list[k + 1]);
      predecessors.getOrInsert(piece, new Set()).add(list[k - 1]);
      listCounts.set(piece, (listCounts.get(piece) ?? 0) + 1);
    });
  }
  const continuesOption = (previous: string, piece: string): boolean =>
    successors.get(previous)?.size === 1 && predecessors.get(piece)?.size === 1 && (listCounts.get(piece) ?? 0) > 1;
  return lists.map((list) => {
    const marks: string[] = [];
    list.forEach((piece, k) => {
      if (k > 0 && continuesOption(list[k - 1], piece)) marks[marks.length - 1] += separator + piece;
      else marks.push(piece);
    });
    return marks;
  });
}

/** Maps each of the distinct `texts` to its marks. */
export function splitResponses(texts: readonly string[], syntax: MarkSyntax): Map<string, string[]> {
  const pieces = texts.map(syntax.splitMarks);
  const lists = syntax.ambiguousSeparator ? rejoinPieces(pieces, syntax.ambiguousSeparator) : pieces;
  return new Map(texts.map((text, k) => [text, lists[k]]));
}

/**
 * Lists of marks recombine a few options: there are more distinct lists than options, or one list contains another.
 * Single options such as `1,000` and `10,000` do neither, or do so only across a separator between digits.
 */
export function areMarkLists(marksByText: ReadonlyMap<string, string[]>, syntax: MarkSyntax): boolean {
  const texts = [...marksByText.keys()];
  const lists = [...marksByText.values()];
  if (texts.some((text) => syntax.listEvidence?.test(text))) return true;
  if (lists.length > MAX_COMPARED_RESPONSES || lists.every((list) => list.length < 2)) return false;
  const labels = new Set(lists.flat());
  if (labels.values().some((label) => /^0\d/.test(label)) && texts.some((text) => /\d,0\d/.test(text))) return false;
  if (lists.length > labels.size) return true;
  if (texts.some((text) => /\d,\d/.test(text))) return false;
  const sets = lists.map((list) => new Set(list));
  return sets.some((set) => sets.some((other) => other !== set && set.isSubsetOf(other)));
}
