import { createNameFinder, FaultList, makeNamesUnique, TOO_MANY_ITEMS } from '@itemwise/responses';
import { InputError, type ItemDeclaration, LIMITS, type Message, type TestDefinition } from '@itemwise/schemas';
import { NO_VALUE, NOT_ADMINISTERED, UNLISTED_OPTION } from '../layouts/cells';
import type { TableRow } from '../layouts/table-reader';
import { createCellFormatter } from './cells';
import { type ExamineeSelection, selectExaminees } from './examinees';
import type { Attempt } from './importer';
import { getMaxPoints, inferItem, listSheetOptions, type ParsedQuestion, parseQuestion } from './item-inference';
import { groupQuestions } from './questions';
import type { RecognizedExport } from './registry';

/** A question with the item that it is read as. `item` is undefined if the export has no key for it. */
export interface ExportColumn {
  question: ParsedQuestion;
  item?: ItemDeclaration;
}

/** An export as a wide table: the id, the form, a column for each of `columns`, and then the carried columns. */
export interface ConvertedExport {
  names: string[];
  rows: TableRow[];
  columns: ExportColumn[];
  attempts: Attempt[];
  /** The header of the export's id column. */
  idName?: string;
  /** What the export adds to the stated definition. */
  definition: Pick<TestDefinition, 'items' | 'forms' | 'blank' | 'id'>;
  notes: Message[];
}

function inferColumns({ content }: RecognizedExport, questions: ParsedQuestion[], attempts: Attempt[]): ExportColumn[] {
  const pointsTotal = questions.reduce((sum, question) => sum + getMaxPoints(question), 0);
  const context = {
    sheetOptions: content.syntax.isLettered ? listSheetOptions(questions) : undefined,
    areMaximaReached: attempts.some(({ maxTotal = NaN }) => Math.abs(maxTotal - pointsTotal) < 1e-6),
  };
  const columns = questions
    .filter(({ given }) => !given.every(({ maxPoints }) => maxPoints === 0))
    .map((question) => ({ question, item: inferItem(question, context) }));
  return columns.some(({ item }) => item) ? columns.filter(({ item }) => item) : columns;
}

/** The items whose declared key is not the export's. */
function listKeyConflicts(columns: ExportColumn[], { content }: RecognizedExport): string[] {
  return columns.flatMap(({ question, item }) => {
    const key = question.given.find((answer) => answer.key !== undefined)?.key;
    if (!item || item.format === 'scored' || key === undefined || question.hasVariants) return [];
    const marks = createCellFormatter(question, item, content)({ text: key })?.split('|') ?? [];
    const findKeyIndex = createNameFinder(item.key);
    const isAccepted = marks.every((mark) => findKeyIndex(mark) >= 0);
    return isAccepted && (item.format === 'single' || marks.length === item.key.length) ? [] : [item.name];
  });
}

const hasOption = (item: ItemDeclaration | undefined, text: string): boolean =>
  item !== undefined && item.format !== 'scored' && item.options.includes(text);

function createRows(
  { file, content }: RecognizedExport,
  { attempts, idColumn }: ExamineeSelection,
  columns: ExportColumn[],
  defaultForm: string | undefined,
  hasStatedItems: boolean,
): TableRow[] {
  const faults = new FaultList(file);
  const formatters = columns.map(({ question, item }) => createCellFormatter(question, item, content));
  const rows = attempts.map(({ fields, line, version, answers }, i) => {
    const isAbsent = answers.every((answer) => !answer?.text && !answer?.points);
    const cells = columns.map(({ question, item }, j) => {
      const answer = question.answers[i];
      if (!answer) return defaultForm !== undefined || isAbsent ? NO_VALUE : NOT_ADMINISTERED;
      const cell = formatters[j](answer);
      if (cell === undefined) faults.add({ line, column: question.name, code: 'export-ungraded-answer' });
      if (answer.isUndecided && !(hasStatedItems && hasOption(item, answer.text))) {
        const parameters = { text: answer.text, key: answer.key ?? '' };
        faults.add({ line, column: question.name, code: 'export-undecided-answer', parameters });
      }
      return cell ?? NO_VALUE;
    });
    const form = defaultForm === undefined ? [] : [version ?? (isAbsent ? defaultForm : '')];
    const id = idColumn < 0 ? [] : [fields[idColumn]];
    return { line, cells: [...id, ...form, ...cells, ...fields.filter((_, k) => k !== idColumn)] };
  });
  faults.throwIfAny();
  return rows;
}

function describeColumns(columns: ExportColumn[], rows: TableRow[], skippedNames: string[]): Message[] {
  const listNames = (isListed: (column: ExportColumn) => boolean): string[] =>
    columns.filter(isListed).map(({ question }) => question.name);
  const scored = listNames(({ item, question }) => item?.format === 'scored' && !question.hasVariants);
  const pooled = listNames(({ item, question }) => item?.format === 'scored' && question.hasVariants);
  const countCells = (text: string): number =>
    rows.reduce((sum, { cells }) => sum + cells.filter((cell) => cell === text).length, 0);
  const answerCount = countCells(UNLISTED_OPTION);
  const notes: (Message | false)[] = [
    scored.length > 0 &&
      scored.length < columns.length && { code: 'export-scored-by-points', parameters: { items: scored } },
    pooled.length > 0 && { code: 'export-variants-pooled', parameters: { items: pooled } },
    skippedNames.length > 0 && { code: 'export-questions-skipped', parameters: { items: skippedNames } },
    countCells(NOT_ADMINISTERED) > 0 && { code: 'export-random-draws' },
    answerCount > 0 && { code: 'export-unlisted-options', parameters: { answerCount } },
  ];
  return notes.filter((note) => note !== false);
}

/** Matches the questions to the declared `items` by name. An item that nobody drew gets a column without answers. */
function matchColumns(
  { file, content }: RecognizedExport,
  questions: ParsedQuestion[],
  items: ItemDeclaration[],
): ExportColumn[] {
  const findItem = createNameFinder(items.map(({ name }) => name));
  const columns = questions.flatMap((question) => {
    const item: ItemDeclaration | undefined = items[findItem(question.name)];
    return item ? [{ question, item }] : [];
  });
  if (columns.length === 0) {
    const parameters = { questions: questions.slice(0, 20).map(({ name }) => name) };
    throw new InputError({ file, code: 'export-items-unmatched', parameters });
  }
  if (!content.drawsQuestions || columns.length < questions.length) return columns;
  const matched = new Set(columns.map(({ item }) => item));
  const createEmptyColumn = (item: ItemDeclaration): ExportColumn => ({
    item,
    question: parseQuestion({ name: item.name, answers: [], hasVariants: false }, content.syntax),
  });
  return [...columns, ...items.filter((item) => !matched.has(item)).map(createEmptyColumn)];
}

/** Converts an export under the `stated` definition, whose items, if it has any, take precedence over the export's. */
export function convertExport(
  recognized: RecognizedExport,
  stated: TestDefinition,
  isLaterBatch: boolean = false,
): ConvertedExport {
  const { file, format, content } = recognized;
  if (content.questions.length > LIMITS.items) throw new InputError({ file, ...TOO_MANY_ITEMS });
  const selection = selectExaminees(file, content, stated.id);
  const { attempts, idColumn } = selection;
  if (attempts.length === 0) throw new InputError({ file, code: 'layout-no-rows' });

  const findDeclared = createNameFinder(stated.items?.map(({ name }) => name) ?? []);
  const positions = makeNamesUnique(
    content.questions.map((name) => name || 'Question'),
    ['id', 'form'],
  );
  const grouping = groupQuestions(content, positions, attempts, stated.items && ((name) => findDeclared(name) >= 0));
  if (grouping.questions.length > LIMITS.items) throw new InputError({ file, ...TOO_MANY_ITEMS });
  const questions = grouping.questions.map((question) => parseQuestion(question, content.syntax));
  const included = questions.filter(({ name }) => stated.columnRoles?.[name] !== 'ignored');
  const isScrambled = stated.forms?.some(({ printed }) => printed) ?? false;
  const columns = !stated.items
    ? inferColumns(recognized, included, attempts)
    : isScrambled
      ? included.map((question): ExportColumn => ({ question }))
      : matchColumns(recognized, included, stated.items);
  if (columns.length === 0) throw new InputError({ file, code: 'layout-no-response-column' });

  const itemNames = columns.map(({ question }) => question.name);
  const usedNames = new Set(itemNames);
  const forms =
    stated.forms ??
    grouping.forms?.map((form) => ({ ...form, items: form.items.filter((name) => usedNames.has(name)) }));
  const hasVersions = Boolean(grouping.forms) || attempts.some(({ version }) => stated.forms && version !== undefined);
  const defaultForm = hasVersions ? forms?.[0].name : undefined;
  const rows = createRows(recognized, selection, columns, defaultForm, stated.items !== undefined);
  const idName = content.personColumns[idColumn];
  const id = stated.id ?? (selection.isIdColumnUnusual ? idName : undefined);
  const leadingNames = [...(idColumn < 0 ? [] : [id ?? 'id']), ...(hasVersions ? ['form'] : []), ...itemNames];
  const carriedNames = makeNamesUnique(
    content.personColumns.filter((_, k) => k !== idColumn),
    ['id', ...leadingNames],
  );

  const items = stated.items ?? columns.flatMap(({ item }) => item ?? []);
  const conflicts = stated.items ? listKeyConflicts(columns, recognized) : [];
  if (conflicts.length > 0 && content.keyLine !== undefined && !isLaterBatch)
    throw new InputError({ file, line: content.keyLine, code: 'row-key-conflict', parameters: { items: conflicts } });
  const keySource = stated.items
    ? 'items'
    : content.attempts.some(({ answers }) => answers.some((answer) => answer?.key))
      ? 'export'
      : 'points';
  const markedCount = items.filter((item) => item.format !== 'scored').length;
  const summary = {
    format,
    idName,
    carriedNames,
    keySource,
    markedCount,
    examineeCount: rows.length,
    itemCount: columns.length,
  } as const;
  const skippedNames = questions.map(({ name }) => name).filter((name) => !usedNames.has(name));
  const notes: Message[] = [
    { code: 'export-recognized', parameters: summary },
    ...selection.notes,
    ...describeColumns(columns, rows, skippedNames),
  ];
  if (conflicts.length > 0) notes.push({ code: 'reading-key-differs', parameters: { items: conflicts } });
  if (grouping.forms)
    notes.push({ code: 'export-unmapped-versions', parameters: { forms: grouping.forms.map(({ name }) => name) } });
  const definition = { items: items.length > 0 ? items : undefined, forms, blank: stated.blank ?? 'omitted', id };
  return { names: [...leadingNames, ...carriedNames], rows, columns, attempts, idName, definition, notes };
}
