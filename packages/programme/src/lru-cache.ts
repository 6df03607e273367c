/** A least-recently-used cache of asynchronous values. Concurrent requests share one load, and rejections are evicted. */
export class LruCache<Value> {
  private readonly entries = new Map<string, Promise<Value>>();

  constructor(private readonly maxSize: number) {}

  async getOrLoad(key: string, load: () => Promise<Value>): Promise<Value> {
    const entry = this.entries.get(key) ?? load();
    this.entries.delete(key);
    this.entries.set(key, entry);
    const [oldestKey] = this.entries.keys();
    if (this.entries.size > this.maxSize) this.entries.delete(oldestKey);
    try {
      return await entry;
    } catch (error) {
      this.entries.delete(key);
      throw error;
    }
  }
}
