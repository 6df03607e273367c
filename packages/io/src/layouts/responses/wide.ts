import { createBlankCodePredicate, getRawScores, OMITTED, type Responses } from '@itemwise/responses';
import type { ItemDeclaration, Message, TestDefinition } from '@itemwise/schemas';
import { isEmptyRow, NOT_ADMINISTERED } from '../cells';
import type { RowConsumer, TableHeader } from '../table-reader';
import { type CarriedColumn, collectCarriedValues, createCarriedColumns, setCarriedValues } from './carried-columns';
import { KEY_ROW_LABEL, normalizeKeyCell, SUMMARY_ROW_LABEL } from './column-vocabulary';
import { ExamineeIndex } from './examinee-index';
import { createFormFinder, createFullForm, type Form, type FormFinder } from './forms';
import type { ScoreGuessing } from './guesses';
import { ItemEncoder } from './item-encoder';
import { ResponseMatrixBuilder } from './response-matrix-builder';
import { type FormScrambling, mapScrambledForms } from './scrambling';

/** Column indices of a table with one row per examinee. -1 means that the column is absent. */
export interface WideLayout {
  id: number;
  items: ItemDeclaration[];
  /** Each item's column, or its position in the `answerString`. */
  positions: number[];
  /** The column that holds all of an examinee's answers, a character per item. */
  answerString: number;
  guessing: ScoreGuessing;
  /** Whether cells may be `NOT_ADMINISTERED`. */
  hasDraws: boolean;
}

/** The indices of the items present in the table, partitioned by membership of a form. */
interface FormItems extends FormScrambling {
  inside: number[];
  outside: number[];
}

/** A row without an id may have its label in one of this many leading cells. */
const LABEL_CELL_COUNT = 4;
const NON_EXAMINEE_LABEL = new RegExp(`${KEY_ROW_LABEL.source}|${SUMMARY_ROW_LABEL.source}`, 'i');

/** Consumes the wide and answer-string layouts: one row per examinee. */
export class WideRowConsumer implements RowConsumer<Responses> {
  readonly rowsAreExaminees = true;
  private readonly examineeIndex: ExamineeIndex;
  private readonly encoders: ItemEncoder[];
  private readonly builder: ResponseMatrixBuilder;
  private readonly carried: CarriedColumn[];
  private readonly findForm: FormFinder;
  private readonly formItems = new Map<Form, FormItems>();
  private readonly reportedAbsent = new Set<number>();
  private readonly scramblings: Map<string, FormScrambling>;
  private readonly drawnForms = new Map<string, Form>();

  constructor(
    private readonly header: TableHeader,
    private readonly definition: TestDefinition,
    private readonly layout: WideLayout,
  ) {
    const { id, items, positions, answerString } = layout;
    const column = header.names[answerString];
    const context = { faults: header.faults, isBlankCode: createBlankCodePredicate(definition.missing), column };
    this.examineeIndex = new ExamineeIndex(header);
    this.encoders = items.map((item) => new ItemEncoder(item, context));
    this.builder = new ResponseMatrixBuilder(header, definition, this.encoders);
    this.scramblings = mapScrambledForms(header, definition.forms ?? [], items, layout);
    const itemColumns = [positions, ...this.scramblings.values().map((each) => each.positions)].flat();
    this.carried = createCarriedColumns(header, [id, ...(answerString >= 0 ? [answerString] : itemColumns)]);
    const fullForm = createFullForm(items.length);
    this.findForm = createFormFinder(header, definition, items) ?? (() => fullForm);
  }

  consumeRow(cells: string[], line: number): void {
    const { header, examineeIndex, layout } = this;
    const statedId = layout.id < 0 ? '' : cells[layout.id].trim();
    const label = this.findRowLabel(statedId, cells);
    if (label !== undefined) return this.skipRow(label, cells, line);
    const examinee = examineeIndex.ids.length;
    const id = layout.id < 0 ? String(examinee + 1) : statedId;
    const index = id === '' ? -1 : examineeIndex.getOrInsert(id, line);
    if (index !== examinee) {
      if (isEmptyRow(cells)) return;
      const message: Message =
        id === ''
          ? { code: 'table-empty-cell', parameters: { field: 'id' } }
          : { code: 'row-duplicate-id', parameters: { id, firstLine: examineeIndex.getLine(index) } };
      return header.faults.add({ line, column: header.names[layout.id] || '1', ...message });
    }
    setCarriedValues(header, this.carried, { examinee, id, cells, line });
    const declaredForm = this.findForm(cells, line);
    const answers = layout.answerString < 0 ? cells : this.splitAnswerString(cells, line);
    if (!declaredForm || !answers) return;

    const form = layout.hasDraws ? this.restrictToDrawn(declaredForm, answers) : declaredForm;
    const { encoders, builder } = this;
    const { row } = builder;
    const { inside, outside, positions, categoryMaps } = this.formItems.get(form) ?? this.partitionItems(form);
    for (let k = 0; k < inside.length; k++) {
      const j = inside[k];
      row[j] = encoders[j].encode(answers[positions[j]], line);
    }
    for (let j = 0; j < categoryMaps.length; j++) row[j] = categoryMaps[j]?.[row[j]] ?? row[j];
    for (let k = 0; k < outside.length; k++) {
      const text = answers[positions[outside[k]]];
      if (text !== '') encoders[outside[k]].checkBlank(text, line, form.name);
    }
    builder.addExaminee(form);
  }

  finish(): Responses {
    return this.builder.finish(
      this.examineeIndex.ids,
      collectCarriedValues(this.header, this.carried),
      this.layout.guessing,
    );
  }

  /** The label of a row that holds a key or a summary. */
  private findRowLabel(id: string, cells: string[]): string | undefined {
    if (id !== '') return NON_EXAMINEE_LABEL.test(id) ? id : undefined;
    for (let k = 0; k < LABEL_CELL_COUNT && k < cells.length; k++) {
      const isLabel = cells[k].length > 1 && NON_EXAMINEE_LABEL.test(cells[k].trim());
      // An option's text may be a word such as "Mean".
      if (isLabel && this.layout.items[this.layout.positions.indexOf(k)]?.format !== 'single') return cells[k].trim();
    }
    return undefined;
  }

  /** Leaves out a row that is not an examinee. A key row must agree with the items, unless earlier batches fixed them. */
  private skipRow(label: string, cells: string[], line: number): void {
    const { header, layout, encoders } = this;
    header.skippedLines.push(line);
    if (!KEY_ROW_LABEL.test(label)) return;
    if (!this.definition.items) return header.faults.add({ line, code: 'row-key-without-items' });
    const form = this.findForm(cells, line);
    const answers = layout.answerString < 0 ? cells : this.splitAnswerString(cells, line);
    if (!form || !answers) return;
    const { inside, positions, categoryMaps } = this.formItems.get(form) ?? this.partitionItems(form);
    const items = inside.flatMap((j) => {
      const { item } = encoders[j];
      if (item.format === 'scored' || item.status === 'dropped' || item.status === 'credited') return [];
      const code = encoders[j].encode(normalizeKeyCell(answers[positions[j]]), line);
      const isKey = getRawScores(item)[categoryMaps[j]?.[code] ?? code] === 1;
      const listsAcceptedOptions =
        code !== OMITTED && item.format === 'single' && item.key.length > 1 && code >= item.options.length;
      return code === OMITTED || isKey || listsAcceptedOptions ? [] : [item.name];
    });
    if (items.length === 0) return;
    if (layout.guessing.earlierItems.length > 0)
      header.notes.push({ code: 'reading-key-differs', parameters: { items } });
    else header.faults.add({ line, code: 'row-key-conflict', parameters: { items } });
  }

  private restrictToDrawn(form: Form, answers: string[]): Form {
    if (!answers.includes(NOT_ADMINISTERED)) return form;
    const items = form.items.filter((j) => answers[this.layout.positions[j]] !== NOT_ADMINISTERED);
    return this.drawnForms.getOrInsert(`${form.name} ${items.join()}`, { ...form, items });
  }

  /** A space in the answer string is a blank, so the string is trimmed only if its length differs from the item count. */
  private splitAnswerString(cells: string[], line: number): string[] | undefined {
    const { answerString, items } = this.layout;
    const cell = cells[answerString];
    const text = cell.length === items.length ? cell : cell.trim();
    if (text.length === items.length) return text.split('');
    if (text === '' || createBlankCodePredicate(this.definition.missing)(text)) return items.map(() => cell);
    const parameters = { text, length: text.length, itemCount: items.length };
    this.header.faults.add({
      line,
      column: this.header.names[answerString],
      code: 'row-answer-string-length',
      parameters,
    });
    return undefined;
  }

  private partitionItems(form: Form): FormItems {
    const { items } = this.layout;
    const { positions, categoryMaps } = this.scramblings.get(form.name) ?? { ...this.layout, categoryMaps: [] };
    const administered = new Set(form.items);
    const isRequired = (j: number): boolean => items[j].status !== 'dropped' && !this.reportedAbsent.has(j);
    const absent = [...administered].filter((j) => positions[j] < 0 && isRequired(j));
    if (absent.length > 0 && this.definition.blank !== 'not-administered') {
      const parameters = { items: absent.map((j) => items[j].name), form: form.name || undefined };
      this.header.faults.add({ line: this.header.line, code: 'layout-missing-item-columns', parameters });
      for (const j of absent) this.reportedAbsent.add(j);
    }
    const presentItems = [...items.keys()].filter((j) => positions[j] >= 0);
    const partition = {
      positions,
      categoryMaps,
      inside: presentItems.filter((j) => administered.has(j)),
      outside: presentItems.filter((j) => !administered.has(j)),
    };
    this.formItems.set(form, partition);
    return partition;
  }
}
