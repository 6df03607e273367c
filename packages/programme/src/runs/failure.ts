import { parseRunFaults, type Run } from '@itemwise/database';
import { type CodedMessage, type faultSchema, type MessageCode, UNCODED } from '@itemwise/schemas';
import type * as z from 'zod';

/** Failures that are not input errors. Each is stored as the only element of the run's `faults`. */
const INTERNAL_FAILURE_CODES: readonly string[] = [
  'computation-failed',
  'failure-erased',
  'out-of-memory',
  'task-attempts-exhausted',
] satisfies MessageCode[];

interface RunFailure {
  failureReason: CodedMessage | null;
  faults: z.output<typeof faultSchema>[] | null;
}

export function parseRunFailure(run: Pick<Run, 'failure' | 'faults'>): RunFailure {
  if (run.failure === null) return { failureReason: null, faults: null };
  const faults = parseRunFaults(run.faults) as RunFailure['faults'];
  // Format 1 stored only the text of an internal failure.
  if (!faults) return { failureReason: { code: UNCODED, parameters: {} }, faults: null };
  const internal = faults.find(({ code }) => INTERNAL_FAILURE_CODES.includes(code));
  if (internal) return { failureReason: { code: internal.code, parameters: internal.parameters }, faults: null };
  return { failureReason: { code: 'invalid-input', parameters: {} }, faults };
}
