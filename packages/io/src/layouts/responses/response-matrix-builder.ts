import { OMITTED, type Responses } from '@itemwise/responses';
import type { Item, TestDefinition } from '@itemwise/schemas';
import type { TableHeader } from '../table-reader';
import type { Form } from './forms';
import { GrowableTypedArray } from './growable-typed-array';
import { checkGuesses, type ScoreGuessing } from './guesses';
import type { ItemEncoder } from './item-encoder';
import { ItemSetIndex } from './item-set-index';

type ResponseMatrix = Pick<Responses, 'forms' | 'examineeForms' | 'offsets' | 'cells'>;

/** Appends examinees' codes to the packed arrays of `Responses`. */
export class ResponseMatrixBuilder {
  /** The next examinee's code on each item. The caller fills it. */
  readonly row: Uint16Array;
  private readonly cells = new GrowableTypedArray(Uint16Array);
  private readonly offsets = new GrowableTypedArray(Uint32Array);
  private readonly examineeForms = new GrowableTypedArray(Uint32Array);
  private readonly itemSets = new ItemSetIndex();
  private readonly setIndexByForm = new Map<Form, number>();
  private readonly indexFormItems = ({ items }: Form): number => this.itemSets.getOrInsert(items, items.length);
  private readonly answered: Uint16Array;

  constructor(
    private readonly header: TableHeader,
    private readonly definition: TestDefinition,
    private readonly encoders: readonly ItemEncoder[],
  ) {
    this.row = new Uint16Array(encoders.length).fill(OMITTED);
    this.answered = new Uint16Array(encoders.length);
    this.offsets.push(0);
  }

  /** Appends the examinee in `row`, who was administered the items of `form`. */
  addExaminee(form: Form): void {
    if (this.definition.blank === 'not-administered') return this.addAnswered(form.items, form.items.length);
    const { row } = this;
    const { items } = form;
    const cells = this.cells.reserve(items.length);
    const start = this.cells.length;
    for (let k = 0; k < items.length; k++) cells[start + k] = row[items[k]];
    const setIndex = this.setIndexByForm.getOrInsertComputed(form, this.indexFormItems);
    this.endExaminee(setIndex, items.length);
  }

  /** Appends the examinee in `row`, with only the answered items among the ascending `items[0..count)` as administered. */
  addAnswered(items: Uint16Array, count: number): void {
    const { row, answered } = this;
    const cells = this.cells.reserve(count);
    const start = this.cells.length;
    let answeredCount = 0;
    for (let k = 0; k < count; k++) {
      if (row[items[k]] === OMITTED) continue;
      cells[start + answeredCount] = row[items[k]];
      answered[answeredCount++] = items[k];
    }
    this.endExaminee(this.itemSets.getOrInsert(answered, answeredCount), answeredCount);
  }

  finish(ids: string[], carried: Map<string, string[]>, guessing: ScoreGuessing): Responses {
    if (ids.length === 0) {
      this.header.faults.throwIfAny();
      this.header.faults.addAndThrow({ line: this.header.line, code: 'layout-no-rows' });
    }
    const matrix = {
      forms: this.itemSets.finish(),
      examineeForms: this.examineeForms.finish(),
      offsets: this.offsets.finish(),
      cells: this.cells.finish(),
    };
    const items = this.encoders.map(resolveScores);
    remapObservedScores(matrix, this.encoders, items);
    const { forms, blank, missing, id } = this.definition;
    const reading = Object.fromEntries(Object.entries({ forms, blank, missing, id }).filter(([, value]) => value));
    const responses = { items, ids, ...matrix, carried, reading };
    // A row with a fault is missing from the matrix.
    if (matrix.examineeForms.length < ids.length) return responses;
    return checkGuesses(this.header, responses, this.encoders, guessing);
  }

  private endExaminee(setIndex: number, count: number): void {
    this.cells.length += count;
    this.offsets.push(this.cells.length);
    this.examineeForms.push(setIndex);
  }
}

/** Returns the item, with its observed scores if it declares none. */
function resolveScores({ item, observedScores }: ItemEncoder): Item {
  if (item.format !== 'scored') return item;
  return { ...item, scores: item.scores ?? observedScores.map(({ score }) => score).sort((a, b) => a - b) };
}

/** Replaces the provisional codes of observed scores with their categories, in place. */
function remapObservedScores(
  { forms, examineeForms, offsets, cells }: ResponseMatrix,
  encoders: readonly ItemEncoder[],
  items: Item[],
): void {
  const remappings = items
    .flatMap((item, j) =>
      item.format === 'scored'
        ? encoders[j].observedScores.map(({ score, code }) => ({ j, code, to: item.scores.indexOf(score) }))
        : [],
    )
    .filter(({ code, to }) => code !== to);
  if (remappings.length === 0) return;
  const stride = remappings.reduce((maxCode, { code }) => Math.max(maxCode, code), 0) + 1;
  const categories = new Uint8Array(items.length * stride).map((_, offset) => offset % stride);
  for (const { j, code, to } of remappings) categories[j * stride + code] = to;
  for (let i = 0; i < examineeForms.length; i++) {
    const form = forms[examineeForms[i]];
    for (let k = 0, offset = offsets[i]; k < form.length; k++, offset++) {
      if (cells[offset] < stride) cells[offset] = categories[form[k] * stride + cells[offset]];
    }
  }
}
