// Authenticates a request, applies its organisation's limits, and ties its work to its connection.
import { setMaxListeners } from 'node:events';
import type { Actor, ServiceContext } from '@itemwise/programme';
import type { Runtime } from '@itemwise/service';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { ApiError } from '../errors';
import { authenticateRequest } from './authentication';
import { CallScheduler } from './call-scheduler';
import { Quotas, type ReserveQuota } from './quotas';

export interface Admission {
  actor?: Actor;
  /** Its computations queue fairly, and stop when the client disconnects. */
  serviceContext: ServiceContext;
  reserveQuota: ReserveQuota;
  /** Runs `call` when the organisation has a permit for `procedure`, unless the client has disconnected by then. */
  scheduleCall<Result>(procedure: string, call: () => Promise<Result>): Promise<Result>;
}

export type AdmitRequest = (request: FastifyRequest, reply: FastifyReply) => Promise<Admission>;

export function createAdmissionControl(runtime: Runtime): AdmitRequest {
  const quotas = new Quotas();
  const scheduler = new CallScheduler();
  return async (request, reply) => {
    const disconnection = new AbortController();
    const { signal } = disconnection;
    reply.raw.once('close', () => {
      if (!reply.raw.writableEnded)
        disconnection.abort(new ApiError('CLIENT_CLOSED_REQUEST', { code: 'client-disconnected' }));
    });
    setMaxListeners(0, signal);
    const actor = await authenticateRequest(request, runtime);
    const owner = actor?.organisationId ?? request.ip;
    return {
      actor,
      serviceContext: { ...runtime.serviceContext, threads: runtime.computations.createRequestRunner(owner, signal) },
      reserveQuota: quotas.openReservation(owner, reply),
      scheduleCall: (procedure, call) => scheduler.schedule(owner, procedure, call, signal),
    };
  };
}
