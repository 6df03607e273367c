import { type Attribute, InputError, type QMatrix } from '@itemwise/schemas';

const MAX_LEVEL = 100;

/** Each attribute's top level is its maximum entry in `rows`, and at least 1. */
export function inferAttributes(names: readonly string[], rows: readonly { levels: number[] }[]): Attribute[] {
  return names.map((name, k) => {
    const topLevel = rows.reduce((top, row) => Math.max(top, row.levels[k]), 1);
    if (topLevel > MAX_LEVEL)
      throw new InputError({
        code: 'attribute-level-too-high',
        parameters: { attribute: name, level: topLevel, limit: MAX_LEVEL },
      });
    return { name, topLevel };
  });
}

export function dichotomiseQMatrix({ attributes, rows }: QMatrix): QMatrix {
  return { attributes, rows: rows.map(({ item, levels }) => ({ item, levels: levels.map(Math.sign) })) };
}
