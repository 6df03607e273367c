import { type ItemTally, OMITTED, type Responses } from '@itemwise/responses';
import { countKeys } from '@itemwise/numerics';
import { InputError } from '@itemwise/schemas';

const MIN_CALIBRATION_ITEMS = 3;
export const MIN_CALIBRATION_EXAMINEES = 10;

/** For each item, the number of respondents who stopped at an earlier item: neither it nor the one before has a response. */
function countEarlierStops({ items, forms, examineeForms, offsets, cells }: Responses): Uint32Array {
  const counts = new Uint32Array(items.length);
  examineeForms.forEach((f, i) => {
    const reachedCount = cells.subarray(offsets[i], offsets[i + 1]).findLastIndex((cell) => cell !== OMITTED) + 1;
    if (reachedCount > 0) for (const j of forms[f].subarray(reachedCount + 1)) counts[j]++;
  });
  return counts;
}

/**
 * Throws if over a third of an item's responses are blank and no setting says whether blanks were administered. Blanks
 * that accumulate gradually towards the end are not ambiguous: the test is speeded, and item analysis flags that.
 */
export function checkBlanks(responses: Responses, tallies: readonly ItemTally[], respondentCount: number): void {
  const { items, reading } = responses;
  if (reading.forms || reading.blank) return;
  const isSparse = (j: number, explainedCount: number): boolean => {
    const responseCount = tallies[j].answers + tallies[j].invalid;
    const blankCount = respondentCount - responseCount - explainedCount;
    return items[j].status !== 'dropped' && responseCount > 0 && blankCount > respondentCount / 3;
  };
  const sparseItems = items.filter((_, j) => isSparse(j, 0));
  if (sparseItems.length === 0) return;
  if (countEarlierStops(responses).every((stopCount, j) => !isSparse(j, stopCount))) return;
  throw new InputError({
    code: 'calibration-ambiguous-blanks',
    parameters: { items: sparseItems.map(({ name }) => name) },
  });
}

export function checkSampleSize(itemCount: number, examineeCount: number): void {
  if (examineeCount < MIN_CALIBRATION_EXAMINEES) {
    throw new InputError({
      code: 'calibration-too-few-examinees',
      parameters: { examineeCount, minimum: MIN_CALIBRATION_EXAMINEES },
    });
  }
  if (itemCount < MIN_CALIBRATION_ITEMS) {
    throw new InputError({
      code: 'calibration-too-few-items',
      parameters: { itemCount, minimum: MIN_CALIBRATION_ITEMS },
    });
  }
}

/** The names of the forms, if they are all versions that cannot be mapped to each other. Each then has its own scale. */
export function listUnmappedForms({ reading: { forms = [] } }: Responses): string[] {
  return forms.every(({ unmapped }) => unmapped) ? forms.map(({ name }) => name) : [];
}

/** Throws unless common items or anchors connect all the items that are `inFit` (union–find over the forms). */
export function checkConnectivity(responses: Responses, inFit: readonly boolean[], anchored: readonly boolean[]): void {
  const { items, forms, examineeForms, reading } = responses;
  const parents = items.map((_, j) => j);
  const findRoot = (item: number): number => {
    let j = item;
    while (parents[j] !== j) {
      parents[j] = parents[parents[j]];
      j = parents[j];
    }
    return j;
  };
  const unionItems = (group: Iterable<number>): void => {
    let firstRoot = -1;
    for (const j of group) {
      if (!inFit[j]) continue;
      if (firstRoot < 0) firstRoot = findRoot(j);
      parents[findRoot(j)] = firstRoot;
    }
  };
  countKeys(examineeForms, forms.length).forEach((examineeCount, f) => examineeCount > 0 && unionItems(forms[f]));
  unionItems([...items.keys()].filter((j) => anchored[j]));

  const itemsByRoot = Map.groupBy(
    items.keys().filter((j) => inFit[j]),
    findRoot,
  );
  if (itemsByRoot.size < 2) return;
  const components = Array.from(itemsByRoot.values(), (indices) => {
    const names = indices.map((j) => items[j].name);
    const componentForms = (reading.forms ?? []).filter((form) => form.items.some((name) => names.includes(name)));
    return { items: names, forms: componentForms.map(({ name }) => name) };
  });
  throw new InputError({ code: 'calibration-disconnected-design', parameters: { components } });
}
