import { parseNumber } from '@itemwise/responses';
import type { UnknownTableKind } from '@itemwise/schemas';
import type { TableHeader } from '../table-reader';

/** Exports that no importer reads, by the headers that they all have. */
const SIGNATURES: [kind: UnknownTableKind, headers: RegExp[]][] = [
  ['blackboard', [/^Question ID( \d+)?$/i, /^Possible Points( \d+)?$/i]],
  ['microsoft-forms', [/^Completion time$/i, /^Start time$/i]],
  ['google-sheets', [/^Timestamp$/i, /^Score$/i]],
  ['gradebook', [/^SIS (User|Login) ID$/i, /^Section$/i]],
  ['items', [/^item$/i, /^(options|key)$/i]],
];

/** What a table seems to be, if its `candidateColumns` cannot be scored items. */
export function identifyUnknownTable(
  { names, sample }: TableHeader,
  candidateColumns: number[],
): UnknownTableKind | undefined {
  const isText = (text: string = ''): boolean => text.trim().length > 5 && Number.isNaN(parseNumber(text));
  const textColumnCount = candidateColumns.filter((k) => sample.some(({ cells }) => isText(cells[k]))).length;
  // A linked sheet's total, such as `6 / 8`, tells it even if every answer is a number.
  const hasTotalOutOf = sample.some(({ cells }) => /^\d+ \/ \d+$/.test(cells[names.indexOf('Score')] ?? ''));
  if (textColumnCount === 0 && !hasTotalOutOf) return undefined;
  const kind = SIGNATURES.find(([, headers]) =>
    headers.every((pattern) => names.some((name) => pattern.test(name))),
  )?.[0];
  return kind ?? (textColumnCount > Math.max(1, candidateColumns.length / 2) ? 'text' : undefined);
}
