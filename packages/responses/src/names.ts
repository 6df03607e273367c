/** The comparison key of a name: NFKC-normalized, trimmed and lower-cased. */
export function normalizeName(name: string): string {
  return name.normalize('NFKC').trim().toLowerCase();
}

/** Returns a function that gives a name's index in `names` by exact or normalized match, or -1. */
export function createNameFinder(names: readonly string[]): (name: string) => number {
  const exact = new Map(names.map((name, k) => [name, k]));
  const normalized = new Map(names.map((name, k) => [normalizeName(name), k]));
  return (name) => exact.get(name) ?? normalized.get(normalizeName(name)) ?? -1;
}

/** The index pairs of names that are equal after normalization. Empty names are ignored. */
export function findDuplicateNames(names: readonly string[]): [firstIndex: number, repeatIndex: number][] {
  const firstIndexByName = new Map<string, number>();
  return names.flatMap((name, k): [number, number][] => {
    const firstIndex = firstIndexByName.getOrInsert(normalizeName(name), k);
    return firstIndex === k || name === '' ? [] : [[firstIndex, k]];
  });
}

/** Appends ` (2)`, ` (3)` and so on to each name that repeats an earlier one or one of `reserved`. */
export function makeNamesUnique(names: readonly string[], reserved: readonly string[] = []): string[] {
  const used = new Set(reserved.map(normalizeName));
  const ordinals = new Map<string, number>();
  return names.map((name) => {
    let unique = name;
    while (used.has(normalizeName(unique))) {
      ordinals.set(name, (ordinals.get(name) ?? 1) + 1);
      unique = `${name} (${ordinals.get(name)})`;
    }
    used.add(normalizeName(unique));
    return unique;
  });
}
