/** Returns `value`, or throws if it is null or undefined. */
export function requireDefined<Value>(value: Value | null | undefined): Value {
  if (value === null || value === undefined) throw new Error(`Expected a defined value; received ${value}.`);
  return value;
}
