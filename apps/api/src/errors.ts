import { ComputationError, RequestError } from '@itemwise/programme';
import {
  type CodedMessage,
  type Fault,
  InputError,
  isDiskFullError,
  MAX_FAULTS,
  type Message,
  type RenderedMessage,
  renderMessage,
  toValueFault,
} from '@itemwise/schemas';
import { TRPCError } from '@trpc/server';
import { ZodError } from 'zod';

/** An error in the form that is sent to the client. */
export class ApiError extends TRPCError {
  /** The fields that are added to tRPC's `error.data`. */
  readonly details: { reason: CodedMessage; faults: Fault[] | null };

  constructor(code: TRPCError['code'], reason: Message | RenderedMessage, cause?: unknown) {
    const { message, ...codedReason } = renderMessage(reason);
    const inputError = cause instanceof InputError ? cause : undefined;
    super({ code, message: inputError?.message ?? message, cause });
    this.details = { reason: codedReason, faults: inputError?.faults ?? null };
  }
}

/** The codes of the errors that the service's operator must look into. */
export const SERVER_ERROR_CODES: readonly string[] = ['INTERNAL_SERVER_ERROR', 'SERVICE_UNAVAILABLE'];

function toInputError({ issues }: ZodError): InputError {
  return new InputError(issues.slice(0, MAX_FAULTS).map(toValueFault));
}

/** Converts any error to the one sent to the client. Internal errors get a generic message. */
export function toApiError(error: unknown): ApiError {
  if (error instanceof ApiError) return error;
  const cause = error instanceof TRPCError ? error.cause : error;
  if (cause instanceof ApiError) return cause;
  if (cause instanceof InputError) return new ApiError('BAD_REQUEST', { code: 'invalid-input' }, cause);
  if (cause instanceof RequestError) return new ApiError(cause.code, cause.reason);
  if (cause instanceof ComputationError && cause.reason.code === 'out-of-memory')
    return new ApiError('PAYLOAD_TOO_LARGE', cause.reason);
  if (isDiskFullError(cause)) return new ApiError('SERVICE_UNAVAILABLE', { code: 'storage-full' }, cause);
  if (!(error instanceof TRPCError) || error.code === 'INTERNAL_SERVER_ERROR') {
    return new ApiError('INTERNAL_SERVER_ERROR', { code: 'internal-service-error' }, cause);
  }
  if (cause instanceof ZodError) return toApiError(toInputError(cause));
  return new ApiError(error.code, { code: 'malformed-request', parameters: { detail: error.message } });
}
