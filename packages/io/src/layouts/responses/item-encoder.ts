import {
  complementEliminationMarks,
  type FaultList,
  INVALID,
  listPermittedResponses,
  normalizeName,
  OMITTED,
  parseNumber,
} from '@itemwise/responses';
import { type ItemDeclaration, LIMITS, type MarkedItem, type Message } from '@itemwise/schemas';
import { copyString, NO_VALUE, UNIDENTIFIED_MARKS, UNLISTED_OPTION } from '../cells';
import { MarkParser } from '../mark-parser';

const NOT_CACHED = 0xfffd;
/** Single ASCII characters are cached by character code. The index `ASCII_SIZE` caches the empty cell. */
const ASCII_SIZE = 128;
const MAX_CACHE_SIZE = 4096;

/** A fault in one response cell. */
type CellMessage = Extract<Message, { code: `cell-${string}` }>;

/** A score observed on an item without declared scores, and the line of its first occurrence. */
export interface ObservedScore {
  score: number;
  /** The provisional category until all scores are known. A small integer score is its own code, to avoid remapping. */
  code: number;
  line: number;
}

export interface EncoderContext {
  faults: FaultList;
  isBlankCode: (text: string) => boolean;
  /** The name of the shared response column, in the long and answer-string layouts. */
  column?: string;
}

/** Packs up to four ASCII characters into a small integer, which is a faster Map key than an unhashed string. */
function toCacheKey(text: string): string | number {
  if (text.length > 4) return text;
  let key = 1;
  for (let k = 0; k < text.length; k++) {
    const character = text.charCodeAt(k);
    if (character >= ASCII_SIZE) return text;
    key = (key << 7) | character;
  }
  return key;
}

/** Encodes one item's cells as categories, and caches the result for each distinct text. */
export class ItemEncoder {
  readonly observedScores: ObservedScore[] = [];
  private readonly singleCharacterCache = new Uint16Array(ASCII_SIZE + 1).fill(NOT_CACHED);
  private readonly textCache = new Map<string | number, number>();
  private parser?: MarkParser;
  private permitted?: number[];

  constructor(
    readonly item: ItemDeclaration,
    private readonly context: EncoderContext,
  ) {}

  /** Returns a category, `OMITTED` or `INVALID`. Reports a fault if `text` is unparseable. */
  encode(text: string, line: number): number {
    const slot = text.length === 1 ? text.charCodeAt(0) : ASCII_SIZE;
    const isSingleCharacter = slot < ASCII_SIZE || text.length === 0;
    const cached = isSingleCharacter
      ? this.singleCharacterCache[slot]
      : (this.textCache.get(toCacheKey(text)) ?? NOT_CACHED);
    return cached === NOT_CACHED ? this.encodeAndCache(text, line, isSingleCharacter ? slot : -1) : cached;
  }

  /** Reports a fault unless `text` is blank. For an item that is not on the examinee's form, `formName`. */
  checkBlank(text: string, line: number, formName: string): void {
    if (text.trim() === '' || this.encode(text, line) === OMITTED) return;
    this.addFault({ code: 'cell-outside-form', parameters: { text, form: formName } }, line);
  }

  addFault({ code, parameters }: CellMessage, line: number): void {
    const { faults, column } = this.context;
    const { name } = this.item;
    const message = { code, parameters: { ...parameters, item: column ? name : undefined } } as CellMessage;
    faults.add({ line, column: column ?? name, ...message });
  }

  /** Returns the code of `cell`, or the reason that it is unparseable. */
  parseCell(cell: string, line: number): number | CellMessage {
    if (cell === NO_VALUE) return OMITTED;
    const { item } = this;
    if (cell === UNLISTED_OPTION && item.format !== 'scored') return INVALID;
    const text = cell.trim();
    return item.format === 'scored' ? this.parseScore(text, item.scores, line) : this.parseResponse(text, item);
  }

  private encodeAndCache(text: string, line: number, slot: number): number {
    let code = this.parseCell(text, line);
    if (typeof code !== 'number') {
      if (this.item.status !== 'dropped') {
        this.addFault(code, line);
        return OMITTED;
      }
      code = OMITTED;
    }
    if (slot >= 0) this.singleCharacterCache[slot] = code;
    else if (this.textCache.size < MAX_CACHE_SIZE) this.textCache.set(toCacheKey(copyString(text)), code);
    return code;
  }

  private parseScore(text: string, declared: number[] | undefined, line: number): number | CellMessage {
    const booleanScore = ['false', 'true'].indexOf(normalizeName(text));
    const score = booleanScore >= 0 ? booleanScore : parseNumber(text);
    if (declared?.includes(score)) return declared.indexOf(score);
    if (text === '' || this.context.isBlankCode(text)) return OMITTED;
    if (declared) return { code: 'cell-undeclared-score', parameters: { text, scores: declared } };
    if (Number.isNaN(score)) return { code: 'cell-not-number', parameters: { text } };
    const { observedScores } = this;
    const maxScoreCount = LIMITS.scoresPerItem;
    const observed = observedScores.find((other) => other.score === score);
    if (observed) return observed.code;
    if (observedScores.length === maxScoreCount) {
      return { code: 'cell-too-many-scores', parameters: { text, maxCount: maxScoreCount } };
    }
    const code =
      Number.isInteger(score) && score >= 0 && score < maxScoreCount ? score : maxScoreCount + observedScores.length;
    observedScores.push({ score, code, line });
    return code;
  }

  private parseResponse(text: string, item: MarkedItem): number | CellMessage {
    this.parser ??= new MarkParser(item.options);
    const { parser } = this;
    if (text !== '' && parser.findOption(text) < 0 && this.context.isBlankCode(text)) return OMITTED;
    const marks = parser.parseMarks(text);
    if (marks === undefined && UNIDENTIFIED_MARKS.test(text)) return INVALID;
    if (marks === undefined) {
      const mayLackLeadingZeros = /^[01]+$/.test(text) && text.length < item.options.length && item.format !== 'single';
      return { code: 'cell-unknown-option', parameters: { text, options: item.options, mayLackLeadingZeros } };
    }
    if (marks === 0 && item.format !== 'elimination' && item.format !== 'true-false') return OMITTED;
    this.permitted ??= listPermittedResponses(item);
    const category = this.permitted.indexOf(complementEliminationMarks(item, marks));
    return category >= 0 ? category : INVALID;
  }
}
