import { InputError, type Message } from '@itemwise/schemas';
import { SUMMARY_ROW_LABEL } from '../layouts/responses/column-vocabulary';
import type { Attempt, ExportContent } from './importer';
import { findColumn } from './table-access';

export interface ExamineeSelection {
  /** The attempt that counts for each examinee, in the order of the file. */
  attempts: Attempt[];
  /** An index into `personColumns`, or -1 if the export has no ids. */
  idColumn: number;
  /** Whether the id is not in the vendor's preferred column, so that a later file must be told where it is. */
  isIdColumnUnusual: boolean;
  notes: Message[];
}

/** Whether `attempt` counts instead of `other`: the first finished attempt does, or else the first. */
function isPreferredAttempt(attempt: Attempt, other: Attempt): boolean {
  if (Boolean(attempt.isUnfinished) !== Boolean(other.isUnfinished)) return !attempt.isUnfinished;
  return (attempt.sequence ?? 0) < (other.sequence ?? 0);
}

/** Chooses the id column, which is `idName` if that is given, and one attempt for each examinee. */
export function selectExaminees(file: string, content: ExportContent, idName: string | undefined): ExamineeSelection {
  const { personColumns } = content;
  const candidates = content.idColumns.map((name) => personColumns.indexOf(name));
  const isSummary = ({ fields }: Attempt): boolean =>
    fields.some((field) => SUMMARY_ROW_LABEL.test(field)) &&
    candidates.every((k) => fields[k] === '' || SUMMARY_ROW_LABEL.test(fields[k]));
  const rows = content.attempts.filter((attempt) => !isSummary(attempt));
  const skippedLines = [...(content.skippedLines ?? []), ...content.attempts.filter(isSummary).map(({ line }) => line)];

  const statedColumn = idName === undefined ? -1 : findColumn(personColumns, idName);
  if (idName !== undefined && statedColumn < 0 && idName !== 'id')
    throw new InputError({ file, code: 'table-missing-column', parameters: { name: idName } });
  // If every candidate has gaps, the first with any value is used, and its gaps are faults.
  const defaultColumn =
    candidates.find((k) => rows.every(({ fields }) => fields[k] !== '')) ??
    candidates.find((k) => rows.some(({ fields }) => fields[k] !== '')) ??
    -1;
  const idColumn = statedColumn >= 0 ? statedColumn : defaultColumn;

  const chosen = new Map<string | Attempt, Attempt>();
  const repeatedIds = new Set<string>();
  for (const attempt of rows) {
    const id = attempt.sequence === undefined ? '' : (attempt.fields[idColumn] ?? '');
    const other = chosen.get(id);
    if (other) repeatedIds.add(id);
    if (!other || isPreferredAttempt(attempt, other)) chosen.set(id || attempt, attempt);
  }
  const attempts = [...chosen.values()];
  const absentCount = attempts.filter(({ answers }) => answers.every((answer) => !answer?.text)).length;
  const notes: Message[] = [];
  if (skippedLines.length > 0)
    notes.push({ code: 'reading-rows-skipped', parameters: { lines: skippedLines.slice(0, 100) } });
  if (repeatedIds.size > 0)
    notes.push({ code: 'export-several-attempts', parameters: { examineeCount: repeatedIds.size } });
  if (absentCount > 0) notes.push({ code: 'export-absentees', parameters: { examineeCount: absentCount } });
  return { attempts, idColumn, isIdColumnUnusual: idColumn >= 0 && idColumn !== candidates[0], notes };
}
