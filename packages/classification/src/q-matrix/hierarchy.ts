import type { Attribute, Hierarchy } from '@itemwise/schemas';

/** For each attribute, the indices of its direct and transitive prerequisites. `hierarchy` must be validated. */
export function computePrerequisiteClosure(names: readonly string[], hierarchy: Hierarchy = []): number[][] {
  const direct = names.map((): number[] => []);
  for (const { prerequisite, attribute } of hierarchy)
    direct[names.indexOf(attribute)].push(names.indexOf(prerequisite));
  return direct.map((directPrerequisites) => {
    const closure = new Set(directPrerequisites);
    for (const k of closure) for (const l of direct[k]) closure.add(l);
    return [...closure];
  });
}

/** The reachability matrix (Sun et al., 2013, Table 5): entry [k][l] is 1 if k = l or k is a prerequisite of l. */
export function computeReachability(prerequisites: number[][]): number[][] {
  return prerequisites.map((_, k) => prerequisites.map((ancestors, l) => Number(k === l || ancestors.includes(k))));
}

/**
 * Matrix R of Sun et al. (2013), as one Q row per item: each column of the reachability matrix, at every combination of
 * levels of its attributes.
 */
export function createMatrixR(attributes: Attribute[], prerequisites: number[][]): number[][] {
  return attributes.flatMap((_, l) =>
    attributes.reduce<number[][]>(
      (rows, { topLevel }, k) => {
        const isRequired = k === l || prerequisites[l].includes(k);
        const levels = isRequired ? Array.from({ length: topLevel }, (_, level) => level + 1) : [0];
        return rows.flatMap((row) => levels.map((level) => [...row, level]));
      },
      [[]],
    ),
  );
}

/**
 * Yields the matrices G_R of Sun et al. (2013). Two rows of R that agree wherever both are positive are joined by their
 * elementwise maximum, which replaces one of them. Joins that are already rows of R are skipped.
 */
export function* generateMatricesGR(rows: number[][]): Generator<{ replaces: number; levels: number[] }> {
  const existingRows = new Set(rows.map(String));
  for (const [replaces, row] of rows.entries()) {
    const generatedRows = new Set<string>();
    for (const other of rows) {
      if (row.some((level, k) => level > 0 && other[k] > 0 && level !== other[k])) continue;
      const levels = row.map((level, k) => Math.max(level, other[k]));
      if (existingRows.has(String(levels)) || generatedRows.has(String(levels))) continue;
      generatedRows.add(String(levels));
      yield { replaces, levels };
    }
  }
}
