import type { ItemModel } from '@itemwise/model';
import { INVALID } from '@itemwise/responses';
import type { Answers } from '../e-step/answers';
import { joinResponses, type JointResponses } from '../e-step/joint-responses';

/** The answers to one domain's items. Item indices are positions in `items`. */
export interface DomainAnswers {
  /** The indices of the domain's items among all items. */
  items: readonly number[];
  /** The distinct sets of answered items. Set 0 is empty. */
  itemSets: Uint16Array[];
  examineeSets: Uint32Array;
  joint: JointResponses;
}

/** The part of a form that lies in one domain. */
interface FormSection {
  positions: number[];
  items: number[];
  setIndex: number;
}

/** Copies the answered cells of `items`, with each distinct set of answered items as a form. */
function selectAnsweredCells(answers: Answers, items: readonly number[]): Answers & { forms: Uint16Array[] } {
  const localIndices = new Map(items.map((j, k) => [j, k]));
  const forms = [new Uint16Array(0)];
  const setIndices = new Map([['', 0]]);
  const getSetIndex = (set: number[]): number =>
    setIndices.getOrInsertComputed(set.join(), () => forms.push(Uint16Array.from(set)) - 1);
  const createSection = (formIndex: number): FormSection => {
    const form = answers.forms[formIndex];
    const positions = [...form.keys()].filter((k) => localIndices.has(form[k]));
    const sectionItems = positions.map((k) => localIndices.get(form[k]) ?? 0);
    return { positions, items: sectionItems, setIndex: getSetIndex(sectionItems) };
  };

  const examineeCount = answers.examineeForms.length;
  const examineeForms = new Uint32Array(examineeCount);
  const offsets = new Uint32Array(examineeCount + 1);
  const source = answers.cells;
  const cells = new Uint16Array(
    Math.min(examineeCount * items.length, answers.offsets[examineeCount] - answers.offsets[0]),
  );
  const sections = new Map<number, FormSection>();
  for (let i = 0, cellCount = 0; i < examineeCount; i++) {
    const section = sections.getOrInsertComputed(answers.examineeForms[i], createSection);
    const { positions } = section;
    const offset = answers.offsets[i];
    for (let k = 0; k < positions.length; k++) {
      const cell = source[offset + positions[k]];
      if (cell < INVALID) cells[cellCount++] = cell;
    }
    offsets[i + 1] = cellCount;
    examineeForms[i] =
      cellCount - offsets[i] === positions.length
        ? section.setIndex
        : getSetIndex(listAnswered(section, source, offset));
  }
  return { forms, examineeForms, offsets, cells };
}

function listAnswered({ items, positions }: FormSection, cells: Uint16Array, offset: number): number[] {
  return items.filter((_, k) => cells[offset + positions[k]] < INVALID);
}

/**
 * Splits `answers` by domain. `domainItems[d]` holds the ascending indices of domain d's items. With `blockLimit`, the
 * blocks of joint responses, and so floating-point rounding, do not depend on the other examinees.
 */
export function splitByDomain(
  answers: Answers,
  models: readonly ItemModel[],
  domainItems: readonly (readonly number[])[],
  blockLimit?: number,
): DomainAnswers[] {
  return domainItems.map((items) => {
    const selected = selectAnsweredCells(answers, items);
    const categoryCounts = items.map((j) => models[j].categories + (answers.omissionWeights?.[j] ? 1 : 0));
    const limits = blockLimit === undefined ? undefined : items.map(() => blockLimit);
    return {
      items,
      itemSets: selected.forms,
      examineeSets: selected.examineeForms,
      joint: joinResponses(selected, categoryCounts, { limits }),
    };
  });
}
