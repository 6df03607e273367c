import { LIMITS } from '@itemwise/schemas';
import { copyString } from '../cells';
import type { TableHeader } from '../table-reader';
import { GrowableTypedArray } from './growable-typed-array';

export const TOO_MANY_EXAMINEES = {
  code: 'examinee-limit-exceeded',
  parameters: { maxCount: LIMITS.examinees },
} as const;

/** Examinee ids in input order, with the line of each id's first occurrence. */
export class ExamineeIndex {
  readonly ids: string[] = [];
  private readonly lines = new GrowableTypedArray(Uint32Array);
  /** Open-addressing hash table of (hash, examinee index + 1) pairs. Several times faster than a Map at a million ids. */
  private slots = new Int32Array(2048);
  private readonly seed = (Math.random() * 2 ** 32) | 0;

  constructor(private readonly header: TableHeader) {}

  /** Returns the index of the examinee with `id`, inserting it if it is new. */
  getOrInsert(id: string, line: number): number {
    const { ids, slots } = this;
    let hash = this.seed;
    for (let k = 0; k < id.length; k++) hash = Math.imul(hash ^ id.charCodeAt(k), 0x5bd1e995) ^ (hash >>> 15);
    let slot = getInitialSlot(hash, slots);
    for (; slots[slot + 1] > 0; slot = (slot + 2) & (slots.length - 1)) {
      if (slots[slot] === hash && ids[slots[slot + 1] - 1] === id) return slots[slot + 1] - 1;
    }
    if (ids.length === LIMITS.examinees) this.header.faults.addAndThrow({ line, ...TOO_MANY_EXAMINEES });
    slots[slot] = hash;
    slots[slot + 1] = ids.push(copyString(id));
    this.lines.push(line);
    this.header.onExaminee?.(ids[ids.length - 1], line);
    if (3 * ids.length > slots.length) this.slots = growTable(slots);
    return ids.length - 1;
  }

  getLine(examinee: number): number {
    return this.lines.values[examinee];
  }
}

/** Fibonacci hashing. Using the high bits makes `growTable` write sequentially. */
function getInitialSlot(hash: number, slots: Int32Array): number {
  return (Math.imul(hash, 0x9e3779b1) >>> (Math.clz32(slots.length) + 1)) & ~1;
}

function growTable(slots: Int32Array): Int32Array<ArrayBuffer> {
  const resized = new Int32Array(2 * slots.length);
  for (let from = 0; from < slots.length; from += 2) {
    if (slots[from + 1] === 0) continue;
    let slot = getInitialSlot(slots[from], resized);
    while (resized[slot + 1] > 0) slot = (slot + 2) & (resized.length - 1);
    resized[slot] = slots[from];
    resized[slot + 1] = slots[from + 1];
  }
  return resized;
}
