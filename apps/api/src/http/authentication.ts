import { type Actor, findActorBySession, findActorByToken, SESSION_TTL_SECONDS } from '@itemwise/programme';
import { readBearerToken, type Runtime, type ServiceSettings } from '@itemwise/service';
import type { FastifyReply, FastifyRequest } from 'fastify';

const SESSION_COOKIE = 'itemwise_session';

/**
 * Whether the request may come from a page of another origin. SameSite is insufficient, because it treats other ports
 * and sibling domains as the same site.
 */
export function isCrossOrigin({ headers, method }: FastifyRequest, publicUrl?: string): boolean {
  const { origin, host, 'sec-fetch-site': site } = headers;
  if (site) return site !== 'same-origin' && site !== 'none';
  if (!origin) return method !== 'GET' && method !== 'HEAD';
  return ![publicUrl, `http://${host}`, `https://${host}`].includes(origin);
}

export function readSessionCookie(request: FastifyRequest, { settings }: Runtime): string | undefined {
  return isCrossOrigin(request, settings.publicUrl) ? undefined : request.cookies[SESSION_COOKIE];
}

/** The caller, by bearer token or else by the portal's cookie. */
export async function authenticateRequest(request: FastifyRequest, runtime: Runtime): Promise<Actor | undefined> {
  const { database } = runtime.serviceContext;
  const token = readBearerToken(request);
  if (token) return findActorByToken(database, token);
  const session = readSessionCookie(request, runtime);
  return session ? findActorBySession(database, session) : undefined;
}

export function getPublicOrigin({ protocol, host }: FastifyRequest, { publicUrl }: ServiceSettings): string {
  return publicUrl ?? `${protocol}://${host}`;
}

export function setSessionCookie(
  request: FastifyRequest,
  reply: FastifyReply,
  { settings }: Runtime,
  session?: string,
): void {
  const secure = [getPublicOrigin(request, settings), request.headers.origin].some((origin) =>
    origin?.startsWith('https:'),
  );
  const options = { path: '/', httpOnly: true, sameSite: 'strict', secure } as const;
  if (session) reply.setCookie(SESSION_COOKIE, session, { ...options, maxAge: SESSION_TTL_SECONDS });
  else reply.clearCookie(SESSION_COOKIE, options);
}
