import { GrowableTypedArray } from './growable-typed-array';

/** Assigns an index to each distinct set of administered items. There may be one set per examinee. */
export class ItemSetIndex {
  private readonly items = new GrowableTypedArray(Uint16Array);
  private readonly starts = [0];
  private readonly indexByHash = new Map<number, number>();

  /** Returns the index of the set `items[0..count)`, inserting it if it is new. */
  getOrInsert(items: Uint16Array, count: number): number {
    let hash = count;
    for (let k = 0; k < count; k++) hash = Math.imul(hash ^ items[k], 0x01000193) ^ (hash >>> 15);
    // 30 bits keep the key a V8 small integer. Collisions are resolved by linear probing.
    for (hash &= 0x3fffffff; ; hash++) {
      const setIndex = this.indexByHash.get(hash);
      if (setIndex === undefined) break;
      if (this.equals(setIndex, items, count)) return setIndex;
    }
    this.indexByHash.set(hash, this.starts.length - 1);
    this.items.reserve(count).set(items.subarray(0, count), this.items.length);
    this.items.length += count;
    return this.starts.push(this.items.length) - 2;
  }

  finish(): Uint16Array[] {
    const items = this.items.finish();
    return this.starts.slice(1).map((end, set) => items.subarray(this.starts[set], end));
  }

  private equals(set: number, items: Uint16Array, count: number): boolean {
    const start = this.starts[set];
    const { values } = this.items;
    if (this.starts[set + 1] - start !== count) return false;
    for (let k = 0; k < count; k++) if (values[start + k] !== items[k]) return false;
    return true;
  }
}
