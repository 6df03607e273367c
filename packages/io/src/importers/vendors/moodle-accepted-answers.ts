// Moodle's Responses report shows one right answer and no tolerance, so only an attempt's grade shows what else was accepted.
import { parseNumber } from '@itemwise/responses';
import type { Answer, Attempt } from '../importer';

/** Grades are rounded to two decimals. */
const GRADE_TOLERANCE = 0.011;
/** The relative error up to which an answer is likely enough to be within a tolerance that it cannot be assumed wrong. */
const MAX_LIKELY_TOLERANCE = 0.05;
const NUMBER_WITH_UNIT = /^([-+]?[\d.,]+(?:e[-+]?\d+)?)\s*\D{0,10}$/i;

/** What is known of a question's tolerance: the largest distance that was accepted, and the smallest that was not. */
interface Tolerance {
  accepted: number;
  rejected: number;
}

/** An answer that may have been accepted. */
interface Candidate {
  answer: Answer;
  distance: number;
  tolerance: Tolerance;
}

const parseQuantity = (text: string): number => parseNumber(NUMBER_WITH_UNIT.exec(text)?.[1] ?? 'NaN');
const sortMarks = (text: string): string => text.split('; ').sort().join();
const isRight = ({ text, key }: Answer): boolean =>
  key !== undefined && key !== '-' && sortMarks(text) === sortMarks(key);
const isOpen = ({ distance, tolerance }: Candidate): boolean =>
  distance > tolerance.accepted && distance < tolerance.rejected;

/** A number's relative error, or 0 for the key in another letter case. NaN if the answer is certainly right or wrong. */
function computeDistance(answer: Answer): number {
  const { text, key, isChoice } = answer;
  if (key === '-') return text === key ? 0 : NaN;
  if (key === undefined || isChoice || isRight(answer)) return NaN;
  if (text.toLowerCase() === key.toLowerCase()) return 0;
  return Math.fround(Math.abs(parseQuantity(text) - parseQuantity(key)) / (Math.abs(parseQuantity(key)) || 1));
}

function listCandidates({ answers }: Attempt, tolerances: Map<string, Tolerance>): Candidate[] {
  return answers.flatMap((answer, position) => {
    const distance = answer ? computeDistance(answer) : NaN;
    if (!answer || Number.isNaN(distance)) return [];
    const unknown = { accepted: -1, rejected: Infinity };
    // A calculated question's variants differ only in their numbers. Each `-` may be an answer or a blank.
    const question = `${position} ${answer.prompt?.replace(/[\d.,]/g, '')}`;
    return { answer, distance, tolerance: answer.key === '-' ? unknown : tolerances.getOrInsert(question, unknown) };
  });
}

/** How many more answers earned points than equal their keys, if questions weigh the same. NaN if it is not a count. */
function countExtraAnswers({ answers, total = NaN, maxTotal = NaN }: Attempt): number {
  const weight = maxTotal / answers.length;
  const count = Math.round(total / weight) - answers.filter((answer) => answer && isRight(answer)).length;
  return count >= 0 && Math.abs(total - Math.round(total / weight) * weight) <= GRADE_TOLERANCE ? count : NaN;
}

/** Narrows the tolerances until no grade says more. Returns false if a grade contradicts them. */
function narrowTolerances(graded: { candidates: Candidate[]; extraCount: number }[]): boolean {
  for (let hasChanged = true; hasChanged;) {
    hasChanged = false;
    for (const { candidates, extraCount } of graded) {
      const open = candidates.filter(isOpen);
      const remainingCount =
        extraCount - candidates.filter(({ distance, tolerance }) => distance <= tolerance.accepted).length;
      if (!(remainingCount >= 0 && remainingCount <= open.length)) return false;
      if (remainingCount > 0 && remainingCount < open.length) continue;
      for (const { distance, tolerance } of open) tolerance[remainingCount > 0 ? 'accepted' : 'rejected'] = distance;
      hasChanged ||= open.length > 0;
    }
  }
  return true;
}

/** Whether an answer may well have been accepted, where grades do not tell. Whole numbers are usually options. */
function isLikelyAccepted({ answer: { text, key = '' }, distance }: Candidate): boolean {
  const areIntegers = [text, key].map(parseQuantity).every(Number.isInteger);
  return distance <= MAX_LIKELY_TOLERANCE && !areIntegers;
}

/** Gives each numeric key the spelling of a response, since a spreadsheet may have written the key 9 as 9.0. */
function respellKeys(answers: Answer[]): void {
  const texts = new Set(answers.map(({ text }) => text));
  const textsByValue = new Map([...texts].reverse().map((text) => [parseNumber(text), text]));
  textsByValue.delete(NaN);
  for (const answer of answers)
    if (answer.key && !texts.has(answer.key)) answer.key = textsByValue.get(parseNumber(answer.key)) ?? answer.key;
}

/** Replaces each answer that Moodle accepted with its key, in place, and marks those that the grades leave undecided. */
export function resolveAcceptedAnswers(attempts: Attempt[]): void {
  attempts[0]?.answers.forEach((_, position) =>
    respellKeys(attempts.flatMap(({ answers }) => answers[position] ?? [])),
  );
  const tolerances = new Map<string, Tolerance>();
  const rows = attempts.map((attempt) => ({
    attempt,
    candidates: listCandidates(attempt, tolerances),
    extraCount: countExtraAnswers(attempt),
  }));
  const graded = rows.filter(({ attempt }) => attempt.total !== undefined);
  const areGradesUsable = graded.length > 0 && narrowTolerances(graded);
  for (const { attempt, candidates } of rows) {
    const isGraded = areGradesUsable && attempt.total !== undefined;
    const isAbsent = attempt.answers.every((answer) => ['', '-'].includes(answer?.text ?? ''));
    for (const candidate of candidates) {
      const { answer, distance, tolerance } = candidate;
      const { text, key = '' } = answer;
      const isAccepted = areGradesUsable
        ? distance <= tolerance.accepted
        : parseNumber(text) === parseNumber(key) && !/,\d{3}\b/.test(`${text} ${key}`);
      if (isAccepted) answer.text = key;
      else if ((!areGradesUsable || isOpen(candidate)) && !isAbsent && (isGraded || isLikelyAccepted(candidate)))
        answer.isUndecided = true;
      else if (key === '-') answer.text = '';
    }
  }
}
