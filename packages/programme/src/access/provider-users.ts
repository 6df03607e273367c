// Maps the claims of an OpenID provider, which the API has verified, to a user.
import { type DatabaseClient, runTransaction, type Store, type User } from '@itemwise/database';
import {
  emailSchema,
  nameSchema,
  type Permissions,
  ROLE_NAMES,
  type RoleName,
  type Scope,
  scopePathTextSchema,
  scopeSchema,
} from '@itemwise/schemas';
import { RequestError } from '../context';
import { encodePermissions } from './permissions';
import { type SignIn, startSession } from './sessions';
import { getOrCreateOperator } from './tokens';
import { insertUser, toUserActor } from './users';

export type Claims = { iss: string; sub: string } & Record<string, unknown>;

export interface ClaimMapping {
  /** The organisation of the users that claims create. */
  organisation: string;
  roleClaim: string;
  /** The role of each value of `roleClaim`. If it is empty, only users whom an admin has added can sign in. */
  roles: Map<string, RoleName>;
  scopeClaim: string;
}

/** Returns a claim's values. Dots in `name` select nested fields, unless a claim has exactly that name. */
function readClaim(claims: Claims, name: string): unknown[] {
  const nestedValue = name.split('.').reduce<unknown>((value, field) => Object(value)[field], claims);
  return [claims[name] ?? nestedValue ?? []].flat();
}

/** Each value is a group path, as an object or as `school=Alder Park;class=4B`, or `*`. Undefined if invalid. */
function parseScopeClaim(values: unknown[]): Scope | null | undefined {
  if (values.includes('*')) return null;
  return scopeSchema.safeParse(
    values.map((value) => (typeof value === 'string' ? scopePathTextSchema.safeParse(value).data : value)),
  ).data;
}

/** Returns the highest role that the claims map to. Undefined if there is none, or a viewer has no valid scope. */
export function mapClaims(claims: Claims, { roleClaim, roles, scopeClaim }: ClaimMapping): Permissions | undefined {
  const claimedRoles = readClaim(claims, roleClaim).map((value) => roles.get(String(value)));
  const [, role] = Object.entries(ROLE_NAMES).findLast(([name]) => claimedRoles.includes(name as RoleName)) ?? [];
  const scope = role?.role === 'viewer' ? parseScopeClaim(readClaim(claims, scopeClaim)) : null;
  return role && scope !== undefined ? { ...role, scope } : undefined;
}

/** Matches by subject. An email address links only a user who has not signed in through this issuer before. */
async function findOrCreateUser(tx: DatabaseClient, claims: Claims, mapping: ClaimMapping): Promise<User | undefined> {
  const providerSubject = `${claims.iss} ${claims.sub}`;
  const linkedUser = await tx.user.findUnique({ where: { providerSubject } });
  if (linkedUser) return linkedUser;
  const { data: email } = emailSchema.safeParse(claims.email);
  if (!email || String(claims.email_verified ?? true) !== 'true')
    throw new RequestError('UNAUTHORIZED', { code: 'provider-email-unverified' });
  const user = await tx.user.findUnique({ where: { email } });
  if (user?.providerSubject?.startsWith(`${claims.iss} `)) return undefined;
  if (user) return tx.user.update({ where: { id: user.id }, data: { providerSubject } });
  const permissions = mapClaims(claims, mapping);
  if (!permissions) return undefined;
  const actor = { ...(await getOrCreateOperator(tx, mapping.organisation)), name: 'OpenID provider' };
  const { id } = await insertUser(tx, actor, {
    email,
    name: nameSchema.safeParse(claims.name).data ?? email,
    ...permissions,
  });
  return tx.user.update({ where: { id }, data: { providerSubject, managedByProvider: true } });
}

/** Returns undefined, and ends the user's sessions, if the claims no longer grant a role. */
async function applyClaims(tx: DatabaseClient, { id }: User, permissions?: Permissions): Promise<User | undefined> {
  if (permissions) return tx.user.update({ where: { id }, data: encodePermissions(permissions) });
  await tx.session.deleteMany({ where: { userId: id } });
  return undefined;
}

export async function signInWithClaims({ prisma }: Store, claims: Claims, mapping: ClaimMapping): Promise<SignIn> {
  const signIn = await runTransaction(prisma, async (tx) => {
    const stored = await findOrCreateUser(tx, claims, mapping);
    const user = stored?.managedByProvider ? await applyClaims(tx, stored, mapClaims(claims, mapping)) : stored;
    return user && !user.removedAt && startSession(tx, toUserActor(user), 'the OpenID provider');
  });
  if (!signIn) throw new RequestError('UNAUTHORIZED', { code: 'provider-user-has-no-access' });
  return signIn;
}
