import rateLimit from '@fastify/rate-limit';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { ApiError } from '../errors';

const ADDRESS_LIMIT = { max: 50, timeWindow: 60_000, cache: 100_000 };
const ACCOUNT_LIMIT = { max: 10, timeWindow: 15 * 60_000, cache: 100_000 };

/** Runs `attempt` unless too many have failed lately, from the request's address or for `account`. */
export type SignInLimiter = <Result>(
  request: FastifyRequest,
  attempt: () => Promise<Result>,
  account?: string,
) => Promise<Result>;

export async function createSignInLimiter(server: FastifyInstance): Promise<SignInLimiter> {
  await server.register(rateLimit, { global: false });
  const accounts = new WeakMap<FastifyRequest, string>();
  const limitAddress = server.createRateLimit(ADDRESS_LIMIT);
  const limitAccount = server.createRateLimit({
    ...ACCOUNT_LIMIT,
    keyGenerator: (request) => accounts.get(request) ?? '',
  });
  return async (request, attempt, account) => {
    // A batch has several attempts per request, so each attempt gets its own view of the request.
    const attemptRequest: FastifyRequest = Object.create(request);
    accounts.set(attemptRequest, account ?? '');
    const limits = account ? [limitAddress, limitAccount] : [limitAddress];
    // Attempts are counted first and refunded on success, so that concurrent ones cannot exceed a limit.
    for (const limit of limits) {
      const status = await limit(attemptRequest);
      if (!status.isAllowed && status.isExceeded) {
        const parameters = { retryAfterSeconds: status.ttlInSeconds };
        throw new ApiError('TOO_MANY_REQUESTS', { code: 'too-many-sign-in-attempts', parameters });
      }
    }
    const result = await attempt();
    for (const limit of limits) await limit(attemptRequest, { refund: true });
    return result;
  };
}
