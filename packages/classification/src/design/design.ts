import { sum } from '@itemwise/numerics';
import {
  type FormDeclaration,
  type FormDesign,
  type IdealResponseTable,
  hasOptionOrStepRows,
  InputError,
  type Item,
  type RuleSetting,
  type TestDefinition,
  type TestDesign,
} from '@itemwise/schemas';
import { createBlueprint } from '../models/blueprint';
import { groupRowsByItem, type QRow } from '../q-matrix/rows';
import {
  collapseSteps,
  createDiagnosticTest,
  type DiagnosticItem,
  type DiagnosticTest,
  getClassLabels,
  getMergedRow,
} from '../models/diagnostic-test';
import { computeReachability, createMatrixR, generateMatricesGR } from '../q-matrix/hierarchy';
import { buildJoinTree, joinClasses } from '../e-step/join-tree';
import type { Partition } from '../models/partition';
import { enumerateProfiles, getProfile, type ProfileSpace } from '../q-matrix/profiles';
import { dichotomiseQMatrix } from '../q-matrix/attributes';
import { getDiagnosticItemModel } from '../models/registry';

/**
 * Limit on the listed equivalence classes, profiles per class and G_R matrices, and on remedy candidates of each kind.
 */
const MAX_LISTED_ENTRIES = 100;
const MAX_IDEAL_SCORES = 20_000_000;
const NEW_ITEM: Item = { name: '', format: 'scored', status: 'scored', scores: [0, 1] };

/** Returns the index of each profile's ideal response pattern on `items`, and the number of distinct patterns. */
export function indexIdealPatterns(
  space: ProfileSpace,
  items: DiagnosticItem[],
): { patternByProfile: Uint16Array; count: number } {
  if (items.length === 0) return { patternByProfile: new Uint16Array(space.count), count: 1 };
  const { root, patternByProfile } = buildJoinTree(space, [...new Set(items.map((item) => item.partition))]);
  return { patternByProfile, count: root.size };
}

export function selectFormItems({ items }: DiagnosticTest, form: FormDeclaration): DiagnosticItem[] {
  const names = new Set(form.items);
  return items.filter(({ item }) => names.has(item.name));
}

type Remedy = FormDesign['remedies'][number] & { partition: Partition };

/**
 * Greedily adds the candidate that yields the most distinct patterns until all profiles are identified. Ties go to the
 * first.
 */
function selectRemedies(
  initialPatterns: Uint16Array,
  initialPatternCount: number,
  candidates: Remedy[],
): FormDesign['remedies'] {
  const selected: FormDesign['remedies'] = [];
  for (let patternByProfile = initialPatterns, count = initialPatternCount; count < patternByProfile.length;) {
    let best: (Remedy & { patternByProfile: Uint16Array }) | undefined;
    for (const candidate of candidates) {
      const joined = joinClasses(patternByProfile, new Uint16Array(candidate.partition.profileClasses));
      if (joined.left.length <= count) continue;
      best = { ...candidate, patternByProfile: joined.profileClasses };
      count = joined.left.length;
    }
    if (!best) break;
    selected.push({ levels: best.levels, item: best.item });
    patternByProfile = best.patternByProfile;
  }
  return selected;
}

function analyzeForm(
  test: DiagnosticTest,
  form: FormDeclaration | undefined,
  getNewItemCandidates: () => Remedy[],
): FormDesign {
  const { space } = test;
  const items = form ? selectFormItems(test, form) : test.items;
  const { patternByProfile, count } = indexIdealPatterns(space, items);
  const design = { form: form?.name, identifiable: count === space.count, distinctPatterns: count };
  if (design.identifiable) return { ...design, confused: [], confusedSets: 0, remedies: [] };

  const members = Array.from({ length: count }, (): number[] => []);
  patternByProfile.forEach((pattern, t) => members[pattern].push(t));
  const sets = members.filter((set) => set.length > 1);
  const seenPartitions = new Set(items.map((item) => item.partition));
  const otherFormCandidates = test.items
    .filter(({ partition }) => seenPartitions.size < seenPartitions.add(partition).size)
    .slice(0, MAX_LISTED_ENTRIES)
    .map((item) => ({ item: item.item.name, levels: getMergedRow(space, item), partition: item.partition }));
  return {
    ...design,
    confused: sets
      .slice(0, MAX_LISTED_ENTRIES)
      .map((set) => set.slice(0, MAX_LISTED_ENTRIES).map((t) => getProfile(space, t))),
    confusedSets: sets.length,
    remedies: selectRemedies(patternByProfile, count, [...otherFormCandidates, ...getNewItemCandidates()]),
  };
}

/** An undeclared item with option rows is single-choice, and its key is the option that requires the most. */
function inferSingleChoiceItem(rows: QRow[]): Item {
  const options = rows.map(({ option = '' }) => option);
  const rowSums = rows.map(({ levels }) => sum(levels));
  const key = [options[rowSums.indexOf(Math.max(...rowSums))]];
  return { name: rows[0].item, format: 'single', status: 'scored', options, key };
}

/**
 * Infers the items of a Q-matrix. Undeclared scores default to one point per step, to [0, row sum] under the additive
 * rule, and to [0, 1] otherwise.
 */
export function inferPlannedItems(
  { items = [], qMatrix, idealResponses }: TestDefinition,
  rule: RuleSetting = 'auto',
): Item[] {
  const names = items.map((item) => item.name);
  const isAdditive = ['auto', 'by-scores', 'additive'].includes(rule) && !idealResponses;
  return [...(qMatrix ? groupRowsByItem(qMatrix) : [])].map(([name, rows]): Item => {
    const [{ levels, option, step }] = rows;
    if (option !== undefined && !names.includes(name)) return inferSingleChoiceItem(rows);
    const declared = items[names.indexOf(name)] ?? { name, format: 'scored', status: 'scored' };
    if (declared.format !== 'scored') return declared;
    const scores = step ? [...Array(rows.length + 1).keys()] : [0, isAdditive ? Math.max(1, sum(levels)) : 1];
    return { ...declared, scores: declared.scores ?? scores };
  });
}

function tabulateIdealResponses(
  space: ProfileSpace,
  items: DiagnosticItem[],
  getScores: (t: number) => number[],
): IdealResponseTable {
  return {
    attributes: space.attributes.map(({ name }) => name),
    items: items.map(({ item }) => item.name),
    rows: Array.from({ length: space.count }, (_, t) => ({ levels: getProfile(space, t), scores: getScores(t) })),
  };
}

/** Ideal scores of profile `t`. An item whose rule has no ideal scores gives its class key. */
function getIdealResponses({ items }: DiagnosticTest, t: number): number[] {
  return items.map((item) => getClassLabels(item)[item.partition.profileClasses[t]]);
}

/** Ideal responses of the dichotomised test (Sun et al., 2013, Table 11), in which mastery means the top level. */
function tabulateDichotomousResponses(test: DiagnosticTest): IdealResponseTable {
  const { attributes, prerequisites, count } = test.space;
  const mastery = attributes.map(({ name }) => ({ name, topLevel: 1 }));
  const reduced = enumerateProfiles(mastery, prerequisites);
  const extremes = [...Array(count).keys()].filter((t) =>
    getProfile(test.space, t).every((level, k) => level === 0 || level === attributes[k].topLevel),
  );
  return tabulateIdealResponses(reduced, test.items, (t) => getIdealResponses(test, extremes[t]));
}

/** Analyses the identifiability of a validated `definition`, form by form. */
export function analyzeDesign(definition: TestDefinition, rule?: RuleSetting): TestDesign {
  const blueprint = createBlueprint(inferPlannedItems(definition, rule), definition, { rule });
  const test = collapseSteps(createDiagnosticTest(blueprint));
  const { space } = test;
  const { attributes, prerequisites } = space;
  if (space.count * test.items.length > MAX_IDEAL_SCORES) {
    throw new InputError({
      code: 'design-too-large',
      parameters: { profileCount: space.count, itemCount: test.items.length, limit: MAX_IDEAL_SCORES },
    });
  }
  // A custom table may list a subset of a space too large to enumerate. Otherwise R has fewer rows than there are
  // profiles.
  const rowsOfR = blueprint.idealResponses ? [] : createMatrixR(attributes, prerequisites);
  const singleAttributeRows = attributes.flatMap(({ topLevel }, k) =>
    Array.from({ length: topLevel }, (_, level) => attributes.map((_, l) => (l === k ? level + 1 : 0))),
  );
  const newItemModel = getDiagnosticItemModel({ rule: rule === 'disjunctive' ? rule : 'conjunctive' });
  let newItemCandidates: Remedy[] | undefined;
  const getNewItemCandidates = (): Remedy[] => {
    newItemCandidates ??= [...rowsOfR.slice(0, MAX_LISTED_ENTRIES), ...singleAttributeRows].map((levels) => ({
      levels,
      partition: newItemModel.partitionProfiles(space, { item: NEW_ITEM, row: levels }),
    }));
    return newItemCandidates;
  };
  const forms = (definition.forms?.length ? definition.forms : [undefined]).map((form) =>
    analyzeForm(test, form, getNewItemCandidates),
  );
  const matricesGR = generateMatricesGR(rowsOfR.length > 10 * MAX_LISTED_ENTRIES ? [] : rowsOfR)
    .take(MAX_LISTED_ENTRIES)
    .toArray();
  const reducible =
    !blueprint.idealResponses &&
    !hasOptionOrStepRows(blueprint.qMatrix) &&
    attributes.some(({ topLevel }) => topLevel > 1);
  const includedRows = test.items.map(({ item, row }) => ({ item: item.name, levels: row }));
  return {
    identifiable: forms.every((form) => form.identifiable),
    attributes,
    profileCount: space.count,
    rules: blueprint.rules,
    forms,
    reachability: computeReachability(prerequisites),
    matrixR: rowsOfR,
    matricesGR,
    idealResponses: tabulateIdealResponses(space, test.items, (t) => getIdealResponses(test, t)),
    dichotomous: reducible
      ? {
          qMatrix: dichotomiseQMatrix({ ...blueprint.qMatrix, rows: includedRows }),
          idealResponses: tabulateDichotomousResponses(test),
        }
      : undefined,
  };
}
