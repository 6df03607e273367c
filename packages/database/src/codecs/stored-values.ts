import * as z from 'zod';

/**
 * Parses a JSON value read from the database. A mismatch is not the caller's fault, so it is no `InputError`.
 *
 * @param name What the value is, for the error message.
 */
export function parseStoredValue<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  name: string,
): z.output<Schema> {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  throw new Error(`The stored ${name} does not match its schema.\n${z.prettifyError(result.error)}`);
}

/** Like `parseStoredValue`, for JSON text. */
export function parseStoredText<Schema extends z.ZodType>(
  schema: Schema,
  text: string,
  name: string,
): z.output<Schema> {
  return parseStoredValue(schema, JSON.parse(text), name);
}
