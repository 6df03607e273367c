// Writes an export's answers as the cells of a wide table.
import { createNameFinder } from '@itemwise/responses';
import type { ItemDeclaration, MarkedItem } from '@itemwise/schemas';
import { NO_VALUE, UNIDENTIFIED_MARKS, UNLISTED_OPTION } from '../layouts/cells';
import { MarkParser } from '../layouts/mark-parser';
import type { Answer, ExportContent } from './importer';
import { getAnswerScore, getMaxPoints, type ParsedQuestion, toOptionLabel } from './item-inference';

/** Returns undefined for an answer that needs points and has none. */
export type CellFormatter = (answer: Answer) => string | undefined;

function createMarkFormatter(question: ParsedQuestion, item: MarkedItem, { syntax }: ExportContent): CellFormatter {
  const parser = new MarkParser(item.options);
  const findOption = createNameFinder(item.options);
  const maxPoints = getMaxPoints(question);
  const cache = new Map<string, string | undefined>();
  /** The declared options decide where a text is split, so that it reads the same in a file of any size. */
  const formatKnownMarks = (text: string): string | undefined => {
    if (parser.findOption(toOptionLabel(text)) >= 0) return toOptionLabel(text);
    const marks = syntax.splitMarks(text).map(toOptionLabel);
    if (marks.every((mark) => findOption(mark) >= 0)) return [...new Set(marks)].join('|');
    const mask = parser.parseLabelList(toOptionLabel(text.replaceAll('\\,', ',')));
    return mask ? item.options.filter((_, k) => (mask >> k) & 1).join('|') : undefined;
  };
  return (answer) => {
    const { text, maxPoints: answerMaximum = maxPoints } = answer;
    if (text === '') return NO_VALUE;
    const cell = cache.getOrInsertComputed(text, formatKnownMarks);
    if (cell !== undefined) return cell;
    // An export shows only the options that somebody chose, so a later file may have a wrong answer that is new.
    const isWrong = (getAnswerScore(question, answer) ?? Infinity) < (answerMaximum || 1);
    return isWrong || UNIDENTIFIED_MARKS.test(text) ? UNLISTED_OPTION : text;
  };
}

/** Without an `item`, marks are written as the export has them. */
export function createCellFormatter(
  question: ParsedQuestion,
  item: ItemDeclaration | undefined,
  content: ExportContent,
): CellFormatter {
  if (!item) return ({ text }) => (text === '' ? NO_VALUE : content.syntax.splitMarks(text).join('|'));
  if (item.format !== 'scored') return createMarkFormatter(question, item, content);
  const hasScores = question.given.some((answer) => getAnswerScore(question, answer) !== undefined);
  return (answer) => {
    if (answer.text === '' && !answer.points) return NO_VALUE;
    return hasScores ? getAnswerScore(question, answer)?.toString() : answer.text;
  };
}
