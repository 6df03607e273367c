import { InputError, type Item, type ItemRule } from '@itemwise/schemas';
import { inferAttributes } from '../q-matrix/attributes';
import { computePrerequisiteClosure } from '../q-matrix/hierarchy';
import { createProfileSpace, enumerateProfiles, type ProfileSpace } from '../q-matrix/profiles';
import { alignOptionRows, groupRowsByItem, mergeRows, splitRows } from '../q-matrix/rows';
import type { Blueprint } from './blueprint';
import { listRequiredAttributes, type Partition, partitionByKey } from './partition';
import { getDiagnosticItemModel } from './registry';

/** An item or, in a sequential model, one step of it. A step is a dichotomous item that is missing unless it is tried. */
export interface DiagnosticItem {
  item: Item;
  rule: ItemRule;
  /** The Q row or, with a Q row for each option, those rows concatenated in the order of the options. */
  row: number[];
  /** The score of each outcome. They are distinct and ascending, unless the rule's model is nominal. */
  scores: number[];
  /** For each category, its index in `scores`, or −1 if the category does not reach this step. */
  scoreIndexByCategory: number[];
  partition: Partition;
  /** For each class of the partition. */
  idealScores: number[];
}

/** The profile space, and the items included in the diagnosis. The steps of an item are consecutive and in order. */
export interface DiagnosticTest {
  space: ProfileSpace;
  items: DiagnosticItem[];
}

function computeIdealScores(
  { item, rule, row }: Pick<DiagnosticItem, 'item' | 'rule' | 'row'>,
  keys: number[],
): number[] {
  return keys.map((key) => getDiagnosticItemModel(rule).computeIdealScore(rule, row, key, item));
}

/** Returns a copy of `item` with another Q row or condensation rule, and the resulting partition and ideal scores. */
export function respecifyItem(
  space: ProfileSpace,
  item: DiagnosticItem,
  { row = item.row, rule = item.rule.rule }: { row?: number[]; rule?: ItemRule['rule'] },
): DiagnosticItem {
  if (rule === 'table') throw new InputError({ code: 'validation-with-ideal-responses' });
  const changed = { ...item, row, rule: { ...item.rule, rule } };
  const partition = getDiagnosticItemModel({ rule }).partitionProfiles(space, changed);
  return { ...changed, partition, idealScores: computeIdealScores(changed, partition.keys) };
}

/** The label of each of an item's classes in outputs: its ideal score or, if the model has none, its key. */
export function getClassLabels({ rule, partition, idealScores }: DiagnosticItem): number[] {
  return getDiagnosticItemModel(rule).hasIdealScores ? idealScores : partition.keys;
}

/** The highest level of each attribute that `item` or any of its options requires. */
export function getMergedRow({ attributes }: ProfileSpace, { row }: DiagnosticItem): number[] {
  return mergeRows(splitRows(row, attributes.length));
}

/** The `items` of each test item: its steps, or itself. */
export function groupSteps(items: DiagnosticItem[]): DiagnosticItem[][] {
  return [...Map.groupBy(items, ({ item }) => item.name).values()];
}

function createSpace({ qMatrix, hierarchy, idealResponses: table, rules }: Blueprint): ProfileSpace {
  const includedNames = new Set(rules.map(({ item }) => item));
  const includedRows = qMatrix.rows.filter(({ item }) => includedNames.has(item));
  const prerequisites = computePrerequisiteClosure(qMatrix.attributes, hierarchy);
  const attributes = inferAttributes(qMatrix.attributes, table?.rows ?? includedRows);
  const listedProfiles = table?.rows.map((row) => row.levels);
  return listedProfiles
    ? createProfileSpace(attributes, prerequisites, listedProfiles)
    : enumerateProfiles(attributes, prerequisites);
}

export function createDiagnosticTest(
  blueprint: Blueprint,
  space: ProfileSpace = createSpace(blueprint),
): DiagnosticTest {
  const { qMatrix, idealResponses: table } = blueprint;
  const itemByName = new Map(blueprint.items.map((item) => [item.name, item]));
  const rowsByName = groupRowsByItem(qMatrix);
  // Items with the same rule and row share one partition object, so their costs are summed before the join tree.
  const partitions = new Map<string, Partition>();
  const items = blueprint.rules.map((rule): DiagnosticItem => {
    const item = itemByName.get(rule.item);
    const rows = rowsByName.get(rule.item) ?? [];
    const qRow = rows.find(({ step }) => step === rule.step);
    if (!item || !qRow)
      throw new InputError({ code: 'diagnosis-rule-for-unknown-item', parameters: { item: rule.item } });
    const model = getDiagnosticItemModel(rule);
    const row = model.isNominal && item.format !== 'scored' ? alignOptionRows(item.options, rows).flat() : qRow.levels;
    const tableColumn = table ? qMatrix.rows.indexOf(qRow) : -1;
    const createPartition = (): Partition =>
      model.partitionProfiles(space, { item, row, tableScores: table?.rows.map(({ scores }) => scores[tableColumn]) });
    const partition = model.condensation
      ? partitions.getOrInsertComputed(`${rule.rule} ${row}`, createPartition)
      : createPartition();
    const categoryScores = model.mapCategories(item, rule);
    const distinctScores = rule.step ? [rule.bottom, rule.top] : [...new Set(categoryScores)].sort((a, b) => a - b);
    return {
      item,
      rule,
      row,
      scores: model.isNominal ? categoryScores : distinctScores,
      scoreIndexByCategory: categoryScores.map((score, c) => (model.isNominal ? c : distinctScores.indexOf(score))),
      partition,
      idealScores: computeIdealScores({ item, rule, row }, partition.keys),
    };
  });
  return { space, items };
}

/** Replaces the steps of each item with one item, whose ideal score is that of the last step before the first unmet one. */
export function collapseSteps({ space, items }: DiagnosticTest): DiagnosticTest {
  const collapseItem = (steps: DiagnosticItem[]): DiagnosticItem => {
    const [{ item, rule }] = steps;
    if (rule.step === undefined || item.format !== 'scored') return steps[0];
    const { top } = steps[steps.length - 1].rule;
    const row = mergeRows(steps.map((step) => step.row));
    const idealScoreByProfile = new Float64Array(space.count).map(
      (_, t) =>
        steps.find((step) => step.idealScores[step.partition.profileClasses[t]] < step.rule.top)?.rule.bottom ?? top,
    );
    const partition = partitionByKey(idealScoreByProfile, listRequiredAttributes(row), item.name);
    return {
      item,
      rule: { item: item.name, rule: 'table', countsOptions: false, bottom: rule.bottom, top },
      row,
      scores: item.scores,
      scoreIndexByCategory: [...item.scores.keys()],
      partition,
      idealScores: partition.keys,
    };
  };
  return { space, items: groupSteps(items).map(collapseItem) };
}
