import { InputError, LIMITS } from '@itemwise/schemas';
import { parseXml, selectElements, type XmlElement } from '../../formats/xml';
import type { Answer, TextImporter } from '../importer';
import { joinMarks, LIST_SYNTAX } from '../mark-syntax';
import { parseOptionalNumber } from '../table-access';

const BUILT_IN_VARIABLES = new Set(['duration', 'numAttempts', 'completionStatus']);

const listValues = (variable: XmlElement, name: string): string[] =>
  selectElements(variable, name, 'value').map(({ text }) => text.trim());

function findOutcome(result: XmlElement, identifier: string): XmlElement | undefined {
  return selectElements(result, 'outcomeVariable').find(({ attributes }) => attributes.identifier === identifier);
}

const readOutcome = (outcome: XmlElement | undefined): number | undefined =>
  parseOptionalNumber(outcome && selectElements(outcome, 'value').at(0)?.text);

function readAnswer(result: XmlElement): Answer {
  const score = findOutcome(result, 'SCORE');
  const points = readOutcome(score);
  const maxPoints =
    readOutcome(findOutcome(result, 'MAXSCORE')) ?? parseOptionalNumber(score?.attributes.normalMaximum);
  const variables = selectElements(result, 'responseVariable').filter(
    ({ attributes }) => !BUILT_IN_VARIABLES.has(attributes.identifier ?? ''),
  );
  const text = joinMarks(variables.flatMap((variable) => listValues(variable, 'candidateResponse')).filter(Boolean));
  if (variables.length === 0) return { text: points ? String(points) : '', points, maxPoints };
  const { baseType, cardinality: type, choiceSequence } = variables[0].attributes;
  if (variables.length > 1 || baseType !== 'identifier' || (type !== 'single' && type !== 'multiple'))
    return { text, points, maxPoints, type: 'open' };
  const key = joinMarks(listValues(variables[0], 'correctResponse')) || undefined;
  return { text, key, points, maxPoints, type, options: choiceSequence?.trim().split(/\s+/).sort() };
}

/** One `assessmentResult` of QTI 2 or 3: one examinee's attempt. */
export const qtiResultsImporter: TextImporter = {
  format: 'qti-results',
  recognizeText: (prefix) => prefix.trimStart().startsWith('<') && /<(\w{1,20}:)?assessmentResult[\s>]/.test(prefix),
  readDocument({ file, text }) {
    const document = parseXml(file, text);
    const id = selectElements(document, 'assessmentResult', 'context').at(0)?.attributes.sourcedId ?? '';
    const results = selectElements(document, 'assessmentResult', 'itemResult');
    if (results.length > LIMITS.items)
      throw new InputError({ file, code: 'item-limit-exceeded', parameters: { maxCount: LIMITS.items } });
    // An item's last result is its final one.
    const answers = new Map(results.map((result) => [result.attributes.identifier ?? '', readAnswer(result)]));
    const questions = [...answers.keys()].sort(new Intl.Collator('en', { numeric: true }).compare);
    const sequence = Date.parse(results.at(0)?.attributes.datestamp ?? '') || 0;
    const attempt = { line: 1, fields: [id.trim()], answers: questions.map((name) => answers.get(name)), sequence };
    return {
      questions,
      personColumns: ['sourcedId'],
      idColumns: ['sourcedId'],
      attempts: [attempt],
      syntax: LIST_SYNTAX,
      drawsQuestions: true,
    };
  },
};
