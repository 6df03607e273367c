import type { Responses } from '@itemwise/responses';
import type { Random } from '@itemwise/numerics';
import { type FormDeclaration, InputError } from '@itemwise/schemas';
import type { SimulationSettings } from './settings';

/** The assignment of items to examinees. */
export type Administration = Pick<Responses, 'forms' | 'examineeForms' | 'offsets'>;

/** Responses take two bytes each. */
const MAX_RESPONSES = 1_000_000_000;

/**
 * Each form has the common items and a contiguous range of the rest, so cyclically assigned item kinds reach every
 * form.
 */
export function splitIntoForms(names: string[], { forms, commonItems }: SimulationSettings): FormDeclaration[] {
  const commonCount = commonItems ?? Math.ceil(names.length / 5);
  const uniqueCount = names.length - commonCount;
  if (uniqueCount < forms)
    throw new InputError({
      code: 'too-few-items-for-forms',
      parameters: { itemCount: names.length, formCount: forms, commonItemCount: commonCount },
    });
  const getFormStart = (f: number): number => commonCount + Math.round((f * uniqueCount) / forms);
  return Array.from({ length: forms }, (_, f) => ({
    name: `form${f + 1}`,
    items: [...names.slice(0, commonCount), ...names.slice(getFormStart(f), getFormStart(f + 1))],
  }));
}

function checkResponseCount(responseCount: number): void {
  if (responseCount > MAX_RESPONSES)
    throw new InputError({ code: 'simulation-too-large', parameters: { responseCount, limit: MAX_RESPONSES } });
}

/** Deduplicates item sets into forms. `getItemSet(i)` returns examinee i's item indices, in ascending order. */
function indexItemSets(
  count: number,
  getItemSet: (i: number) => Uint16Array,
): Pick<Responses, 'forms' | 'examineeForms'> {
  const forms: Uint16Array[] = [];
  const indexByKey = new Map<string, number>();
  const examineeForms = new Uint32Array(count).map((_, i) => {
    const set = getItemSet(i);
    const key = String.fromCharCode(...set);
    return indexByKey.getOrInsertComputed(key, () => forms.push(set) - 1);
  });
  return { forms, examineeForms };
}

function addOffsets({ forms, examineeForms }: Pick<Responses, 'forms' | 'examineeForms'>): Administration {
  const offsets = new Uint32Array(examineeForms.length + 1);
  for (let i = 0; i < examineeForms.length; i++) offsets[i + 1] = offsets[i] + forms[examineeForms[i]].length;
  return { forms, examineeForms, offsets };
}

/** Assigns forms round-robin: examinee i gets `declared[i % declared.length]`. */
export function assignForms(examinees: number, names: string[], declared: FormDeclaration[]): Administration {
  const indexByName = new Map(names.map((name, j) => [name, j]));
  const sets = declared.map(({ items }) =>
    Uint16Array.from(items.flatMap((name) => indexByName.get(name) ?? [])).sort(),
  );
  checkResponseCount(examinees * Math.max(...sets.map((set) => set.length)));
  const { forms, examineeForms: distinct } = indexItemSets(sets.length, (f) => sets[f]);
  return addOffsets({ forms, examineeForms: new Uint32Array(examinees).map((_, i) => distinct[i % sets.length]) });
}

export function assignRandomItems(
  examinees: number,
  items: number,
  itemsPerExaminee: number,
  random: Random,
): Administration {
  if (itemsPerExaminee > items)
    throw new InputError({ code: 'too-many-items-per-examinee', parameters: { itemsPerExaminee, itemCount: items } });
  checkResponseCount(examinees * itemsPerExaminee);
  const pool = Uint16Array.from({ length: items }, (_, j) => j);
  // Partial Fisher-Yates shuffle, which is uniform from any initial order.
  const drawSet = (): Uint16Array => {
    for (let k = 0; k < itemsPerExaminee; k++) {
      const other = k + random.integer(items - k);
      [pool[k], pool[other]] = [pool[other], pool[k]];
    }
    return pool.slice(0, itemsPerExaminee).sort();
  };
  return addOffsets(indexItemSets(examinees, drawSet));
}
