import * as z from 'zod';
import { renderedMessageSchema } from '../messages/types';

export const idSchema = z.uuid();

/** Postgres's text cannot hold NUL or half of a surrogate pair. */
export const textSchema = z
  .string()
  .max(2_000)
  .refine((text) => !/[\0\p{Surrogate}]/u.test(text), 'holds a character that is not text');

export const nameSchema = textSchema.trim().min(1).max(200);

/** A timestamp in a response: ISO 8601, in UTC. */
export const instantSchema = z
  .date()
  .transform((date) => date.toISOString())
  .pipe(z.iso.datetime());

function isTimeZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat('en', { timeZone }));
  } catch {
    return false;
  }
}

export const timeZoneSchema = z.string().refine(isTimeZone, 'is not a time zone such as Europe/Prague');

/** Pass a page's `nextCursor` as `cursor` to get the next. */
export const pagingSchema = z.strictObject({
  cursor: z.int32().min(0).nullish(),
  limit: z.int().min(1).max(1_000).default(50),
  /** tRPC's infinite queries send this. */
  direction: z.literal('forward').optional(),
});

export type Paging = z.output<typeof pagingSchema>;

export interface Page<Entry> {
  entries: Entry[];
  nextCursor: number | null;
}

export function createPageSchema<Entry extends z.ZodType>(
  entry: Entry,
): z.ZodObject<{ entries: z.ZodArray<Entry>; nextCursor: z.ZodNullable<z.ZodInt> }> {
  return z.object({ entries: z.array(entry), nextCursor: z.int().nullable() });
}

export const faultSchema = renderedMessageSchema.extend({
  file: z.string().optional(),
  line: z.number().optional(),
  column: z.string().optional(),
});
