import type { DatabaseClient, Store } from '@itemwise/database';
import type { Identity } from '@itemwise/schemas';
import type { Actor } from '../context';
import { recordAuditEntry } from './audit';
import { generateSecret, hashSecret, toTokenActor } from './tokens';
import { toUserActor } from './users';

export const SESSION_TTL_SECONDS = 12 * 3_600;

export interface SignIn {
  actor: Actor;
  /** The session's secret. */
  session: string;
}

export async function insertSession(
  db: DatabaseClient,
  ttlSeconds: number,
  { tokenId, userId }: Pick<Actor, 'tokenId' | 'userId'> = {},
): Promise<string> {
  const secret = generateSecret('iws');
  await db.session.create({
    data: { hash: hashSecret(secret), tokenId, userId, expiresAt: new Date(Date.now() + ttlSeconds * 1000) },
  });
  return secret;
}

/** @param method How the actor was authenticated, for the audit log. */
export async function startSession(db: DatabaseClient, actor: Actor, method: string): Promise<SignIn> {
  if (actor.userId) await db.user.update({ where: { id: actor.userId }, data: { signedInAt: new Date() } });
  await recordAuditEntry(db, actor, 'session.sign-in', `Signed in with ${method}.`, {});
  return { actor, session: await insertSession(db, SESSION_TTL_SECONDS, actor) };
}

export async function signOut({ prisma }: Store, session: string): Promise<void> {
  await prisma.session.deleteMany({ where: { hash: hashSecret(session) } });
}

export async function findActorBySession({ prisma }: Store, secret: string): Promise<Actor | undefined> {
  const { token, user } =
    (await prisma.session.findUnique({
      where: { hash: hashSecret(secret), expiresAt: { gt: new Date() } },
      include: { token: true, user: true },
    })) ?? {};
  if (token && !token.revokedAt) return toTokenActor(token);
  return user && !user.removedAt ? toUserActor(user) : undefined;
}

export async function getIdentity({ prisma }: Store, { organisationId, ...actor }: Actor): Promise<Identity> {
  const { name } = await prisma.organisation.findUniqueOrThrow({ where: { id: organisationId } });
  const user = actor.userId ? await prisma.user.findUnique({ where: { id: actor.userId } }) : null;
  return { ...actor, organisation: name, email: user?.email, hasPassword: Boolean(user?.passwordHash) };
}
