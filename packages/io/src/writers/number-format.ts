const POWERS_OF_TEN = Array.from({ length: 23 }, (_, exponent) => Number(`1e${exponent}`));

/** Serializes a finite `value` with 12 significant digits and at least 10 decimals, without trailing zeros. */
export function serializeNumber(value: number): string {
  const magnitude = Math.abs(value);
  if (Number.isInteger(value) || magnitude >= 1e5) return String(value);
  const scale: number | undefined = POWERS_OF_TEN[Math.max(10, 11 - Math.floor(Math.log10(magnitude)))];
  return String(scale ? Math.round(value * scale) / scale : Number(value.toPrecision(12)));
}

/** Serializes a non-finite `value`: an empty string for NaN, and `Inf` or `-Inf` as R reads them. */
export function serializeNonFinite(value: number): string {
  return Number.isNaN(value) ? '' : value > 0 ? 'Inf' : '-Inf';
}
