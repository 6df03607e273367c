import { computePrerequisiteClosure, createMatrixR, enumerateProfiles, getProfile } from '@itemwise/classification';
import type { Random } from '@itemwise/numerics';
import { type Hierarchy, InputError, type QMatrix } from '@itemwise/schemas';

export const STRUCTURES = ['linear', 'convergent', 'divergent', 'independent'] as const;
export type Structure = (typeof STRUCTURES)[number];

/**
 * Splits the other attributes into halves, recursively. The last of each half is a prerequisite of the last attribute.
 */
function createConvergentHierarchy(names: string[]): Hierarchy {
  const middle = names.length >> 1;
  return [names.slice(0, middle), names.slice(middle, -1)]
    .filter((half) => half.length > 0)
    .flatMap((half) => [
      ...createConvergentHierarchy(half),
      { prerequisite: half[half.length - 1], attribute: names[names.length - 1] },
    ]);
}

/** With 7 or 3 attributes, these are the structures of the paper's Tables 5 and 7. */
export function createHierarchy(structure: Structure, names: string[]): Hierarchy {
  if (structure === 'independent') return [];
  if (structure === 'convergent') return createConvergentHierarchy(names);
  return names
    .slice(1)
    .map((attribute, k) => ({ prerequisite: names[structure === 'linear' ? k : k >> 1], attribute }));
}

export function createAttributeNames(count: number): string[] {
  return Array.from({ length: count }, (_, k) => `A${k + 1}`);
}

export function createQMatrix(rows: number[][]): QMatrix {
  return {
    attributes: createAttributeNames(rows[0].length),
    rows: rows.map((levels, j) => ({ item: `item${j + 1}`, levels })),
  };
}

/** The matrix R, and then rows drawn from the profiles that have between 1 and `mostNeeds` attributes. */
export function drawQMatrix(
  { topLevels, items, mostNeeds = Infinity }: { topLevels: number[]; items: number; mostNeeds?: number },
  hierarchy: Hierarchy,
  random: Random,
): QMatrix {
  const names = createAttributeNames(topLevels.length);
  const attributes = names.map((name, k) => ({ name, topLevel: topLevels[k] }));
  const space = enumerateProfiles(attributes, computePrerequisiteClosure(names, hierarchy));
  const rows = createMatrixR(attributes, space.prerequisites);
  if (rows.length > items)
    throw new InputError({ code: 'too-few-items-for-attributes', parameters: { minimum: rows.length } });
  const pool = Array.from({ length: space.count - 1 }, (_, t) => getProfile(space, t + 1)).filter(
    (row) => row.filter(Boolean).length <= mostNeeds,
  );
  while (rows.length < items) rows.push(pool[random.integer(pool.length)]);
  return createQMatrix(rows);
}
