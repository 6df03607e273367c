import {
  type FormDeclaration,
  formatQRowName,
  hasOptionOrStepRows,
  type Hierarchy,
  type IdealResponseTable,
  type ItemDeclaration,
  LIMITS,
  MAX_DOMAINS,
  type Message,
  parseInput,
  type QMatrix,
  type TestDefinition,
  type TestDefinitionInput,
  testDefinitionSchema,
} from '@itemwise/schemas';
import { FaultList } from './fault-list';
import { createNameFinder, findDuplicateNames, normalizeName } from './names';

export const TOO_MANY_ITEMS = { code: 'item-limit-exceeded', parameters: { maxCount: LIMITS.items } } as const;

const PART_LABELS = {
  items: 'items',
  forms: 'forms',
  qMatrix: 'Q-matrix',
  hierarchy: 'hierarchy',
  idealResponses: 'ideal responses',
} as const;

/** The parts of a definition that each come from a table. */
export type DefinitionPart = keyof typeof PART_LABELS;

/** A part's source file, and the line of each entry: an item, a form's item, a Q-matrix row, a link or a profile. */
export interface SourceLocation {
  file: string;
  lines: number[];
}

export type DefinitionLocations = Partial<Record<DefinitionPart, SourceLocation>>;

export function createScoredItem(name: string): ItemDeclaration {
  return { name, status: 'scored', format: 'scored' };
}

/** The declared items, or else those that the Q-matrix names, or else those on the forms. */
export function getDeclaredItems({ items, qMatrix, forms }: TestDefinition): ItemDeclaration[] | undefined {
  if (items) return items;
  const itemNames = qMatrix?.rows.map((row) => row.item) ?? forms?.flatMap((form) => form.items) ?? [];
  const distinct = new Map<string, string>();
  for (const name of new Set(itemNames)) distinct.getOrInsert(normalizeName(name), name);
  return distinct.size > 0 ? [...distinct.values()].map(createScoredItem) : undefined;
}

/** The code of a duplicate-name fault, with the parameter that scopes the names, if any. */
type DuplicateRule =
  | { code: `definition-duplicate-${'item' | 'form' | 'attribute' | 'profile'}` }
  | { code: 'definition-duplicate-option'; item: string }
  | { code: 'definition-duplicate-form-item'; form: string };

type UnknownNameCode = 'definition-unknown-item' | 'definition-item-not-in-q-matrix' | 'definition-unknown-attribute';

/** Reports faults in one part of a definition. */
class PartChecker {
  constructor(
    private readonly faults: FaultList,
    private readonly part: DefinitionPart,
    private readonly location?: SourceLocation,
  ) {}

  addFault(message: Message, entry: number = -1, column?: string): void {
    const line = this.location?.lines[entry];
    this.faults.add({
      file: this.location?.file ?? PART_LABELS[this.part],
      line,
      column: line ? column : undefined,
      ...message,
    });
  }

  /** Reports duplicates in `names`. `firstEntry` is the entry index of `names[0]`, if the names are entries. */
  checkUnique({ code, ...scope }: DuplicateRule, names: readonly string[], firstEntry?: number): void {
    for (const [k, repeatIndex] of findDuplicateNames(names)) {
      const firstLine = firstEntry === undefined ? undefined : this.location?.lines[firstEntry + k];
      const message = { code, parameters: { ...scope, name: names[repeatIndex], firstLine } } as Message;
      this.addFault(message, firstEntry === undefined ? -1 : firstEntry + repeatIndex);
    }
  }

  /** Returns a function that maps a name to its spelling in `names`, and reports unknown names. */
  createNameResolver(
    code: UnknownNameCode,
    names: readonly string[],
  ): (name: string, entry?: number, column?: string) => string {
    const findIndex = createNameFinder(names);
    return (name, entry, column) => {
      if (findIndex(name) < 0) this.addFault({ code, parameters: { name } }, entry, column);
      return names[findIndex(name)] ?? name;
    };
  }
}

function checkItems(items: ItemDeclaration[], checker: PartChecker): void {
  if (items.length === 0) checker.addFault({ code: 'items-empty' });
  checker.checkUnique(
    { code: 'definition-duplicate-item' },
    items.map((item) => item.name),
    0,
  );
  items.forEach((item, j) => {
    if (item.name.trim() === '') checker.addFault({ code: 'items-missing-name' }, j, 'item');
    if (item.format === 'scored') return;
    checker.checkUnique({ code: 'definition-duplicate-option', item: item.name }, item.options);
    for (const option of item.options.filter((label) => label.includes('|') || label.trim() === '')) {
      checker.addFault({ code: 'items-invalid-option-label', parameters: { item: item.name, option } }, j, 'options');
    }
  });
}

/** Gives each domain the spelling that it first has. */
function checkDomains(items: ItemDeclaration[], checker: PartChecker): ItemDeclaration[] {
  const spellings = new Map<string, string>();
  const checked = items.map((item) =>
    item.domain ? { ...item, domain: spellings.getOrInsert(normalizeName(item.domain), item.domain) } : item,
  );
  if (spellings.size > MAX_DOMAINS)
    checker.addFault({ code: 'items-too-many-domains', parameters: { count: spellings.size, maxCount: MAX_DOMAINS } });
  return checked;
}

function checkForms(
  forms: FormDeclaration[],
  items: string[],
  unknownItemCode: UnknownNameCode,
  checker: PartChecker,
): FormDeclaration[] {
  checker.checkUnique(
    { code: 'definition-duplicate-form' },
    forms.map((form) => form.name),
  );
  const resolveName = checker.createNameResolver(unknownItemCode, items);
  let entry = 0;
  return forms.map((form) => {
    checker.checkUnique({ code: 'definition-duplicate-form-item', form: form.name }, form.items, entry);
    return { ...form, items: form.items.map((item) => resolveName(item, entry++, 'item')) };
  });
}

type QRow = QMatrix['rows'][number];

/** Checks that the rows at `entries`, which are one item's, are one row or distinct options or consecutive steps. */
function checkItemRows(rows: QRow[], entries: number[], checker: PartChecker): void {
  const itemRows = entries.map((entry) => rows[entry]);
  const { item } = itemRows[0];
  const hasOptions = itemRows.some(({ option }) => option !== undefined);
  const hasSteps = itemRows.some(({ step }) => step !== undefined);
  const mixedIndex = itemRows.findIndex(
    ({ option, step }) => hasOptions !== (option !== undefined) || hasSteps !== (step !== undefined),
  );
  if (mixedIndex >= 0 || (hasOptions && hasSteps))
    return checker.addFault({ code: 'q-matrix-mixed-rows', parameters: { item } }, entries[Math.max(0, mixedIndex)]);
  const missingStep = entries.findIndex((_, n) => hasSteps && !itemRows.some(({ step }) => step === n + 1)) + 1;
  if (missingStep > 0)
    checker.addFault({ code: 'q-matrix-missing-step', parameters: { item, step: missingStep } }, entries[0]);
  const isZero = ({ levels }: QRow): boolean => levels.every((level) => level === 0);
  // An option may require nothing, provided that another option of the item does.
  const zeroIndex = hasOptions && !itemRows.every(isZero) ? -1 : itemRows.findIndex(isZero);
  if (zeroIndex >= 0)
    checker.addFault(
      { code: 'q-matrix-zero-row', parameters: { item: formatQRowName(hasOptions ? { item } : itemRows[zeroIndex]) } },
      entries[zeroIndex],
    );
}

/** `items` are the declared items, if there are any. An option's spelling is normalized to theirs. */
function checkQMatrix(
  { attributes, rows }: QMatrix,
  itemNames: string[],
  items: ItemDeclaration[] | undefined,
  checker: PartChecker,
): QMatrix {
  checker.checkUnique({ code: 'definition-duplicate-attribute' }, attributes);
  checker.checkUnique({ code: 'definition-duplicate-item' }, rows.map(formatQRowName), 0);
  const resolveName = checker.createNameResolver('definition-unknown-item', itemNames);
  const optionsByItem = new Map(items?.map((item) => [item.name, item.format === 'scored' ? undefined : item.options]));
  const resolved = rows.map((row, j): QRow => {
    const { levels, option, misconception } = row;
    if (levels.length !== attributes.length) {
      const parameters = { item: row.item, levelCount: levels.length, attributeCount: attributes.length };
      checker.addFault({ code: 'q-matrix-row-length', parameters }, j);
    }
    const item = resolveName(row.item, j);
    if (option === undefined && misconception !== undefined)
      checker.addFault({ code: 'q-matrix-misconception-without-option', parameters: { item } }, j, 'misconception');
    const options = optionsByItem.get(item);
    if (option === undefined || !options) return { ...row, item };
    const optionIndex = createNameFinder(options)(option);
    if (optionIndex < 0)
      checker.addFault({ code: 'q-matrix-unknown-option', parameters: { item, option } }, j, 'option');
    return { ...row, item, option: options[optionIndex] ?? option };
  });
  for (const entries of Map.groupBy(resolved.keys(), (j) => resolved[j].item).values())
    checkItemRows(resolved, entries, checker);
  attributes.forEach((attribute, k) => {
    if (!rows.some(({ levels }) => levels[k] > 0))
      checker.addFault({ code: 'q-matrix-zero-column', parameters: { attribute } });
  });
  return { attributes, rows: resolved };
}

/** The link indices of one cycle, in order, or an empty array. */
function findCycle(hierarchy: Hierarchy): number[] {
  // Repeatedly remove links whose prerequisite has no incoming link. Every remaining link has a predecessor.
  let remaining = [...hierarchy.keys()];
  let linkByAttribute = new Map<string, number>();
  for (let previousCount = -1; remaining.length !== previousCount;) {
    previousCount = remaining.length;
    linkByAttribute = new Map(remaining.map((link) => [hierarchy[link].attribute, link]));
    remaining = remaining.filter((link) => linkByAttribute.has(hierarchy[link].prerequisite));
  }
  const path: number[] = [];
  for (let link = remaining.at(0); link !== undefined; link = linkByAttribute.get(hierarchy[link].prerequisite)) {
    if (path.includes(link)) return path.slice(path.indexOf(link)).reverse();
    path.push(link);
  }
  return [];
}

function checkHierarchy(hierarchy: Hierarchy, qMatrix: QMatrix | undefined, checker: PartChecker): Hierarchy {
  if (!qMatrix) {
    if (hierarchy.length > 0) checker.addFault({ code: 'hierarchy-without-q-matrix' });
    return hierarchy;
  }
  const resolveName = checker.createNameResolver('definition-unknown-attribute', qMatrix.attributes);
  const resolved = hierarchy.map(({ prerequisite, attribute }, link) => ({
    prerequisite: resolveName(prerequisite, link, 'prerequisite'),
    attribute: resolveName(attribute, link, 'attribute'),
  }));
  const cycle = findCycle(resolved);
  if (cycle.length > 0) {
    const names = [resolved[cycle[0]].prerequisite, ...cycle.map((link) => resolved[link].attribute)];
    checker.addFault({ code: 'hierarchy-cycle', parameters: { path: names } }, Math.max(...cycle));
  }
  return resolved;
}

function checkIdealResponses(
  table: IdealResponseTable,
  qMatrix: QMatrix | undefined,
  items: string[],
  checker: PartChecker,
): IdealResponseTable {
  if (!qMatrix) {
    checker.addFault({ code: 'ideal-responses-without-q-matrix' });
    return table;
  }
  if (hasOptionOrStepRows(qMatrix)) {
    checker.addFault({ code: 'ideal-responses-with-option-or-step-rows' });
    return table;
  }
  checker.checkUnique({ code: 'definition-duplicate-attribute' }, table.attributes);
  checker.checkUnique({ code: 'definition-duplicate-item' }, table.items);
  table.rows.forEach(({ levels, scores }, p) => {
    if (levels.length !== table.attributes.length || scores.length !== table.items.length) {
      checker.addFault({ code: 'ideal-responses-row-length', parameters: { profileNumber: p + 1 } }, p);
    }
  });
  checker.checkUnique(
    { code: 'definition-duplicate-profile' },
    table.rows.map(({ levels }) => levels.join(', ')),
    0,
  );
  const resolveAttribute = checker.createNameResolver('definition-unknown-attribute', qMatrix.attributes);
  const resolveItem = checker.createNameResolver('definition-unknown-item', items);
  return {
    attributes: table.attributes.map((name) => resolveAttribute(name)),
    items: table.items.map((name) => resolveItem(name)),
    rows: table.rows,
  };
}

/** Validates a definition, and normalizes every name to its spelling in the items and the Q-matrix. */
export function checkDefinition(input: TestDefinitionInput, locations: DefinitionLocations = {}): TestDefinition {
  const definition = parseInput(testDefinitionSchema, input, 'definition');
  const faults = new FaultList();
  const createChecker = (name: DefinitionPart): PartChecker => new PartChecker(faults, name, locations[name]);
  const { items, forms, qMatrix, hierarchy, idealResponses } = definition;
  const names = getDeclaredItems(definition)?.map((item) => item.name) ?? [];
  if (names.length > LIMITS.items) createChecker(qMatrix ? 'qMatrix' : 'forms').addFault(TOO_MANY_ITEMS);
  if (items) {
    checkItems(items, createChecker('items'));
    definition.items = checkDomains(items, createChecker('items'));
  }
  if (forms) {
    const unknownItemCode = items ? 'definition-unknown-item' : 'definition-item-not-in-q-matrix';
    definition.forms = checkForms(forms, names, unknownItemCode, createChecker('forms'));
  }
  if (qMatrix) definition.qMatrix = checkQMatrix(qMatrix, names, items, createChecker('qMatrix'));
  if (hierarchy) definition.hierarchy = checkHierarchy(hierarchy, qMatrix, createChecker('hierarchy'));
  if (idealResponses) {
    definition.idealResponses = checkIdealResponses(idealResponses, qMatrix, names, createChecker('idealResponses'));
  }
  faults.throwIfAny();
  return definition;
}
