import { type Actor, requireRole, type ServiceContext } from '@itemwise/programme';
import type { Role, serviceStatusSchema } from '@itemwise/schemas';
import { initTRPC } from '@trpc/server';
import * as z from 'zod';
import { ApiError, toApiError } from '../errors';

export interface RequestContext {
  serviceContext: ServiceContext;
  actor?: Actor;
  /** The request's query string and its body, unread, for an upload. The first `headBytes` will be kept in memory. */
  upload: { query: unknown; readChunks(headBytes: number): AsyncIterable<Buffer> };
  /** The files of the `records` that were moved out of a large body, by the call's index in its batch. */
  recordsPaths?: Map<number, string>;
  /** Runs `call` when it is the organisation's turn. */
  scheduleCall<Result>(procedure: string, call: () => Promise<Result>): Promise<Result>;
  /** The session secret from the request's cookie. */
  session?: string;
  setSession(session: string | undefined): void;
  /** Throws a `RequestError` if the request may come from a page of another origin. */
  requireSameOrigin(): void;
  /** Runs `attempt` under the sign-in rate limits of the client's address and of `account`. */
  limitSignIn<Result>(attempt: () => Promise<Result>, account?: string): Promise<Result>;
  /** Whether an OpenID provider is configured. */
  hasProvider: boolean;
  getStatus(actor: Actor): Promise<z.input<typeof serviceStatusSchema>>;
  /** Called as a procedure starts. The result is called as it ends. */
  observeCall(path: string): (error?: Error & { code: string }) => void;
}

export interface ProcedureMeta {
  /** The minimum role. Absent if the input is the credential. */
  role?: Role;
  summary?: string;
  /** For an upload, whose body is the file: what its query string holds. */
  query?: z.ZodObject;
  /** For a subscription: the data of each event. */
  event?: z.ZodType;
}

const t = initTRPC
  .context<RequestContext>()
  .meta<ProcedureMeta>()
  .create({
    isDev: false,
    sse: { ping: { enabled: true, intervalMs: 10_000 }, client: { reconnectAfterInactivityMs: 30_000 } },
    errorFormatter({ shape, error }) {
      const apiError = toApiError(error);
      return { ...shape, message: apiError.message, data: { ...shape.data, ...apiError.details } };
    },
  });

export const { router: createRouter } = t;

export const publicProcedure = t.procedure.use(async ({ ctx, path, meta, next }) => {
  const recordOutcome = ctx.observeCall(path);
  // An upload lasts as long as its client takes, so it holds no permit.
  const call = meta?.query ? next() : ctx.scheduleCall(path, () => next());
  const result = await call.catch((error: unknown) => ({ ok: false as const, error }));
  if (result.ok) {
    recordOutcome();
    return result;
  }
  let error = toApiError(result.error);
  // The embedded database's errors do not always name a full disk as their cause.
  if (
    error.code === 'INTERNAL_SERVER_ERROR' &&
    (await ctx.serviceContext.database.maintenance?.hasFreeSpace().catch(() => true)) === false
  )
    error = new ApiError('SERVICE_UNAVAILABLE', { code: 'storage-full' }, error.cause);
  recordOutcome(error);
  throw error;
});

const authenticatedProcedure = publicProcedure.use(({ ctx, meta, next }) =>
  next({ ctx: { actor: requireRole(ctx.actor, meta?.role ?? 'admin') } }),
);

/** A procedure for a role and those above it. */
export function createRoleProcedure(role: Role, summary: string): typeof authenticatedProcedure {
  return authenticatedProcedure.meta({ role, summary });
}

export const MAX_JSON_BYTES = 64 * 1024 ** 2;

export const voidSchema = z.void();
