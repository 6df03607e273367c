import {
  type FaultInput,
  type Hierarchy,
  type IdealResponseTable,
  InputError,
  type Item,
  type ItemRule,
  MAX_FAULTS,
  type QMatrix,
  type TestDefinition,
} from '@itemwise/schemas';
import { groupRowsByItem } from '../q-matrix/rows';
import { createItemRules, type RuleOptions, type RuleRequest } from './item-rules';

/** The specification of a diagnosis: the fields of a `DiagnosisModel` that are not estimated. */
export interface Blueprint {
  items: Item[];
  qMatrix: QMatrix;
  hierarchy?: Hierarchy;
  /** Aligned with the Q-matrix. */
  idealResponses?: IdealResponseTable;
  rules: ItemRule[];
}

/** Reorders the attributes and items of a custom ideal response table to match the Q-matrix. */
function alignIdealResponses(table: IdealResponseTable, { attributes, rows }: QMatrix): IdealResponseTable {
  const items = rows.map((row) => row.item);
  const file = 'ideal responses';
  const faults = [
    ...attributes
      .filter((name) => !table.attributes.includes(name))
      .map((attribute): FaultInput => ({ code: 'ideal-responses-missing-attribute', parameters: { attribute }, file })),
    ...items
      .filter((name) => !table.items.includes(name))
      .map((item): FaultInput => ({ code: 'ideal-responses-missing-item', parameters: { item }, file })),
  ];
  if (faults.length > 0) throw new InputError(faults);
  const attributeIndices = attributes.map((name) => table.attributes.indexOf(name));
  const itemIndices = items.map((name) => table.items.indexOf(name));
  return {
    attributes,
    items,
    rows: table.rows.map(({ levels, scores }) => ({
      levels: attributeIndices.map((k) => levels[k]),
      scores: itemIndices.map((j) => scores[j]),
    })),
  };
}

/** Throws if an item has option rows but no options, or step rows but no scores. */
function checkRowKinds(requests: RuleRequest[]): void {
  const faults = requests.flatMap(({ item: { name, format }, rows: [{ option, step }] }): FaultInput[] => {
    const fault = { parameters: { item: name }, file: 'Q-matrix' };
    if (option !== undefined && format === 'scored') return [{ code: 'q-matrix-options-of-scored-item', ...fault }];
    return step !== undefined && format !== 'scored' ? [{ code: 'q-matrix-steps-of-marked-item', ...fault }] : [];
  });
  if (faults.length > 0) throw new InputError(faults.slice(0, MAX_FAULTS));
}

/**
 * Creates the blueprint of a validated `definition`. An item is included if it has a Q row, the status `scored` and at
 * least two scores.
 */
export function createBlueprint(
  items: Item[],
  definition: Pick<TestDefinition, 'qMatrix' | 'hierarchy' | 'idealResponses'>,
  options: RuleOptions = {},
): Blueprint {
  const { qMatrix } = definition;
  const { rule = 'by-scores' } = options;
  const isRuleStated = rule !== 'auto' && rule !== 'by-scores';
  if (!qMatrix) throw new InputError({ code: 'q-matrix-required' });
  const idealResponses = definition.idealResponses && alignIdealResponses(definition.idealResponses, qMatrix);
  if (idealResponses && isRuleStated) throw new InputError({ code: 'rule-with-ideal-responses' });
  const names = items.map((item) => item.name);
  const requests = [...groupRowsByItem(qMatrix)]
    .map(([name, rows], j) => ({
      item: items[names.indexOf(name)],
      rows,
      tableTop: idealResponses?.rows.reduce((top, { scores }) => Math.max(top, scores[j]), -Infinity),
    }))
    .filter(({ item }) => item.status === 'scored' && (item.format !== 'scored' || item.scores.length > 1));
  if (requests.length === 0) throw new InputError({ code: 'no-diagnostic-items' });
  checkRowKinds(requests);
  if (isRuleStated && rule !== 'conjunctive' && requests.every(({ rows }) => rows[0].option !== undefined))
    throw new InputError({ code: 'rule-with-option-rows', parameters: { rule } });
  return { items, qMatrix, hierarchy: definition.hierarchy, idealResponses, rules: createItemRules(requests, options) };
}
