import type { QRow } from '@itemwise/classification';
import type { Random } from '@itemwise/numerics';
import type { MarkedItem, QMatrix } from '@itemwise/schemas';

export const Q_ROW_KINDS = ['item', 'single-choice', 'multi-mark', 'step'] as const;
export type QRowKind = (typeof Q_ROW_KINDS)[number];

const OPTIONS = ['A', 'B', 'C', 'D'];

/** A row for each positive entry of `levels`, in random order. */
function splitRequirements(levels: number[], random: Random): number[][] {
  return [...random.permutation(levels.length)]
    .filter((k) => levels[k] > 0)
    .map((k) => levels.map((level, l) => (l === k ? level : 0)));
}

/** The key has the item's row. A distractor has that row with one requirement a level lower, while there are such rows. */
function expandSingleChoice({ item, levels }: QRow, random: Random): { item: MarkedItem; rows: QRow[] } {
  const labels = Array.from(random.permutation(OPTIONS.length), (n) => OPTIONS[n]);
  const distractorRows = splitRequirements(levels, random).map((row) =>
    levels.map((level, k) => level - Math.sign(row[k])),
  );
  const optionRows = [levels, ...distractorRows];
  return {
    item: { name: item, format: 'single', status: 'scored', options: OPTIONS, key: [labels[0]] },
    rows: OPTIONS.map((option) => ({
      item,
      option,
      levels: optionRows[labels.indexOf(option)] ?? levels.map(() => 0),
    })),
  };
}

/** Two options are keyed. The item's requirements go to the options in turn. */
function expandMultiMark({ item, levels }: QRow, random: Random): { item: MarkedItem; rows: QRow[] } {
  const key = Array.from(random.permutation(OPTIONS.length).subarray(0, 2).sort(), (n) => OPTIONS[n]);
  const requirements = splitRequirements(levels, random);
  const getOptionRow = (n: number): number[] => {
    const assigned = requirements.filter((_, r) => r % OPTIONS.length === n % requirements.length);
    return levels.map((_, k) => Math.max(...assigned.map((row) => row[k])));
  };
  return {
    item: { name: item, format: 'subset', status: 'scored', options: OPTIONS, key },
    rows: OPTIONS.map((option, n) => ({ item, option, levels: getOptionRow(n) })),
  };
}

/** Converts a Q-matrix with a row per item to one with rows of `kind`. An item gets a step for each requirement. */
export function expandQRows(
  qMatrix: QMatrix,
  kind: QRowKind,
  random: Random,
): { qMatrix: QMatrix; items?: MarkedItem[] } {
  const { attributes } = qMatrix;
  if (kind === 'item') return { qMatrix };
  if (kind === 'step') {
    const rows = qMatrix.rows.flatMap(({ item, levels }) =>
      splitRequirements(levels, random).map((stepLevels, n) => ({ item, step: n + 1, levels: stepLevels })),
    );
    return { qMatrix: { attributes, rows } };
  }
  const expanded = qMatrix.rows.map((row) =>
    (kind === 'multi-mark' ? expandMultiMark : expandSingleChoice)(row, random),
  );
  return {
    qMatrix: { attributes, rows: expanded.flatMap(({ rows }) => rows) },
    items: expanded.map(({ item }) => item),
  };
}
