// Decides which answers belong to the same question, when versions or random draws put different ones at a position.
import type { FormDeclaration } from '@itemwise/schemas';
import type { Answer, Attempt, ExportContent } from './importer';
import type { MarkSyntax } from './mark-syntax';

/** With fewer examinees than this for each variant, the variants at a position are scored as one question. */
const MIN_EXAMINEES_PER_VARIANT = 5;

export interface Question {
  name: string;
  /** By examinee. Undefined if the examinee was not given the question. */
  answers: (Answer | undefined)[];
  /** Whether the answers are to different questions, so that only their scores are comparable. */
  hasVariants: boolean;
}

export interface QuestionGrouping {
  questions: Question[];
  /** Set if each version has questions of its own. */
  forms?: FormDeclaration[];
}

/** Returns a function that names an answer's variant by its prompt and its key, whatever the order of the key's marks. */
function createVariantNamer({ splitMarks }: MarkSyntax, position: string): (answer?: Answer) => string | undefined {
  const namesByPrompt = new Map<string, Map<string, string>>();
  return (answer) => {
    if (!answer?.key && !answer?.prompt) return undefined;
    const prompt = answer.prompt || position;
    return namesByPrompt
      .getOrInsertComputed(prompt, () => new Map())
      .getOrInsertComputed(answer.key ?? '', (key) =>
        [prompt, splitMarks(key).sort().join('; ')].filter(Boolean).join(': ').slice(0, 500),
      );
  };
}

/** `isDeclared` is undefined if the items are to be inferred. Otherwise the declared names decide the grouping. */
export function groupQuestions(
  content: ExportContent,
  positions: readonly string[],
  attempts: readonly Attempt[],
  isDeclared?: (name: string) => boolean,
): QuestionGrouping {
  const variantNames = positions.map((position, p) => {
    const getVariantName = createVariantNamer(content.syntax, position);
    return attempts.map(({ answers }) => getVariantName(answers[p]));
  });
  const variantSets = variantNames.map((names) => new Set(names.filter((name) => name !== undefined)));
  const versions = [...new Set(attempts.flatMap(({ version }) => version ?? []))];
  const getVersionedName = (version: string, position: number): string => `V${version} ${positions[position]}`;
  const splitsVersions = isDeclared
    ? versions.some((version) => positions.some((_, p) => isDeclared(getVersionedName(version, p))))
    : versions.length > 1 &&
      variantSets.some((variants) => variants.size > 1) &&
      (!content.generatesVersions || attempts.length >= MIN_EXAMINEES_PER_VARIANT * versions.length);

  const counts = new Map<string | undefined, number>();
  for (const names of variantNames) for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  const splitsPosition = variantSets.map((variants) => {
    const answerCount = variants.values().reduce((sum, name) => sum + (counts.get(name) ?? 0), 0);
    return variants.size > 1 && !content.generatesVersions && answerCount >= MIN_EXAMINEES_PER_VARIANT * variants.size;
  });
  const getQuestionName = (i: number, p: number): string | undefined => {
    const variant = variantNames[p][i];
    if (splitsVersions) return getVersionedName(attempts[i].version ?? versions[0], p);
    const isVariant = isDeclared ? !isDeclared(positions[p]) && isDeclared(variant ?? '') : splitsPosition[p];
    return isVariant ? variant : positions[p];
  };

  const questions = new Map<string, Question & { variant?: string }>();
  const itemsByVersion = new Map(versions.map((version) => [version, new Set<string>()]));
  const examineeOrder = [...attempts.keys()];
  const examineeGroups = splitsVersions
    ? versions.map((version) => examineeOrder.filter((i) => (attempts[i].version ?? versions[0]) === version))
    : [examineeOrder];
  examineeGroups.forEach((examinees, v) => {
    for (const p of positions.keys()) {
      for (const i of examinees) {
        const answer = attempts[i].answers[p];
        let name = answer && getQuestionName(i, p);
        if (name === undefined) continue;
        if (questions.get(name)?.answers[i]) name = positions[p];
        const question = questions.getOrInsertComputed(name, (key) => ({ name: key, answers: [], hasVariants: false }));
        question.answers[i] = answer;
        question.variant ??= variantNames[p][i];
        question.hasVariants ||= (variantNames[p][i] ?? question.variant) !== question.variant;
        itemsByVersion.get(versions[v])?.add(name);
      }
    }
  });
  const forms = Array.from(itemsByVersion, ([name, items]) => ({ name, items: [...items], unmapped: true }));
  return { questions: [...questions.values()], forms: splitsVersions ? forms : undefined };
}
