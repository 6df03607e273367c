import { isDeepStrictEqual } from 'node:util';
import { type DatabaseClient, runTransaction, type Store, type User } from '@itemwise/database';
import { InputError, type Page, type Paging, type Permissions } from '@itemwise/schemas';
import { type Actor, RequestError, requireFound } from '../context';
import { recordAuditEntry } from './audit';
import { describePermissions, encodePermissions, parsePermissions } from './permissions';
import { checkScope, type ScopeCheckOptions } from './scope-check';
import { generateSecret, getOrCreateOperator, hashSecret } from './tokens';

const INVITATION_TTL_MS = 7 * 86_400_000;

export type UserRecord = Omit<User, keyof Permissions> & Permissions;
export type InvitedUserRecord = UserRecord & { invitationPath: string | null };
export type NewUser = Permissions & { email: string; name: string };

export function toUserRecord(user: User): UserRecord {
  return { ...user, ...parsePermissions(user) };
}

export function toUserActor(user: User): Actor {
  return { organisationId: user.organisationId, name: user.name, userId: user.id, ...parsePermissions(user) };
}

async function findUser(db: DatabaseClient, { organisationId }: Actor, id: string): Promise<User> {
  return requireFound(await db.user.findFirst({ where: { id, organisationId, removedAt: null } }), 'user');
}

/** Replaces any earlier invitation. The code is in the link's fragment, so that it reaches no server log. */
export async function issueInvitation(tx: DatabaseClient, id: string): Promise<InvitedUserRecord> {
  const code = generateSecret('iwi');
  const data = { invitationHash: hashSecret(code), invitationExpiresAt: new Date(Date.now() + INVITATION_TTL_MS) };
  return { ...toUserRecord(await tx.user.update({ where: { id }, data })), invitationPath: `/sign-in#${code}` };
}

/** Creates a user, or reactivates one that the actor's organisation removed. */
export async function insertUser(tx: DatabaseClient, actor: Actor, newUser: NewUser): Promise<User> {
  const { email, name } = newUser;
  const { organisationId } = actor;
  const data = { organisationId, email, name, ...encodePermissions(newUser), removedAt: null };
  const [user] = [
    ...(await tx.user.updateManyAndReturn({ where: { email, organisationId, removedAt: { not: null } }, data })),
    ...(await tx.user.createManyAndReturn({ data, skipDuplicates: true })),
  ];
  if (!user) throw new RequestError('CONFLICT', { code: 'email-in-use', parameters: { email } });
  await recordAuditEntry(tx, actor, 'user.create', `Added ${email} as ${describePermissions(newUser)}.`, {
    subjectId: user.id,
  });
  return user;
}

/** A viewer's `scope` must be stated, so that nobody gets the whole organisation by omission. */
function resolvePermissions(changes: Partial<Permissions>, current?: Permissions): Permissions {
  const role = changes.role ?? current?.role ?? 'viewer';
  const retained = role === current?.role ? current : undefined;
  const { scope = retained?.scope, summaryOnly = retained?.summaryOnly ?? false } = changes;
  if (role === 'viewer' && scope === undefined) throw new InputError({ code: 'viewer-needs-scope' });
  return { role, scope: scope ?? null, summaryOnly };
}

export function createUser(
  { prisma }: Store,
  actor: Actor,
  {
    email,
    name,
    invite,
    ...permissions
  }: Partial<Permissions> & ScopeCheckOptions & { email: string; name: string; invite: boolean },
): Promise<InvitedUserRecord> {
  return runTransaction(prisma, async (tx) => {
    await checkScope(tx, actor, permissions.scope, permissions);
    const user = await insertUser(tx, actor, { email, name, ...resolvePermissions(permissions) });
    return invite ? issueInvitation(tx, user.id) : { ...toUserRecord(user), invitationPath: null };
  });
}

/** Sessions read their user on every request, so a change applies at once. */
export async function applyUserChanges(
  tx: DatabaseClient,
  actor: Actor,
  user: User,
  { name, ...changes }: Partial<Permissions> & { name?: string },
): Promise<User> {
  const before = parsePermissions(user);
  const permissions = resolvePermissions(changes, before);
  if (user.id === actor.userId && permissions.role !== user.role)
    throw new RequestError('CONFLICT', { code: 'own-access-not-editable' });
  const isUnchanged = JSON.stringify(permissions) === JSON.stringify(before);
  if (isUnchanged && (name ?? user.name) === user.name) return user;
  await recordAuditEntry(tx, actor, 'user.update', `Changed ${user.email}, now ${describePermissions(permissions)}.`, {
    subjectId: user.id,
  });
  // The provider's claims must not undo an admin's decision at the next sign-in.
  const managedByProvider = user.managedByProvider && isUnchanged;
  return tx.user.update({
    where: { id: user.id },
    data: { name, ...encodePermissions(permissions), managedByProvider },
  });
}

export function updateUser(
  { prisma }: Store,
  actor: Actor,
  { userId, ...changes }: Partial<Permissions> & ScopeCheckOptions & { userId: string; name?: string },
): Promise<UserRecord> {
  return runTransaction(prisma, async (tx) => {
    const user = await findUser(tx, actor, userId);
    const { scope } = parsePermissions(user);
    const addedPaths = changes.scope?.filter((path) => !scope?.some((other) => isDeepStrictEqual(other, path)));
    await checkScope(tx, actor, addedPaths, changes);
    return toUserRecord(await applyUserChanges(tx, actor, user, changes));
  });
}

/** Deletes the user's credentials and sessions. */
export function removeUser({ prisma }: Store, actor: Actor, id: string): Promise<void> {
  return runTransaction(prisma, async (tx) => {
    const { email } = await findUser(tx, actor, id);
    if (id === actor.userId) throw new RequestError('CONFLICT', { code: 'own-access-not-editable' });
    const credentials = { passwordHash: null, invitationHash: null, invitationExpiresAt: null };
    await tx.user.update({
      where: { id },
      data: { ...credentials, managedByProvider: false, removedAt: new Date(), sessions: { deleteMany: {} } },
    });
    await recordAuditEntry(tx, actor, 'user.remove', `Removed ${email}.`, { subjectId: id });
  });
}

async function reinviteUser(tx: DatabaseClient, actor: Actor, { id, email }: User): Promise<InvitedUserRecord> {
  await recordAuditEntry(tx, actor, 'user.invite', `Made a link for ${email} to choose a password.`, { subjectId: id });
  return issueInvitation(tx, id);
}

export function inviteUser({ prisma }: Store, actor: Actor, id: string): Promise<InvitedUserRecord> {
  return runTransaction(prisma, async (tx) => reinviteUser(tx, actor, await findUser(tx, actor, id)));
}

/** Makes `email` an admin, of `organisation` if the user is new, and invites them. For an operator with database access. */
export function restoreAdmin({ prisma }: Store, email: string, organisation: string): Promise<InvitedUserRecord> {
  return runTransaction(prisma, async (tx) => {
    const existing = await tx.user.findUnique({ where: { email }, include: { organisation: true } });
    const operator = await getOrCreateOperator(tx, existing?.organisation.name ?? organisation);
    const admin = { role: 'admin', scope: null, summaryOnly: false } as const;
    const user =
      existing && !existing.removedAt
        ? await applyUserChanges(tx, operator, existing, admin)
        : await insertUser(tx, operator, { email, name: existing?.name ?? email, ...admin });
    return reinviteUser(tx, operator, user);
  });
}

/** In the order of names. The cursor is an offset. */
export async function listUsers(
  { prisma }: Store,
  { organisationId }: Actor,
  { search = '', cursor, limit }: Paging & { search?: string },
): Promise<Page<UserRecord>> {
  const matchesSearch = { contains: search.replace(/[\\%_]/g, '\\$&'), mode: 'insensitive' } as const;
  const offset = cursor ?? 0;
  const users = await prisma.user.findMany({
    where: { organisationId, removedAt: null, OR: [{ name: matchesSearch }, { email: matchesSearch }] },
    orderBy: [{ name: 'asc' }, { id: 'asc' }],
    skip: offset,
    take: limit + 1,
  });
  return { entries: users.slice(0, limit).map(toUserRecord), nextCursor: users.length > limit ? offset + limit : null };
}
