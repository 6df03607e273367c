import { checkDefinition, createNameFinder, getDeclaredItems, type Responses } from '@itemwise/responses';
import {
  type Item,
  listReplicateColumns,
  listSurveyColumns,
  renderMessage,
  type SurveyColumns,
  type TestDefinition,
  type TestDefinitionInput,
} from '@itemwise/schemas';
import type { RowConsumer, TableHeader, TableParser } from '../table-reader';
import { findIdByHeader, findLongColumns, findNonItemColumns, hasIdValues, isTransposed } from './column-roles';
import { BARE_PERSON_HEADER, FREQUENCY_HEADER, VERSION_HEADER } from './column-vocabulary';
import { expandFrequencies } from './frequencies';
import type { ScoreGuessing } from './guesses';
import { createMissingHeader } from './headerless';
import { findDeclaredLayout, findPartialLayout, inferLayout } from './item-columns';
import { LongRowConsumer } from './long';
import { identifyUnknownTable } from './unknown-exports';
import { WideRowConsumer } from './wide';

/** A definition, plus the columns to exclude when items are inferred from the header. */
export type ResponsesDefinition = TestDefinitionInput &
  SurveyColumns & {
    weight?: string;
    carried?: readonly string[];
    batch?: BatchReadingOptions;
  };

/** Options for a table that is one batch of a larger set of responses. */
interface BatchReadingOptions extends Pick<TableHeader, 'onExaminee'> {
  /** Whether an examinee's form consists of the declared items that the table has a cell for. */
  partial?: boolean;
  /** The items of the earlier batches. If there are any, they replace guesses from this batch's data. */
  earlierItems?: readonly Item[];
  /** Whether the forms may still be declared before the responses are analysed. */
  defersForms?: boolean;
  /** Called before the first row is read. It may add faults. */
  onHeader?(header: TableHeader, idColumn: number): void;
}

const EXPECTED_HEADERS = ['form', 'item', 'response', 'resp', 'answer', 'score'];

/** Opens the consumer for one table, once its header is known. */
class LayoutResolver {
  private readonly items;
  private readonly earlierItems;
  private readonly findEarlierItem;
  /** The named columns that no setting gives a role. */
  private readonly unassignedColumns: number[];

  constructor(
    private readonly header: TableHeader,
    private readonly input: ResponsesDefinition,
    private readonly definition: TestDefinition,
    private readonly isExport: boolean,
  ) {
    this.items = getDeclaredItems(definition);
    this.earlierItems = input.batch?.earlierItems ?? [];
    this.findEarlierItem = createNameFinder(this.earlierItems.map(({ name }) => name));
    const ignoredNames = Object.keys(definition.columnRoles ?? {}).filter((name) => !this.isStatedItem(name));
    const assignedNames = [definition.frequency, input.weight, ...(input.carried ?? []), ...ignoredNames];
    assignedNames.push(...listSurveyColumns(input), ...listReplicateColumns(header.names, input.replicateWeights));
    const assigned = new Set(assignedNames.filter((name) => name !== undefined).map((name) => header.findColumn(name)));
    if (definition.forms && header.findColumn('form') < 0) {
      const column = header.names.findIndex((name, k) => VERSION_HEADER.test(name) && !assigned.has(k));
      if (column >= 0) header.renameColumn(column, 'form');
    }
    for (const name of ['id', 'form', definition.id ?? 'id']) assigned.add(header.findColumn(name));
    this.unassignedColumns = [...header.names.keys()].filter((k) => header.names[k] !== '' && !assigned.has(k));
    if (definition.frequency !== undefined) header.requireColumn(definition.frequency);
    if (FREQUENCY_HEADER.test(input.weight ?? ''))
      header.notes.push({ code: 'reading-weights-may-be-counts', parameters: { name: input.weight ?? '' } });
  }

  openConsumer(): RowConsumer<Responses> {
    const { header, items, earlierItems } = this;
    const { partial, onHeader } = this.input.batch ?? {};
    const names = items?.map((item) => item.name) ?? [];
    const itemsAreColumns = names.filter((name) => header.findColumn(name) >= 0).length > names.length / 2;
    const hasMarkedItems = items?.some((item) => item.format !== 'scored') ?? false;
    const long = itemsAreColumns || this.isExport ? undefined : findLongColumns(header, hasMarkedItems);
    const { id, definition } = this.findIdColumn(long !== undefined);
    onHeader?.(header, id);
    const guessing: ScoreGuessing = {
      checksScores: !this.isExport,
      earlierItems,
      checksBlanks: !this.input.batch?.defersForms,
      isInferredItem: (name) => !items && earlierItems.length === 0 && !this.isStatedItem(name),
      isUnassigned: (name) => this.unassignedColumns.some((k) => header.names[k] === name),
    };
    const isScrambled = definition.forms?.some(({ printed }) => printed) ?? false;
    if (long) {
      if (isScrambled) header.faults.addAndThrow({ line: header.line, code: 'layout-scrambled-long' });
      const idColumn = id >= 0 && id !== header.rowNamesColumn ? id : header.requireColumn('id');
      return new LongRowConsumer(header, definition, { ...long, id: idColumn, items, partial, guessing });
    }
    const candidateColumns = this.unassignedColumns.filter((k) => k !== id);
    const layout = !items
      ? inferLayout(header, this.excludeNonItemColumns(candidateColumns))
      : partial && !isScrambled
        ? findPartialLayout(header, items, candidateColumns)
        : findDeclaredLayout(header, definition, items, candidateColumns);
    if (id >= 0 && layout.answerString < 0 && layout.positions.includes(id))
      header.faults.addAndThrow({ line: header.line, column: header.names[id], code: 'layout-id-is-item' });
    const unusedColumn = candidateColumns.find((k) => !layout.positions.includes(k) && hasIdValues(header, k));
    if (id < 0 && unusedColumn !== undefined && unusedColumn !== layout.answerString)
      header.notes.push({ code: 'reading-row-numbers', parameters: { name: header.names[unusedColumn] } });
    return new WideRowConsumer(header, definition, { ...layout, id, guessing, hasDraws: this.isExport });
  }

  private isStatedItem(name: string): boolean {
    return this.definition.columnRoles?.[name] === 'item' || this.findEarlierItem(name) >= 0;
  }

  /** Returns the id's column or -1, and the definition, which names the column if only its values show what it is. */
  private findIdColumn(isLong: boolean): { id: number; definition: TestDefinition } {
    const { header, definition, items } = this;
    const stated = definition.id === undefined ? header.findColumn('id') : header.requireColumn(definition.id);
    if (stated >= 0 || this.isExport) return { id: stated, definition };
    const findItem = createNameFinder(items?.map(({ name }) => name) ?? []);
    const columns = this.unassignedColumns.filter(
      (k) => findItem(header.names[k]) < 0 && !this.isStatedItem(header.names[k]),
    );
    // A correction replaces responses, so its ids must be beyond doubt.
    const named = findIdByHeader(
      header,
      this.input.batch?.partial ? columns.filter((k) => !BARE_PERSON_HEADER.test(header.names[k])) : columns,
    );
    const isFirstColumnId =
      !items &&
      !isLong &&
      columns[0] === 0 &&
      this.unassignedColumns.length > 2 &&
      (this.earlierItems.length > 0 ? !/\d/.test(header.names[0]) : hasIdValues(header, 0));
    if (named < 0 && isFirstColumnId && isTransposed(header))
      header.faults.addAndThrow({ line: header.line, column: header.names[0], code: 'layout-transposed' });
    if (named < 0 && !isFirstColumnId) return { id: header.rowNamesColumn, definition };
    const id = Math.max(named, 0);
    header.notes.push({ code: 'reading-id-column', parameters: { name: header.names[id] } });
    return { id, definition: named < 0 ? { ...definition, id: header.names[id] } : definition };
  }

  private excludeNonItemColumns(candidateColumns: number[]): number[] {
    const { header } = this;
    const kind = this.earlierItems.length > 0 ? undefined : identifyUnknownTable(header, candidateColumns);
    if (kind) header.faults.addAndThrow({ line: header.line, code: 'layout-unknown-table', parameters: { kind } });
    const stated = candidateColumns.filter((k) => this.isStatedItem(header.names[k]));
    const excluded = findNonItemColumns(header, candidateColumns, new Set(stated));
    if (excluded.length > 0)
      header.notes.push({
        code: 'reading-columns-not-items',
        parameters: { names: excluded.map((k) => header.names[k]) },
      });
    return candidateColumns.filter((k) => !excluded.includes(k));
  }
}

/** Creates a parser for the wide, long or answer-string layout. `isExport` means that an importer wrote the table. */
export function createLayoutParser(input: ResponsesDefinition = {}, isExport: boolean = false): TableParser<Responses> {
  const definition = checkDefinition(input);
  const items = getDeclaredItems(definition);
  const { frequency } = definition;
  const onExaminee = input.batch?.onExaminee;
  return {
    expectedHeaders: [definition.id ?? 'id', ...EXPECTED_HEADERS, ...(items?.map((item) => item.name) ?? [])],
    skipsNoteRows: true,
    createMissingHeader: (rows) => definition.items && createMissingHeader(rows, definition.items, definition),
    open(tableHeader) {
      const lines: number[] = [];
      const header = { ...tableHeader, onExaminee };
      if (frequency !== undefined) header.onExaminee = (_, line) => void lines.push(line);
      const consumer = new LayoutResolver(header, input, definition, isExport).openConsumer();
      const finish = (): Responses => {
        let responses = consumer.finish();
        header.faults.throwIfAny();
        if (header.skippedLines.length > 0)
          header.notes.push({ code: 'reading-rows-skipped', parameters: { lines: header.skippedLines.slice(0, 100) } });
        if (frequency !== undefined)
          responses = expandFrequencies(header.file, responses, frequency, (id, row) => onExaminee?.(id, lines[row]));
        return header.notes.length > 0 ? { ...responses, notes: header.notes.map(renderMessage) } : responses;
      };
      return { rowsAreExaminees: consumer.rowsAreExaminees, consumeRow: consumer.consumeRow.bind(consumer), finish };
    },
  };
}
