// Infers an item's format, options and key from the answers to one question.
import { createScoredItem, findDuplicateNames, normalizeName, parseNumber } from '@itemwise/responses';
import { type ItemDeclaration, itemDeclarationSchema } from '@itemwise/schemas';
import { UNIDENTIFIED_MARKS } from '../layouts/cells';
import type { Answer } from './importer';
import { areMarkLists, splitResponses } from './mark-lists';
import type { MarkSyntax } from './mark-syntax';
import type { Question } from './questions';

/** Without a list of options, more distinct answers than this, and than half of all answers, are free text. */
const MAX_UNREPEATED_OPTIONS = 6;
const MIN_ANSWERS_FOR_ALTERNATIVES = 5;
const MAX_DOUBLE_MARK_SHARE = 0.05;

/** `|` separates options in the items file, so a label has a broken bar in its place. */
export const toOptionLabel = (mark: string): string => mark.replaceAll('|', '¦');

export interface ParsedQuestion extends Question {
  /** The answers of those who were given the question. */
  given: Answer[];
  isMultiple: boolean;
  /** The option labels in a response or a key. */
  getMarks(text: string): string[];
}

export function parseQuestion(question: Question, syntax: MarkSyntax): ParsedQuestion {
  const given = question.answers.filter((answer) => answer !== undefined);
  const texts = new Set<string>();
  for (const { text, key = '' } of given) texts.add(text).add(key);
  texts.delete('');
  const marksByText = splitResponses([...texts], syntax);
  const type = given.find((answer) => answer.type)?.type;
  const isUnambiguous = Boolean(syntax.isLettered || given[0]?.options);
  const hasSeveralKeys = given.some(({ key = '' }) => (marksByText.get(key)?.length ?? 0) > 1);
  // On a bubble sheet, a key of several letters where hardly anyone marks several accepts any one of them.
  const listCount = given.filter(({ text }) => (marksByText.get(text)?.length ?? 0) > 1).length;
  const listsAlternatives =
    syntax.isLettered &&
    given.length >= MIN_ANSWERS_FOR_ALTERNATIVES &&
    listCount <= MAX_DOUBLE_MARK_SHARE * given.length &&
    given.every(({ points }) => points === undefined);
  const isMultiple = type
    ? type === 'multiple'
    : isUnambiguous
      ? hasSeveralKeys && !listsAlternatives
      : areMarkLists(marksByText, syntax);
  const labelsByText = new Map(
    marksByText
      .entries()
      .map(([text, marks]) => [text, [...new Set(isMultiple || isUnambiguous ? marks : [text])].map(toOptionLabel)]),
  );
  // A spreadsheet may have written the responses as 9.0 and the key as 9.
  const responses = [...new Set(given.map(({ text }) => text))];
  for (const key of new Set(given.flatMap((answer) => answer.key ?? []))) {
    const value = parseNumber(key);
    if (Number.isNaN(value) || isMultiple || responses.includes(key)) continue;
    labelsByText.set(key, [responses.find((text) => parseNumber(text) === value) ?? key]);
  }
  // On a scanner's sheet, `True` is `TRUE` and `.5` is `0.50`. The first spelling stands for the others.
  const spellings = new Map<string | number, string>();
  for (const [text, labels] of syntax.isLettered ? labelsByText : [])
    labelsByText.set(
      text,
      labels.map((label) =>
        spellings.getOrInsert(/^-?\d*\.?\d+$/.test(label) ? Number(label) : normalizeName(label), label),
      ),
    );
  return { ...question, given, isMultiple, getMarks: (text) => labelsByText.get(text) ?? [] };
}

const serializeMarks = (marks: string[]): string => marks.toSorted().join('|');

/** The answer's points or, without them, 1 or 0 by its key. Undefined if the export gives neither. */
export function getAnswerScore({ getMarks }: ParsedQuestion, { text, key, points }: Answer): number | undefined {
  if (points !== undefined || key === undefined) return points;
  return Number(serializeMarks(getMarks(text)) === serializeMarks(getMarks(key)));
}

export function getMaxPoints({ given }: ParsedQuestion): number {
  return given.reduce((max, { points = 0, maxPoints = points }) => Math.max(max, maxPoints), 0);
}

/** The marks that earned full points, or undefined if the points do not follow from one key. */
function inferKeyFromPoints(question: ParsedQuestion, isMaximumKnown: boolean): string[] | undefined {
  const { isMultiple, getMarks } = question;
  const maxPoints = getMaxPoints(question);
  const answered = question.given.filter(({ text }) => text !== '');
  const { right = [], wrong = [] } = Object.groupBy(answered, ({ points = 0 }) =>
    points >= maxPoints ? 'right' : 'wrong',
  );
  const rightResponses = new Set(right.map(({ text }) => serializeMarks(getMarks(text))));
  const isContradicted = wrong.some(({ text }) => rightResponses.has(serializeMarks(getMarks(text))));
  if (maxPoints === 0 || right.length === 0 || isContradicted) return undefined;
  if (isMultiple) return rightResponses.size === 1 && isMaximumKnown ? getMarks(right[0].text) : undefined;
  return wrong.some(({ points = 0 }) => points > 0) ? undefined : [...rightResponses];
}

/** Every letter or digit up to the highest that any key or answer of a bubble sheet has. */
export function listSheetOptions(questions: readonly ParsedQuestion[]): string[] {
  const marks = new Set<string>();
  for (const { given, getMarks } of questions) {
    const keyed = given.filter(({ key }) => key !== undefined);
    for (const text of new Set(keyed.flatMap(({ text: response, key = '' }) => [response, key])))
      for (const mark of getMarks(text)) marks.add(mark);
  }
  return ['ABCDEFGHIJ', '123456789'].flatMap((alphabet) => {
    const letters = [...alphabet];
    // F is false, not the sixth option, on a sheet that has T and no E.
    const isOption = (letter: string): boolean =>
      marks.has(letter) && !(letter === 'F' && marks.has('T') && !marks.has('E'));
    return letters.slice(0, letters.findLastIndex(isOption) + 1);
  });
}

function listOptions(
  question: ParsedQuestion,
  key: string[],
  sheetOptions: string[] | undefined,
): string[] | undefined {
  const { given, getMarks } = question;
  const listed = given.find(({ options }) => options)?.options;
  if (listed) return listed.map(toOptionLabel);
  const answered = given.filter(({ text }) => text !== '');
  const labels = [...new Set([...key, ...answered.flatMap(({ text }) => getMarks(text))])];
  if (sheetOptions) {
    const marked = labels.filter((label) => !UNIDENTIFIED_MARKS.test(label));
    const isSameKind = (option: string): boolean => /\d/.test(option) === /\d/.test(key[0]);
    const isOnSheet = key.every((label) => sheetOptions.includes(label));
    return [...new Set([...(isOnSheet ? sheetOptions.filter(isSameKind) : []), ...marked.sort()])];
  }
  const isFreeText =
    !given.some(({ type }) => type) && labels.length > Math.max(MAX_UNREPEATED_OPTIONS, answered.length / 2);
  return isFreeText ? undefined : labels.sort(new Intl.Collator('en', { numeric: true }).compare);
}

export interface InferenceContext {
  sheetOptions?: string[];
  /** Whether the highest points that were earned on a question are known to be its maximum. */
  areMaximaReached: boolean;
}

/** A marked item if the answers fit one; otherwise a scored item; undefined if the export has no key and no points. */
export function inferItem(question: ParsedQuestion, context: InferenceContext): ItemDeclaration | undefined {
  const { name, given, isMultiple, hasVariants } = question;
  if (given.every((answer) => answer.key === undefined && answer.points === undefined)) return undefined;
  if (hasVariants || given.some(({ type }) => type === 'open')) return createScoredItem(name);
  const statedKey = given.find((answer) => answer.key !== undefined)?.key;
  const isMaximumKnown = context.areMaximaReached || given.some(({ maxPoints }) => maxPoints !== undefined);
  const keyMarks =
    statedKey === undefined ? inferKeyFromPoints(question, isMaximumKnown) : question.getMarks(statedKey);
  const options = keyMarks && listOptions(question, keyMarks, context.sheetOptions);
  if (!keyMarks || !options || findDuplicateNames(options).length > 0) return createScoredItem(name);
  const key = options.filter((option) => keyMarks.includes(option));
  const item = itemDeclarationSchema.safeParse({ name, format: isMultiple ? 'subset' : 'single', options, key });
  return item.success && key.length === keyMarks.length ? item.data : createScoredItem(name);
}
