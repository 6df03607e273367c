import * as z from 'zod';
import { formatGroupName } from '../format';
import { nameSchema, textSchema } from './fields';

/** Names a group by its value in each nested column, as in `{ school: 'Alder Park', class: '4B' }`. */
export const groupPathSchema = z
  .record(nameSchema, textSchema)
  .refine((path) => Object.keys(path).length <= 10, 'a group path has at most 10 columns');
export type GroupPath = z.output<typeof groupPathSchema>;

/** Headings of characteristics that examinees have independently of their school or class. */
const CROSSED_HEADING =
  /(^|[^a-z])(gender|sex|ethnic\w*|race|language|nationality|religion|disabilit\w+|age|send?|iep|ell|eal|esl|fsm|frl|ses|booklet|mode)($|[^a-z])/i;

export interface GroupSettings {
  groups: readonly string[];
  crossedGroups?: readonly string[];
}

export function isSameColumn(left: string, right: string): boolean {
  return left.toLowerCase() === right.toLowerCase();
}

/** Returns the group columns that nest, outermost first. The other group columns cross them. */
export function listNestedColumns({ groups, crossedGroups }: GroupSettings): string[] {
  return groups.filter((column) =>
    crossedGroups ? !crossedGroups.some((crossed) => isSameColumn(crossed, column)) : !CROSSED_HEADING.test(column),
  );
}

/** Whether viewers and examinee reports may show the carried column `column`. */
export function isColumnVisible(
  column: string,
  { groups, visibleColumns }: { groups: readonly string[]; visibleColumns?: readonly string[] },
): boolean {
  if ([...groups, ...(visibleColumns ?? [])].some((visible) => isSameColumn(visible, column))) return true;
  return !visibleColumns && /name/i.test(column);
}

/** "Alder Park · 4B": a group's value, after those of the groups that contain it. */
export function formatGroupLabel({ value, parents = [] }: { value: string; parents?: readonly string[] }): string {
  return [...parents, value].map(formatGroupName).join(' · ');
}
