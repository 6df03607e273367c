// Admission control: what the requests in progress may hold, in one API process.
import { Counter } from '@itemwise/parallel';
import { LIMITS } from '@itemwise/schemas';
import type { FastifyReply } from 'fastify';
import { ApiError } from '../errors';
import { MAX_JSON_BYTES } from '../router/base';

const RETRY_AFTER_SECONDS = 1;

/** Each total is several organisations' limit, so that no organisation can exhaust it. */
const QUOTA_LIMITS = {
  calls: { perOrganisation: 256, total: 4_096 },
  streams: { perOrganisation: 128, total: 2_048 },
  jsonBytes: { perOrganisation: MAX_JSON_BYTES, total: 4 * MAX_JSON_BYTES },
  uploadBytes: { perOrganisation: 2 * LIMITS.fileBytes, total: 8 * LIMITS.fileBytes },
};

export type QuotaName = keyof typeof QUOTA_LIMITS;

/** Adds `amount` to what a request holds until its response closes. Throws a 429 error if the quota lacks it. */
export type ReserveQuota = (name: QuotaName, amount: number) => void;

export class Quotas {
  private readonly usage = new Counter();

  /** @param owner The organisation's id or, for an anonymous request, the client's address. */
  openReservation(owner: string, reply: FastifyReply): ReserveQuota {
    const reservedAmounts = new Map<QuotaName, number>();
    reply.raw.once('close', () => reservedAmounts.forEach((amount, name) => this.changeUsage(name, owner, -amount)));
    return (name, amount) => {
      if (reply.raw.closed) return;
      const { perOrganisation, total } = QUOTA_LIMITS[name];
      const isOwnLimit = this.usage.getCount(`${name} ${owner}`) + amount > perOrganisation;
      if (isOwnLimit || this.usage.getCount(name) + amount > total) {
        reply.header('retry-after', RETRY_AFTER_SECONDS);
        const limit = isOwnLimit ? perOrganisation : total;
        const parameters = { quota: name, limit, isOwnLimit, retryAfterSeconds: RETRY_AFTER_SECONDS };
        throw new ApiError('TOO_MANY_REQUESTS', { code: 'quota-exceeded', parameters });
      }
      this.changeUsage(name, owner, amount);
      reservedAmounts.set(name, (reservedAmounts.get(name) ?? 0) + amount);
    };
  }

  private changeUsage(name: QuotaName, owner: string, change: number): void {
    for (const key of [name, `${name} ${owner}`]) this.usage.changeCount(key, change);
  }
}
