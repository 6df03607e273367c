/** A count for each key. A key is deleted when its count returns to 0, so memory follows the keys in use. */
export class Counter {
  private readonly counts = new Map<string, number>();

  getCount(key: string): number {
    return this.counts.get(key) ?? 0;
  }

  changeCount(key: string, change: number): void {
    const count = this.getCount(key) + change;
    if (count > 0) this.counts.set(key, count);
    else this.counts.delete(key);
  }
}
