import { isDeepStrictEqual } from 'node:util';
import type { BatchLayout } from '@itemwise/database';
import { checkDefinition, createBlankCodePredicate, getDeclaredItems } from '@itemwise/responses';
import {
  type AssessmentDefinition,
  getPopulationColumn,
  InputError,
  type Item,
  type ItemDeclaration,
  listReplicateColumns,
  listSurveyColumns,
  type Message,
  type TestDefinition,
} from '@itemwise/schemas';

/** Normalizes the letter case of names. Throws an `InputError` if the definition is inconsistent. */
export function checkAssessmentDefinition(definition: AssessmentDefinition): AssessmentDefinition {
  const checked = { ...definition, ...checkDefinition(definition) };
  const items = getDeclaredItems(checked) ?? [];
  for (const { item: name, options = [] } of checked.credits ?? []) {
    const item = items.find((other) => other.name === name);
    const option = options.find((other) => item?.format !== 'single' || !item.options.includes(other));
    if (!item || option !== undefined)
      throw new InputError({ code: 'credit-unknown-response', parameters: { item: name, option } });
  }
  return checked;
}

/** The carried columns that the definition names, which every batch must have. */
export function listRequiredColumns({ groups, calibration, diagnosis, survey }: AssessmentDefinition): string[] {
  const columns = [...groups, calibration.group, calibration.weight, diagnosis.group, diagnosis.weight];
  return [
    ...new Set(
      [...columns, getPopulationColumn(calibration), ...listSurveyColumns(survey)].filter(
        (column) => column !== undefined,
      ),
    ),
  ];
}

/** The distinct carried columns of `layouts`. Their names are case-insensitive. */
export function listCarriedColumns(layouts: BatchLayout[]): string[] {
  const columns = new Map<string, string>();
  for (const name of layouts.flatMap(({ carried }) => carried)) columns.getOrInsert(name.toLowerCase(), name);
  return [...columns.values()];
}

/** Returns the definition's declared items or, if it declares none, declarations of `storedItems`. */
export function listItemDeclarations(definition: TestDefinition, storedItems: Item[]): ItemDeclaration[] {
  return getDeclaredItems(definition) ?? storedItems.map(({ name, status }) => ({ name, status, format: 'scored' }));
}

function getDeclaredItemNames(definition: TestDefinition): Set<string> {
  return new Set(getDeclaredItems(definition)?.map(({ name }) => name));
}

/** Merges the items of `layouts` under `definition`. An item without declared scores gets the union of those observed. */
export function mergeLayoutItems(layouts: BatchLayout[], definition: TestDefinition): Item[] {
  const itemsByName = new Map<string, Item>();
  for (const item of layouts.flatMap(({ items }) => items)) {
    const previous = itemsByName.get(item.name);
    const scores =
      previous?.format === 'scored' && item.format === 'scored' && new Set([...previous.scores, ...item.scores]);
    itemsByName.set(
      item.name,
      scores ? { ...item, format: 'scored', scores: [...scores].sort((a, b) => a - b) } : item,
    );
  }
  const declaredNames = getDeclaredItemNames(definition);
  const isBlankCode = createBlankCodePredicate(definition.missing);
  const declarations = new Map(definition.items?.map((item) => [item.name, item]));
  return [...itemsByName.values()]
    .filter(({ name }) => declaredNames.size === 0 || declaredNames.has(name))
    .map((item) => {
      const declared = declarations.get(item.name) ?? { name: item.name, status: 'scored', format: 'scored' };
      if (declared.format !== 'scored') return declared;
      const observedScores = item.format === 'scored' ? item.scores.filter((score) => !isBlankCode(String(score))) : [];
      return { ...declared, scores: declared.scores ?? observedScores };
    });
}

function findItemIncompatibility(stored: Item, next: ItemDeclaration): Message | undefined {
  if (stored.format !== next.format)
    return {
      code: 'stored-format-differs',
      parameters: { item: stored.name, storedFormat: stored.format, format: next.format },
    };
  if (stored.format === 'choose' && next.format === 'choose' && stored.key.length !== next.key.length) {
    return { code: 'stored-key-length-differs', parameters: { item: stored.name, markCount: stored.key.length } };
  }
  return undefined;
}

/** Returns the reading setting that cannot change, because the text that it was applied to is not stored. */
function findFixedSetting({ reading }: BatchLayout, next: TestDefinition): string | undefined {
  if (reading.id !== next.id) return 'id';
  const [storedForms, forms] = [reading, next].map((each) =>
    JSON.parse(JSON.stringify((each.forms ?? []).filter(({ printed }) => printed))),
  );
  if (!isDeepStrictEqual(storedForms, forms)) return 'forms';
  return reading.missing?.some((code) => !next.missing?.includes(code)) ? 'missing' : undefined;
}

/** Returns the reason why `next` needs an item or a column that the stored responses lack, if it does. */
function findAbsentData(layouts: BatchLayout[], next: AssessmentDefinition): Message | undefined {
  const storedNames = new Set(layouts.flatMap(({ items }) => items.map(({ name }) => name)));
  const items = (getDeclaredItems(next) ?? []).flatMap(({ name, status }) =>
    status === 'dropped' || storedNames.has(name) ? [] : name,
  );
  // With forms or sparse responses, a new item is one that nobody was given, unless it replaces a stored one.
  const isSparse = next.forms !== undefined || next.blank === 'not-administered';
  const dropsStoredItem = !storedNames.isSubsetOf(getDeclaredItemNames(next));
  if (items.length > 0 && (!isSparse || dropsStoredItem)) return { code: 'stored-item-absent', parameters: { items } };
  const prefix = next.survey?.replicateWeights;
  const replicateColumns = listReplicateColumns(listCarriedColumns(layouts), prefix);
  if (prefix !== undefined && replicateColumns.length === 0) replicateColumns.push(`${prefix}1`);
  const column = [...listRequiredColumns(next), ...replicateColumns].find((name) =>
    layouts.some(({ carried }) => !carried.some((other) => other.toLowerCase() === name.toLowerCase())),
  );
  return column === undefined ? undefined : { code: 'stored-column-absent', parameters: { column } };
}

/** Returns the reason why responses with `layouts` cannot be analysed under `next`, or undefined if they can. */
export function findDefinitionIncompatibility(layouts: BatchLayout[], next: AssessmentDefinition): Message | undefined {
  const field = layouts.map((layout) => findFixedSetting(layout, next)).find(Boolean);
  if (field) return { code: 'stored-setting-differs', parameters: { field } };
  const exactNames = getDeclaredItemNames(next);
  const lowerCaseNames = new Set([...exactNames].map((name) => name.toLowerCase()));
  const declarations = new Map(next.items?.map((item) => [item.name, item]));
  for (const { items, carried } of layouts) {
    const column = carried.find((name) => lowerCaseNames.has(name.toLowerCase()));
    if (column !== undefined) return { code: 'stored-as-carried-column', parameters: { column } };
    for (const item of items) {
      if (lowerCaseNames.size > 0 && !lowerCaseNames.has(item.name.toLowerCase())) continue;
      if (lowerCaseNames.size > 0 && !exactNames.has(item.name))
        return { code: 'stored-item-case-differs', parameters: { item: item.name } };
      const reason = findItemIncompatibility(
        item,
        declarations.get(item.name) ?? { name: item.name, status: 'scored', format: 'scored' },
      );
      if (reason) return reason;
    }
  }
  return findAbsentData(layouts, next);
}

/** Whether two definitions give the same calibration and diagnosis model, and differ at most in what they report. */
export function hasSameAnalysisSettings(left: AssessmentDefinition, right: AssessmentDefinition): boolean {
  const [first, second] = [left, right].map(
    ({
      scale,
      cuts,
      lowestLevel,
      minimumAnswers,
      groups,
      crossedGroups,
      visibleColumns,
      personFit,
      survey,
      credits,
      ...analysisSettings
    }) => JSON.parse(JSON.stringify(analysisSettings)),
  );
  return isDeepStrictEqual(first, second);
}
