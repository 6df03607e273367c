import type { Store } from '@itemwise/database';
import { type Message, type Permissions, type RenderedMessage, renderMessage } from '@itemwise/schemas';
import type { ComputationRunner } from './compute/computation-pool';

/** Dependencies of the domain functions. */
export interface ServiceContext {
  database: Store;
  threads: ComputationRunner;
  /** The number of window rows per scoring task. */
  shardRows: number;
  /** Enqueues a run's ready tasks. Never rejects: recovery enqueues any task that has no job. */
  dispatchRun(runId: string): Promise<void>;
}

/** The authenticated principal: a user, a token, or the service itself. */
export interface Actor extends Permissions {
  organisationId: string;
  name: string;
  tokenId?: string;
  userId?: string;
}

export function createServiceActor(organisationId: string, name: string = 'Itemwise'): Actor {
  return { organisationId, name, role: 'admin', scope: null, summaryOnly: false };
}

/** A well-formed request that cannot be granted. */
export class RequestError extends Error {
  readonly reason: RenderedMessage;
  override readonly name = 'RequestError';

  constructor(
    readonly code: 'UNAUTHORIZED' | 'FORBIDDEN' | 'NOT_FOUND' | 'CONFLICT',
    reason: Message,
  ) {
    const rendered = renderMessage(reason);
    super(rendered.message);
    this.reason = rendered;
  }
}

export function requireFound<Value>(value: Value | null | undefined, entity: string): Value {
  if (value === null || value === undefined)
    throw new RequestError('NOT_FOUND', { code: 'not-found', parameters: { entity } });
  return value;
}
