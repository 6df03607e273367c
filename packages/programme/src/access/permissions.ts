import { parseStoredValue, Prisma } from '@itemwise/database';
import { formatCount, getRoleName, InputError, type Permissions, type Role, scopeSchema } from '@itemwise/schemas';

interface StoredPermissions<Json> {
  role: Role;
  scope: Json;
  summaryOnly: boolean;
}

/** Reads the permissions of a `Token` or `User` row. */
export function parsePermissions({ role, scope, summaryOnly }: StoredPermissions<unknown>): Permissions {
  return { role, scope: parseStoredValue(scopeSchema.nullable(), scope, 'scope'), summaryOnly };
}

/** Returns the columns to store. Throws an `InputError` if a role above viewer is restricted. */
export function encodePermissions({
  role,
  scope,
  summaryOnly,
}: Permissions): StoredPermissions<Prisma.InputJsonValue | typeof Prisma.DbNull> {
  if (role !== 'viewer' && (scope || summaryOnly))
    throw new InputError({ code: 'scope-needs-viewer', parameters: { role } });
  return { role, scope: scope ?? Prisma.DbNull, summaryOnly };
}

/** For the audit log: "viewer of 2 groups". */
export function describePermissions(permissions: Permissions): string {
  const { role, scope } = permissions;
  if (role !== 'viewer') return role;
  return `${getRoleName(permissions)} of ${scope ? formatCount(scope.length, 'group') : 'the whole organisation'}`;
}
