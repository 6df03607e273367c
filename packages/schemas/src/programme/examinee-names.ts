import type { ExamineeResult } from './results';

const GIVEN_NAME_HEADING = /(first|given|fore|^f)[\W_]*names?$/i;
const FAMILY_NAME_HEADING = /(last|family|sur|^l)[\W_]*name$/i;
const FULL_NAME_HEADING = /^((full|pupil|student|candidate|examinee|learner|child)('?s)?[\W_]*)*name$/i;
const OTHER_PERSON_HEADING = /teacher|tutor|parent|guardian|mother|father|carer|contact/i;

export interface ExamineeName {
  /** The given name, then the family name. Undefined if the result has no name. */
  displayName?: string;
  /** The family name first where it has its own column. The id if there is no name. */
  sortKey: string;
  /** The columns that `displayName` is made of. */
  columns: string[];
}

/** Finds an examinee's name among the carried columns, by their headings. */
export function getExamineeName({ id, carried }: Pick<ExamineeResult, 'id' | 'carried'>): ExamineeName {
  const candidates = carried.filter(({ column, value }) => value.trim() !== '' && !OTHER_PERSON_HEADING.test(column));
  const [given, family, full] = [GIVEN_NAME_HEADING, FAMILY_NAME_HEADING, FULL_NAME_HEADING].map((heading) =>
    candidates.find(({ column }) => heading.test(column.trim())),
  );
  // Beside one part of a name, a column headed "name" holds the other part, unless it repeats the first.
  const remainder = full && !full.value.includes((given ?? family)?.value ?? '') ? full : undefined;
  const parts = full && !remainder && !(given && family) ? [full] : [given ?? remainder, family ?? remainder];
  const cells = parts.filter((cell) => cell !== undefined);
  const words = cells.map(({ value }) => value.trim());
  return {
    displayName: words.join(' ') || undefined,
    sortKey: words.toReversed().join(' ') || id,
    columns: cells.map(({ column }) => column),
  };
}

/** Returns those of `columns` that `getExamineeName` takes a name from. */
export function listNameColumns(columns: string[]): string[] {
  return getExamineeName({ id: '', carried: columns.map((column) => ({ column, value: `<${column}>` })) }).columns;
}
