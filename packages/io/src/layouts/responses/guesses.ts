// Checks what the reader assumed about a table's columns against the complete data.
import { findDerivedItems, getCategoryLabels, recodeResponses, type Responses } from '@itemwise/responses';
import type { FaultInput, Item } from '@itemwise/schemas';
import type { TableHeader } from '../table-reader';
import { POSSIBLE_VERSION_HEADER } from './column-vocabulary';
import type { ItemEncoder } from './item-encoder';
import { findNonItems } from './non-item-columns';
import { holdsOptionNumbers } from './option-numbers';
import { checkObservedScores } from './score-checks';
import { countVersions, findConflictingVersions, findUnansweredItem } from './version-checks';

/** How to check the guess that an undeclared column is an item, and that its values are scores. */
export interface ScoreGuessing {
  checksScores: boolean;
  /** Whether to report blanks that follow a column of forms, if no setting says what they mean. */
  checksBlanks: boolean;
  earlierItems: readonly Item[];
  /** Whether the item `name` is one only because no setting gives its column another role. */
  isInferredItem(name: string): boolean;
  /** Whether no setting says what the carried column `name` is. */
  isUnassigned(name: string): boolean;
}

/** Turns the items at `itemIndices` into carried columns, which are kept in the order of `columnNames`. */
function carryItems(responses: Responses, itemIndices: number[], columnNames: string[]): Responses {
  const { items, ids, forms, examineeForms, offsets, cells } = responses;
  const columns = itemIndices.map((j): [string, string[]] => {
    const labels = getCategoryLabels(items[j]);
    const positions = forms.map((form) => form.indexOf(j));
    const getText = (i: number): string =>
      positions[examineeForms[i]] < 0 ? '' : (labels[cells[offsets[i] + positions[examineeForms[i]]]] ?? '');
    return [items[j].name, ids.map((_, i) => getText(i))];
  });
  const carried = [...responses.carried, ...columns].sort(
    ([a], [b]) => columnNames.indexOf(a) - columnNames.indexOf(b),
  );
  return {
    ...recodeResponses(
      responses,
      items.filter((_, j) => !itemIndices.includes(j)),
    ),
    carried: new Map(carried),
  };
}

/** Returns a fault if a carried column separates forms or versions that `responses` do not declare. */
export function findUndeclaredForms(
  responses: Responses,
  { checksBlanks, isUnassigned }: Pick<ScoreGuessing, 'checksBlanks' | 'isUnassigned'>,
): FaultInput | undefined {
  if (responses.reading.forms?.length) return undefined;
  const hasMarkedItems = responses.items.some(({ format }) => format !== 'scored');
  for (const [name, values] of responses.carried) {
    const isVersionHeader = POSSIBLE_VERSION_HEADER.test(name);
    if (!isVersionHeader && !(hasMarkedItems && isUnassigned(name))) continue;
    const groups = countVersions(responses, values);
    const unanswered =
      isVersionHeader && checksBlanks && !responses.reading.blank ? findUnansweredItem(groups) : undefined;
    if (unanswered) {
      const parameters = { form: unanswered.value, item: responses.items[unanswered.item].name };
      return { column: name, code: 'layout-undeclared-forms', parameters };
    }
    const versions = findConflictingVersions(responses, groups, isVersionHeader);
    if (versions)
      return { column: name, code: 'layout-undeclared-versions', parameters: { name, versions, isVersionHeader } };
  }
  return undefined;
}

/** Reports the guesses that are in doubt as faults. Returns `responses` with its computed columns carried. */
export function checkGuesses(
  header: TableHeader,
  responses: Responses,
  encoders: readonly ItemEncoder[],
  guessing: ScoreGuessing,
): Responses {
  const formsFault = findUndeclaredForms(responses, guessing);
  if (formsFault) header.faults.add({ line: header.line, ...formsFault });
  if (!guessing.checksScores) return responses;
  const { items } = responses;
  const inferred = [...items.keys()].filter((j) => guessing.isInferredItem(items[j].name));
  const totals = inferred.length > 0 ? findDerivedItems(responses).filter((j) => inferred.includes(j)) : [];
  const excludeTotals = (indices: number[]): number[] => indices.filter((j) => !totals.includes(j));
  const others = findNonItems(responses, excludeTotals([...items.keys()]), excludeTotals(inferred));
  const derived = [...totals, ...others.derived].sort((j, k) => j - k);
  for (const { name } of others.doubtful.map((j) => items[j]))
    header.faults.add({ line: header.line, column: name, code: 'layout-doubtful-item', parameters: { name } });

  const hasGuessedScores = ({ item }: ItemEncoder, j: number): boolean =>
    item.format === 'scored' && !item.scores && item.status !== 'dropped' && !others.doubtful.includes(j);
  const guessed = [...items.keys()].filter((j) => hasGuessedScores(encoders[j], j) && !derived.includes(j));
  checkObservedScores(responses, encoders, guessed, guessing.earlierItems);
  if (guessing.earlierItems.length === 0 && holdsOptionNumbers(responses, guessed))
    header.faults.add({ line: header.line, code: 'layout-option-numbers' });
  if (derived.length === 0) return responses;
  header.notes.push({ code: 'reading-derived-columns', parameters: { names: derived.map((j) => items[j].name) } });
  return carryItems(responses, derived, header.names);
}
