import {
  createBlankCodePredicate,
  createScoredItem,
  normalizeName,
  OMITTED,
  type Responses,
  TOO_MANY_ITEMS,
} from '@itemwise/responses';
import { type ItemDeclaration, LIMITS, type TestDefinition } from '@itemwise/schemas';
import { copyString } from '../cells';
import type { RowConsumer, TableHeader } from '../table-reader';
import { type CarriedColumn, collectCarriedValues, createCarriedColumns, setCarriedValues } from './carried-columns';
import { ExamineeIndex } from './examinee-index';
import { createFormFinder, createFullForm, type Form, type FormFinder } from './forms';
import type { ScoreGuessing } from './guesses';
import { GrowableTypedArray } from './growable-typed-array';
import { type EncoderContext, ItemEncoder } from './item-encoder';
import { ResponseMatrixBuilder } from './response-matrix-builder';

/** The columns of a table with a row per response. */
export interface LongLayout {
  id: number;
  item: number;
  response: number;
  /** Undefined if the items are inferred from the table. */
  items: ItemDeclaration[] | undefined;
  /** Whether an examinee's form consists of the items that have a row. */
  partial?: boolean;
  guessing: ScoreGuessing;
}

/** The number of cells in a wide file of the maximum size. */
const MAX_CELLS = LIMITS.fileBytes / 2;
/** Above this size, a matrix that is mostly omissions requires an explicit `blank` setting or forms. */
const MAX_IMPLICIT_OMISSION_CELLS = 50_000_000;

/** Consumes the long layout: one row per response, in any order. */
export class LongRowConsumer implements RowConsumer<Responses> {
  private readonly examineeIndex: ExamineeIndex;
  private readonly context: EncoderContext;
  private readonly encoders: ItemEncoder[] = [];
  /** Keyed by normalized name, and by each spelling encountered. */
  private readonly itemIndex = new Map<string, number>();
  private readonly findForm?: FormFinder;
  private readonly forms: (Form | undefined)[] = [];
  private previousExaminee = 0;
  private carried: CarriedColumn[];
  private readonly rows = {
    examinee: new GrowableTypedArray(Uint32Array),
    item: new GrowableTypedArray(Uint16Array),
    code: new GrowableTypedArray(Uint16Array),
    line: new GrowableTypedArray(Uint32Array),
  };

  constructor(
    private readonly header: TableHeader,
    private readonly definition: TestDefinition,
    private readonly layout: LongLayout,
  ) {
    const { id, item, response, items } = layout;
    this.examineeIndex = new ExamineeIndex(header);
    this.context = {
      faults: header.faults,
      isBlankCode: createBlankCodePredicate(definition.missing),
      column: header.names[response],
    };
    for (const declared of items ?? []) this.addItem(declared);
    this.findForm = items && createFormFinder(header, definition, items);
    this.carried = createCarriedColumns(header, [id, item, response]);
  }

  consumeRow(cells: string[], line: number): void {
    const { header, layout, examineeIndex, rows } = this;
    const id = cells[layout.id].trim();
    if (id === '')
      return header.faults.add({
        line,
        column: header.names[layout.id],
        code: 'table-empty-cell',
        parameters: { field: 'id' },
      });
    const examineeCount = examineeIndex.ids.length;
    const examinee =
      id === examineeIndex.ids[this.previousExaminee] ? this.previousExaminee : examineeIndex.getOrInsert(id, line);
    this.previousExaminee = examinee;
    if (examinee === examineeCount) {
      setCarriedValues(header, this.carried, { examinee, id, cells, line });
      if (this.findForm) this.forms.push(this.findForm(cells, line));
    } else {
      for (const carried of this.carried) {
        if (cells[carried.column] !== carried.values[examinee])
          this.reconcileCarriedValue(carried, examinee, cells, line);
      }
    }
    const j = this.itemIndex.get(cells[layout.item]) ?? this.resolveItem(cells[layout.item], line);
    if (j < 0) return;
    const text = cells[layout.response];
    const form = this.forms[examinee];
    if (form && !includesSorted(form.items, j)) return this.encoders[j].checkBlank(text, line, form.name);
    rows.examinee.push(examinee);
    rows.item.push(j);
    rows.code.push(this.encoders[j].encode(text, line));
    rows.line.push(line);
  }

  finish(): Responses {
    const { header, definition, encoders, examineeIndex } = this;
    const fullForm = createFullForm(encoders.length);
    const isSparse = definition.blank === 'not-administered';
    if (!isSparse && !this.layout.partial) this.checkSize(fullForm);
    const builder = new ResponseMatrixBuilder(header, definition, encoders);
    const { starts, order } = groupRows(this.rows.examinee, examineeIndex.ids.length);
    const item = this.rows.item.values;
    const code = this.rows.code.values;
    const line = this.rows.line.values;
    const lineByItem = new Uint32Array(encoders.length);
    const itemIndices = new Uint16Array(encoders.length);
    for (let i = 0; i < examineeIndex.ids.length; i++) {
      let count = 0;
      let isAscending = true;
      for (let offset = starts[i]; offset < starts[i + 1]; offset++) {
        const r = order[offset];
        const j = item[r];
        if (lineByItem[j] > 0) {
          const parameters = { id: examineeIndex.ids[i], item: encoders[j].item.name, firstLine: lineByItem[j] };
          const column = header.names[this.layout.item];
          header.faults.add({ line: line[r], column, code: 'row-duplicate-response', parameters });
          continue;
        }
        lineByItem[j] = line[r];
        builder.row[j] = code[r];
        if (count > 0 && j < itemIndices[count - 1]) isAscending = false;
        itemIndices[count++] = j;
      }
      if (isSparse) builder.addAnswered(isAscending ? itemIndices : itemIndices.subarray(0, count).sort(), count);
      else if (this.layout.partial) builder.addExaminee({ name: '', items: itemIndices.slice(0, count).sort() });
      else builder.addExaminee(this.forms[i] ?? fullForm);
      for (let k = 0; k < count; k++) {
        lineByItem[itemIndices[k]] = 0;
        builder.row[itemIndices[k]] = OMITTED;
      }
    }
    return builder.finish(examineeIndex.ids, collectCarriedValues(header, this.carried), this.layout.guessing);
  }

  private addItem(item: ItemDeclaration): number {
    this.itemIndex.set(normalizeName(item.name), this.encoders.length);
    return this.encoders.push(new ItemEncoder(item, this.context)) - 1;
  }

  private resolveItem(text: string, line: number): number {
    const { header, layout } = this;
    const name = copyString(text.trim());
    let j = this.itemIndex.get(normalizeName(name));
    if (j === undefined) {
      const column = header.names[layout.item];
      if (layout.items || name === '') {
        if (name === '') header.faults.add({ line, column, code: 'table-empty-cell', parameters: { field: 'item' } });
        else header.faults.add({ line, column, code: 'row-unknown-item', parameters: { item: name } });
        return -1;
      }
      if (this.encoders.length === LIMITS.items) header.faults.addAndThrow({ line, column, ...TOO_MANY_ITEMS });
      j = this.addItem(createScoredItem(name));
    }
    this.itemIndex.set(copyString(text), j);
    return j;
  }

  /** Handles a value that differs within an examinee. Such a column, e.g. response time, is no longer carried. */
  private reconcileCarriedValue(carried: CarriedColumn, examinee: number, cells: string[], line: number): void {
    const { header, examineeIndex } = this;
    const previous = carried.values[examinee];
    const text = cells[carried.column].trim();
    if (text === '' || normalizeName(text) === normalizeName(previous)) return;
    if (previous === '' && text.length <= LIMITS.carriedCharacters) return carried.set(examinee, text);
    if (this.findForm && carried.column === header.findColumn('form')) {
      const id = examineeIndex.ids[examinee];
      const parameters = { id, form: text, firstForm: previous, firstLine: examineeIndex.getLine(examinee) };
      return header.faults.add({
        line,
        column: header.names[carried.column],
        code: 'row-conflicting-form',
        parameters,
      });
    }
    this.carried = this.carried.filter((other) => other !== carried);
  }

  /** Limits the matrix size: each absent row is stored as an omission. */
  private checkSize(fullForm: Form): void {
    const cellCount = this.examineeIndex.ids.reduce((sum, _, i) => sum + (this.forms[i] ?? fullForm).items.length, 0);
    const rowCount = this.rows.item.length;
    const isBlankRuleUnset = !this.findForm && this.definition.blank === undefined;
    const isMostlyOmitted = cellCount > MAX_IMPLICIT_OMISSION_CELLS && cellCount > 3 * rowCount;
    if (cellCount <= MAX_CELLS && !(isBlankRuleUnset && isMostlyOmitted)) return;
    this.header.faults.addAndThrow({
      code: 'layout-too-many-omissions',
      parameters: { rowCount, blankCount: cellCount - rowCount },
    });
  }
}

function includesSorted(sorted: Uint16Array, value: number): boolean {
  let low = 0;
  for (let high = sorted.length; low < high;) {
    const middle = (low + high) >> 1;
    if (sorted[middle] < value) low = middle + 1;
    else high = middle;
  }
  return sorted[low] === value;
}

/** Stable counting sort. The row indices of examinee i are `order[starts[i]..starts[i + 1])`. */
function groupRows(
  examineeByRow: GrowableTypedArray<Uint32Array>,
  examineeCount: number,
): { starts: Uint32Array; order: Uint32Array } {
  const { values, length } = examineeByRow;
  const starts = new Uint32Array(examineeCount + 1);
  for (let r = 0; r < length; r++) starts[values[r] + 1]++;
  for (let i = 0; i < examineeCount; i++) starts[i + 1] += starts[i];
  const next = starts.slice();
  const order = new Uint32Array(length);
  for (let r = 0; r < length; r++) order[next[values[r]]++] = r;
  return { starts, order };
}
