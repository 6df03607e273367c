import { findUndeclaredForms, holdsOptionNumbers } from '@itemwise/io';
import type { Responses } from '@itemwise/responses';
import { type AssessmentDefinition, InputError, isSameColumn } from '@itemwise/schemas';
import { listRequiredColumns } from '../assessments/definitions';
import { declaresScores } from './observed-scores';

/** Repeats the reader's checks on a whole window, since forms may follow an upload and one batch may be too small. */
export function checkWindowLayout(responses: Responses, definition: AssessmentDefinition): void {
  const { visibleColumns = [], columnRoles = {} } = definition;
  const assignedNames = [...listRequiredColumns(definition), ...visibleColumns, ...Object.keys(columnRoles)];
  const isUnassigned = (name: string): boolean => !assignedNames.some((other) => isSameColumn(name, other));
  const fault = findUndeclaredForms(responses, { checksBlanks: true, isUnassigned });
  if (fault) throw new InputError(fault);
  const undeclared = responses.items.flatMap(({ name, status }, j) =>
    status === 'dropped' || declaresScores(definition, name) ? [] : j,
  );
  if (holdsOptionNumbers(responses, undeclared)) throw new InputError({ code: 'layout-option-numbers' });
}
