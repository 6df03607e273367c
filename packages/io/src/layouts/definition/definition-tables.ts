import { checkDefinition, type DefinitionLocations, type DefinitionPart, parseNumber } from '@itemwise/responses';
import {
  type IdealResponseTable,
  InputError,
  LIMITS,
  type QMatrix,
  type TestDefinition,
  type TestDefinitionInput,
} from '@itemwise/schemas';
import type { TableParser } from '../table-reader';
import { formEntriesParser, resolveForms } from './forms-table';
import { itemsParser } from './items-table';
import { createListParser, type Located, type RowLimit } from './list-table';
import { createQMatrixParser, readLevel } from './q-matrix-table';

const LINK_LIMIT: RowLimit = { code: 'link-limit-exceeded', parameters: { maxCount: 1000 } };
const PROFILE_LIMIT: RowLimit = { code: 'profile-limit-exceeded', parameters: { maxCount: LIMITS.profiles } };

const hierarchyParser = createListParser(['prerequisite', 'attribute'], LINK_LIMIT, (_, requireColumn) => {
  const readPrerequisite = requireColumn('prerequisite');
  const readAttribute = requireColumn('attribute');
  return (cells, line) => ({ prerequisite: readPrerequisite(cells, line), attribute: readAttribute(cells, line) });
});

/** A column per attribute and per item of the Q-matrix. Any others are ignored. */
function createIdealResponsesParser({ attributes, rows }: QMatrix): TableParser<Located<IdealResponseTable['rows']>> {
  const items = rows.map((row) => row.item);
  return createListParser([...attributes, ...items], PROFILE_LIMIT, (header) => {
    const levelColumns = attributes.map((name) => header.requireColumn(name));
    const scoreColumns = items.map((name) => header.requireColumn(name));
    return (cells, line) => ({
      levels: levelColumns.map((k) => readLevel(header, cells, k, line)),
      scores: scoreColumns.map((k) => {
        const score = parseNumber(cells[k]);
        if (Number.isNaN(score)) {
          header.faults.add({
            line,
            column: header.names[k],
            code: 'ideal-responses-invalid-score',
            parameters: { text: cells[k] },
          });
        }
        return score;
      }),
    });
  });
}

/** Reads one definition table with `parser`. */
export type TableSource = <Result>(parser: TableParser<Result>) => Promise<Result>;

/** Reads `tables` and validates the definition. Each table replaces the same part of `base`. */
export async function readDefinitionTables(
  tables: Partial<Record<DefinitionPart, TableSource>>,
  base: TestDefinitionInput = {},
): Promise<TestDefinition> {
  const definition = { ...base };
  const locations: DefinitionLocations = {};
  const recordLocation = <Value>(part: DefinitionPart, located: Located<Value>): Value => {
    locations[part] = located;
    return located.value;
  };
  if (tables.items) definition.items = recordLocation('items', await tables.items(itemsParser));
  if (tables.forms) {
    const { forms, items } = resolveForms(
      await tables.forms(formEntriesParser),
      checkDefinition({ items: definition.items }, locations).items,
    );
    definition.forms = recordLocation('forms', forms);
    if (items) definition.items = items;
  }
  if (tables.hierarchy) definition.hierarchy = recordLocation('hierarchy', await tables.hierarchy(hierarchyParser));
  if (tables.qMatrix) {
    const items = definition.items?.map((item) => item.name) ?? definition.forms?.flatMap((form) => form.items) ?? [];
    const attributes = definition.hierarchy?.flatMap((link) => [link.prerequisite, link.attribute]) ?? [];
    definition.qMatrix = recordLocation('qMatrix', await tables.qMatrix(createQMatrixParser({ items, attributes })));
  }
  if (tables.idealResponses) {
    const { qMatrix } = definition;
    if (!qMatrix) throw new InputError({ code: 'ideal-responses-without-q-matrix' });
    const rows = recordLocation('idealResponses', await tables.idealResponses(createIdealResponsesParser(qMatrix)));
    definition.idealResponses = { attributes: qMatrix.attributes, items: qMatrix.rows.map((row) => row.item), rows };
  }
  return checkDefinition(definition, locations);
}
