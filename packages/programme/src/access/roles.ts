import { hasRole, type Role } from '@itemwise/schemas';
import { type Actor, RequestError } from '../context';

/** Returns `actor`. Throws a `RequestError` if it is undefined or its role is below `minimumRole`. */
export function requireRole(actor: Actor | undefined, minimumRole: Role): Actor {
  if (!actor) throw new RequestError('UNAUTHORIZED', { code: 'token-required' });
  if (hasRole(actor.role, minimumRole)) return actor;
  throw new RequestError('FORBIDDEN', { code: 'insufficient-role', parameters: { minimumRole, role: actor.role } });
}

/** A release's note is free text that may name anyone, so it is empty for a viewer who may not see everyone. */
export function hideReleaseNote<Window extends { release: { note: string } | null }>(
  actor: Actor,
  window: Window,
): Window {
  const isRestricted = actor.scope !== null || actor.summaryOnly;
  return isRestricted && window.release ? { ...window, release: { ...window.release, note: '' } } : window;
}
