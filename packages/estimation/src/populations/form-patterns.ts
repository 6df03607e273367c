import { countKeys, sum } from '@itemwise/numerics';
import type { Responses } from '@itemwise/responses';

/** A set of scored items that examinees answered. */
interface Pattern {
  items: Uint16Array;
  examineeCount: number;
  /** The indices in `Responses.forms` that have this pattern. */
  sources: number[];
}

/** A pattern, with the examinees and sources of the subsets that have been merged into it. */
interface InferredForm extends Pattern {
  hasItem: Uint8Array;
}

/** With more maximal patterns than this, items were assigned individually. */
const MAX_INFERRED_FORMS = 100;
/** A subset is a form of its own if this proportion of examinees has it, and it has at most this proportion of the items. */
const SHORT_FORM = { minExamineeProportion: 0.02, minExaminees: 10, maxItemProportion: 0.8 };
/** Patterns count as forms if those with `minExaminees` hold `minCoverage` of all examinees. */
const LARGE_PATTERNS = { minExaminees: 10, minCoverage: 0.9 };

function listPatterns({ items, forms, examineeForms }: Responses): Pattern[] {
  const counts = countKeys(examineeForms, forms.length);
  const isScored = items.map(({ status }) => status === 'scored');
  const areAllScored = !isScored.includes(false);
  const patterns = new Map<string | number, Pattern>();
  forms.forEach((form, f) => {
    const scoredItems = areAllScored ? form : form.filter((j) => isScored[j]);
    if (counts[f] === 0 || scoredItems.length === 0) return;
    const key = areAllScored ? f : scoredItems.join();
    const pattern = patterns.getOrInsert(key, { items: scoredItems, examineeCount: 0, sources: [] });
    pattern.examineeCount += counts[f];
    pattern.sources.push(f);
  });
  return [...patterns.values()].sort((left, right) => right.items.length - left.items.length);
}

/**
 * Infers forms from the patterns of `blank: not-administered`. A skipped item looks like one that was not administered,
 * so a pattern joins the shortest form that contains it. Returns undefined unless a few forms cover most examinees.
 */
export function inferForms(responses: Responses): Pattern[] | undefined {
  const patterns = listPatterns(responses);
  const countExaminees = (subset: Pattern[]): number => sum(subset.map(({ examineeCount }) => examineeCount));
  const totalCount = countExaminees(patterns);
  const minShortFormCount = Math.max(SHORT_FORM.minExaminees, SHORT_FORM.minExamineeProportion * totalCount);
  const forms: InferredForm[] = [];
  for (const pattern of patterns) {
    const superset = forms.findLast(({ hasItem }) => pattern.items.every((j) => hasItem[j]));
    const isOwnForm =
      !superset ||
      (pattern.examineeCount >= minShortFormCount &&
        pattern.items.length <= SHORT_FORM.maxItemProportion * superset.items.length);
    if (isOwnForm) {
      const hasItem = new Uint8Array(responses.items.length);
      for (const j of pattern.items) hasItem[j] = 1;
      if (forms.push({ ...pattern, hasItem }) > MAX_INFERRED_FORMS) return undefined;
    } else {
      superset.examineeCount += pattern.examineeCount;
      for (const f of pattern.sources) superset.sources.push(f);
    }
  }
  const largeForms = forms.filter(({ examineeCount }) => examineeCount >= LARGE_PATTERNS.minExaminees);
  if (countExaminees(largeForms) < LARGE_PATTERNS.minCoverage * totalCount) return undefined;
  return forms.sort((left, right) => {
    const k = left.items.findIndex((j, index) => j !== right.items[index]);
    return k < 0 ? -1 : left.items[k] - (right.items[k] ?? -1);
  });
}
