// Exchanges each kind of credential for a session. The OpenID provider's is in `provider-users.ts`.
import { type DatabaseClient, type Prisma, runTransaction, type Store } from '@itemwise/database';
import { type Actor, RequestError } from '../context';
import { recordAuditEntry } from './audit';
import { hashPassword, verifyPassword } from './passwords';
import { insertSession, type SignIn, startSession } from './sessions';
import {
  DEFAULT_ORGANISATION,
  findActorByToken,
  getOrCreateOperator,
  hashSecret,
  insertToken,
  toTokenActor,
} from './tokens';
import { insertUser, toUserActor } from './users';

const FIRST_ADMIN_CODE_TTL_SECONDS = 3_600;
const ADMIN_PERMISSIONS = { role: 'admin', scope: null, summaryOnly: false } as const;

export type Credential = { token: string } | { code: string } | { email: string; password: string };

/** Whether any admin has a credential. */
async function hasAdmin(db: DatabaseClient): Promise<boolean> {
  const tokenCount = await db.token.count({ where: { role: 'admin', revokedAt: null, hash: { not: null } } });
  const hasCredential = [
    { passwordHash: { not: null } },
    { providerSubject: { not: null } },
    { invitationExpiresAt: { gt: new Date() } },
  ];
  return tokenCount + (await db.user.count({ where: { role: 'admin', removedAt: null, OR: hasCredential } })) > 0;
}

/** Creates the single-use code of the first admin's link. Returns undefined if there is an admin. */
export async function createFirstAdminCode({ prisma }: Store): Promise<string | undefined> {
  return (await hasAdmin(prisma)) ? undefined : insertSession(prisma, FIRST_ADMIN_CODE_TTL_SECONDS);
}

function matchFirstAdminCode(code: string): Prisma.SessionWhereInput {
  return { hash: hashSecret(code), tokenId: null, userId: null, expiresAt: { gt: new Date() } };
}

function matchInvitation(code: string): Prisma.UserWhereInput {
  return { invitationHash: hashSecret(code), invitationExpiresAt: { gt: new Date() }, removedAt: null };
}

function createInvalidLinkError(): RequestError {
  return new RequestError('UNAUTHORIZED', { code: 'invalid-link' });
}

/** Consumes the code, and returns the operator of the default organisation. */
async function redeemFirstAdminCode(tx: DatabaseClient, code: string): Promise<Actor> {
  const { count } = await tx.session.deleteMany({ where: matchFirstAdminCode(code) });
  if (count === 0 || (await hasAdmin(tx))) throw createInvalidLinkError();
  return getOrCreateOperator(tx, DEFAULT_ORGANISATION);
}

/** Gives a session without an account, in which a provisioning script can create the first admin token. */
function signInWithCode({ prisma }: Store, code: string): Promise<SignIn> {
  return runTransaction(prisma, async (tx) => {
    const operator = await redeemFirstAdminCode(tx, code);
    const where = { organisationId: operator.organisationId, hash: null, revokedAt: null };
    const token =
      (await tx.token.findFirst({ where })) ?? (await insertToken(tx, operator, 'First admin', ADMIN_PERMISSIONS));
    return startSession(tx, toTokenActor(token), "the first admin's link");
  });
}

async function signInWithPassword({ prisma }: Store, email: string, password: string): Promise<SignIn> {
  const user = await prisma.user.findUnique({ where: { email, removedAt: null } });
  const isValid = await verifyPassword(user?.passwordHash, password);
  if (user && isValid) return startSession(prisma, toUserActor(user), 'a password');
  if (user) await recordAuditEntry(prisma, toUserActor(user), 'session.refuse', 'Gave a wrong password.', {});
  throw new RequestError('UNAUTHORIZED', { code: 'invalid-password' });
}

export async function signIn(database: Store, credential: Credential): Promise<SignIn> {
  if ('code' in credential) return signInWithCode(database, credential.code);
  if ('email' in credential) return signInWithPassword(database, credential.email, credential.password);
  const actor = await findActorByToken(database, credential.token);
  if (!actor) throw new RequestError('UNAUTHORIZED', { code: 'invalid-token' });
  return startSession(database.prisma, actor, 'a token');
}

/** Returns the user whom a link's code invites, or null for the first admin's link. */
export async function findInvitedUser(
  { prisma }: Store,
  code: string,
): Promise<{ name: string; email: string } | null> {
  const user = await prisma.user.findFirst({ where: matchInvitation(code) });
  if (user) return user;
  if ((await prisma.session.count({ where: matchFirstAdminCode(code) })) > 0 && !(await hasAdmin(prisma))) return null;
  throw createInvalidLinkError();
}

export async function createFirstAdmin(
  { prisma }: Store,
  { code, name, email, password }: Record<'code' | 'name' | 'email' | 'password', string>,
): Promise<SignIn> {
  const passwordHash = await hashPassword(password);
  return runTransaction(prisma, async (tx) => {
    const { id } = await insertUser(tx, await redeemFirstAdminCode(tx, code), { name, email, ...ADMIN_PERMISSIONS });
    const user = await tx.user.update({ where: { id }, data: { passwordHash } });
    return startSession(tx, toUserActor(user), "the first admin's link");
  });
}

/** Sets the invited user's password, and ends their other sessions. */
export async function acceptInvitation({ prisma }: Store, code: string, password: string): Promise<SignIn> {
  const data = { passwordHash: await hashPassword(password), invitationHash: null, invitationExpiresAt: null };
  return runTransaction(prisma, async (tx) => {
    const [user] = await tx.user.updateManyAndReturn({ where: matchInvitation(code), data });
    if (!user) throw createInvalidLinkError();
    await tx.session.deleteMany({ where: { userId: user.id } });
    return startSession(tx, toUserActor(user), 'an invitation');
  });
}

/** Replaces all the user's sessions with a new one. */
export async function changePassword(
  { prisma }: Store,
  actor: Actor,
  { currentPassword, password }: { currentPassword: string; password: string },
): Promise<SignIn> {
  const user = actor.userId ? await prisma.user.findUnique({ where: { id: actor.userId } }) : null;
  if (!user || !(await verifyPassword(user.passwordHash, currentPassword)))
    throw new RequestError('CONFLICT', { code: 'invalid-current-password' });
  const data = { passwordHash: await hashPassword(password), sessions: { deleteMany: {} } };
  return runTransaction(prisma, async (tx) =>
    startSession(tx, toUserActor(await tx.user.update({ where: { id: user.id }, data })), 'a new password'),
  );
}
