import { createHash, randomBytes } from 'node:crypto';
import { type DatabaseClient, runTransaction, type Store, type Token } from '@itemwise/database';
import type { Permissions } from '@itemwise/schemas';
import { type Actor, createServiceActor, requireFound } from '../context';
import { recordAuditEntry } from './audit';
import { describePermissions, encodePermissions, parsePermissions } from './permissions';
import { checkScope, type ScopeCheckOptions } from './scope-check';

export const DEFAULT_ORGANISATION = 'Default';

/** 256 random bits, which is why an unsalted, fast hash is enough to store. */
export function generateSecret(prefix: string): string {
  return `${prefix}_${randomBytes(32).toString('base64url')}`;
}

export function hashSecret(secret: string): string {
  return createHash('sha256').update(secret).digest('hex');
}

export type TokenRecord = Omit<Token, keyof Permissions> & Permissions;

function toTokenRecord(token: Token): TokenRecord {
  return { ...token, ...parsePermissions(token) };
}

export function toTokenActor(token: Token): Actor {
  return { organisationId: token.organisationId, name: token.name, tokenId: token.id, ...parsePermissions(token) };
}

/** Returns the admin actor of an operator with direct database access. Creates the organisation if it does not exist. */
export async function getOrCreateOperator(db: DatabaseClient, organisation: string): Promise<Actor> {
  await db.organisation.createMany({ data: { name: organisation }, skipDuplicates: true });
  const { id } = await db.organisation.findUniqueOrThrow({ where: { name: organisation } });
  return createServiceActor(id, 'Operator');
}

export async function insertToken(
  tx: DatabaseClient,
  actor: Actor,
  name: string,
  permissions: Permissions,
  hash?: string,
): Promise<Token> {
  const token = await tx.token.create({
    data: { organisationId: actor.organisationId, name, ...encodePermissions(permissions), hash },
  });
  await recordAuditEntry(
    tx,
    actor,
    'token.create',
    `Created the token "${name}", as ${describePermissions(permissions)}.`,
    { subjectId: token.id },
  );
  return token;
}

/** The secret is returned here, and never again. */
export async function createToken(
  database: Store,
  actor: Actor,
  name: string,
  permissions: Permissions & ScopeCheckOptions,
): Promise<TokenRecord & { secret: string }> {
  await checkScope(database.prisma, actor, permissions.scope, permissions);
  const secret = generateSecret('iw');
  return {
    ...toTokenRecord(
      await runTransaction(database.prisma, (tx) => insertToken(tx, actor, name, permissions, hashSecret(secret))),
    ),
    secret,
  };
}

export async function listTokens({ prisma }: Store, { organisationId }: Actor): Promise<TokenRecord[]> {
  return (await prisma.token.findMany({ where: { organisationId }, orderBy: { id: 'asc' } })).map(toTokenRecord);
}

/** Revokes the token and deletes its browser sessions. */
export function revokeToken({ prisma }: Store, actor: Actor, id: string): Promise<TokenRecord> {
  return runTransaction(prisma, async (tx) => {
    const token = requireFound(
      await tx.token.findFirst({ where: { id, organisationId: actor.organisationId } }),
      'token',
    );
    if (token.revokedAt) return toTokenRecord(token);
    await recordAuditEntry(tx, actor, 'token.revoke', `Revoked the ${token.role} token "${token.name}".`, {
      subjectId: id,
    });
    return toTokenRecord(
      await tx.token.update({ where: { id }, data: { revokedAt: new Date(), sessions: { deleteMany: {} } } }),
    );
  });
}

export async function findActorByToken({ prisma }: Store, secret: string): Promise<Actor | undefined> {
  const token = await prisma.token.findFirst({ where: { hash: hashSecret(secret), revokedAt: null } });
  return token ? toTokenActor(token) : undefined;
}
