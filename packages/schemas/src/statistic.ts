import * as z from 'zod';

/** A computed number in stored JSON. `JSON.stringify` writes NaN and the infinities as null, which is read as NaN. */
export const statisticSchema = z
  // The API parses a value again as it sends it.
  .union([z.number(), z.null(), z.nan()])
  .transform((value) => value ?? NaN)
  .meta({ type: ['number', 'null'] });
