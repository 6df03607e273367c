import type { z } from 'zod';
import type { Message } from './messages/catalogue';
import { formatMessage, renderMessage } from './messages/render';
import type { MessageContext, RenderedMessage } from './messages/types';

/** Lines count from 1; `column` is a header, or a position from 1. */
export interface FaultLocation {
  file?: string;
  line?: number;
  column?: string;
}

/** One error in the input, with its location. */
export interface Fault extends RenderedMessage, FaultLocation {}

/** A new message with its location, or an existing fault. */
export type FaultInput = (Message & FaultLocation) | Fault;

/** The maximum number of faults in one `InputError`. */
export const MAX_FAULTS = 20;

/** "file, line 3, column b: text". Without a `context`, the text is the fault's `message`. */
export function describeFault(fault: Fault, context?: MessageContext): string {
  const { file, line, column } = fault;
  const locationParts = [file, line !== undefined && `line ${line}`, column !== undefined && `column ${column}`];
  const location = locationParts.filter(Boolean).join(', ');
  const text = context ? formatMessage(fault, context) : fault.message;
  return location ? `${location}: ${text}` : text;
}

/** Invalid input, which no retry can fix. The command exits with 2, and the API answers BAD_REQUEST. */
export class InputError extends Error {
  override readonly name = 'InputError';
  readonly faults: Fault[];

  constructor(input: FaultInput | readonly FaultInput[]) {
    const faults = [input]
      .flat()
      .slice(0, MAX_FAULTS)
      .map((fault) => ({ ...fault, ...renderMessage(fault) }));
    super(faults.map((fault) => describeFault(fault)).join('\n'));
    this.faults = faults;
  }
}

export function toValueFault(issue: z.core.$ZodIssue): Message {
  const parameters = { path: issue.path.join('.'), issue: issue.code, detail: issue.message };
  if (issue.code !== 'too_small' && issue.code !== 'too_big') return { code: 'invalid-value', parameters };
  const limit = Number(issue.code === 'too_small' ? issue.minimum : issue.maximum);
  return {
    code: 'invalid-value',
    parameters: { ...parameters, origin: issue.origin, limit, inclusive: issue.inclusive },
  };
}

/** Parses `value`, or throws an `InputError` with a fault for each invalid field. `inputName` becomes their `file`. */
export function parseInput<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  inputName: string,
): z.output<Schema> {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  throw new InputError(result.error.issues.map((issue) => ({ ...toValueFault(issue), file: inputName })));
}

/** Node's codes for a full disk and an exceeded quota, and Postgres's `disk_full`. */
const DISK_FULL_CODES: unknown[] = ['ENOSPC', 'EDQUOT', '53100'];

/** Whether a full disk caused `error`. Prisma nests the driver's error in `meta`, and disposal nests one in `suppressed`. */
export function isDiskFullError(error: unknown): boolean {
  if (typeof error !== 'object' || error === null) return false;
  const { code, originalCode, cause, suppressed, meta } = error as Record<string, unknown>;
  return (
    [code, originalCode].some((value) => DISK_FULL_CODES.includes(value)) ||
    [cause, suppressed, Object(meta).driverAdapterError].some(isDiskFullError)
  );
}
