/** An append-only typed array with amortized doubling. */
export class GrowableTypedArray<Values extends Uint16Array | Uint32Array> {
  values: Values;
  length = 0;

  constructor(private readonly Type: new (length: number) => Values) {
    this.values = new Type(1024);
  }

  /** Ensures capacity for `count` more values, and returns the backing array. */
  reserve(count: number): Values {
    if (this.length + count > this.values.length) {
      const resized = new this.Type(2 * (this.length + count));
      resized.set(this.values.subarray(0, this.length));
      this.values = resized;
    }
    return this.values;
  }

  push(value: number): void {
    this.reserve(1)[this.length++] = value;
  }

  finish(): Values {
    return this.values.slice(0, this.length) as Values;
  }
}
