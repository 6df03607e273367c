import { readTable, type Source, type TableHeader, type TableParser } from '@itemwise/io';
import {
  emailSchema,
  getRoleName,
  type GroupPath,
  isSameColumn,
  MAX_SCOPE_GROUPS,
  parseRoleName,
  ROLE_NAMES,
} from '@itemwise/schemas';
import { toStorableText } from '../results/search-terms';
import type { NewUser } from './users';

const MAX_USERS = 5_000;
const EMAIL_HEADERS = ['email', 'e-mail', 'email address'];

type ImportedUser = Omit<NewUser, 'name'> & { name?: string };

/** An unknown column is refused: as part of a scope, it would match nobody. */
function findGroupColumns({ names, faults, line }: TableHeader, excluded: number[], groupColumns: string[]): number[] {
  const indices = [...names.keys()].filter((index) => names[index] !== '' && !excluded.includes(index));
  for (const name of indices.map((index) => names[index])) {
    if (groupColumns.length > 0 && !groupColumns.some((column) => isSameColumn(column, name)))
      faults.addAndThrow({ code: 'user-file-unknown-column', parameters: { name, groupColumns }, line });
  }
  return indices;
}

/** Each row gives a user and one group of their scope. A user may have several rows. */
function createUsersParser(groupColumns: string[]): TableParser<ImportedUser[]> {
  return {
    expectedHeaders: [...EMAIL_HEADERS, 'name', 'role'],
    open(header) {
      const { names, faults } = header;
      const emailIndex = header.requireColumn(...EMAIL_HEADERS);
      const nameIndex = header.findColumn('name');
      const roleIndex = header.findColumn('role');
      const groupIndices = findGroupColumns(header, [emailIndex, nameIndex, roleIndex], groupColumns);
      const users = new Map<string, ImportedUser>();
      return {
        consumeRow(cells, line) {
          const readCell = (index: number): string => toStorableText(cells[index] ?? '').trim();
          const { data: email } = emailSchema.safeParse(readCell(emailIndex));
          if (!email)
            return faults.add({ code: 'user-file-invalid-email', parameters: { email: readCell(emailIndex) }, line });
          const roleName = parseRoleName(readCell(roleIndex) || 'viewer');
          if (!roleName)
            return faults.add({ code: 'user-file-unknown-role', parameters: { role: readCell(roleIndex) }, line });
          const user = users.getOrInsert(email, { email, ...ROLE_NAMES[roleName], scope: [] });
          user.name ||= readCell(nameIndex).slice(0, 200) || undefined;
          if (users.size > MAX_USERS)
            faults.addAndThrow({ code: 'user-file-row-limit', parameters: { maxUsers: MAX_USERS }, line });
          if (getRoleName(user) !== roleName)
            return faults.add({ code: 'user-file-conflicting-roles', parameters: { email }, line });

          const values = groupIndices.map((index) => [names[index], readCell(index)]).filter(([, value]) => value);
          const path: GroupPath = Object.fromEntries(values.filter(([, value]) => value !== '*'));
          const isRestricted = Object.keys(path).length > 0;
          if (user.role !== 'viewer' && isRestricted)
            faults.add({ code: 'scope-needs-viewer', parameters: { role: user.role }, line });
          else if (user.role === 'viewer' && values.length === 0) faults.add({ code: 'user-file-missing-scope', line });
          else if (user.scope?.length === MAX_SCOPE_GROUPS)
            faults.add({ code: 'user-file-scope-limit', parameters: { maxGroups: MAX_SCOPE_GROUPS }, line });
          else if (isRestricted) user.scope?.push(path);
          else user.scope = null;
        },
        finish() {
          faults.throwIfAny();
          return [...users.values()];
        },
      };
    },
  };
}

export function readUserFile({
  source,
  groupColumns,
}: {
  source: Source;
  groupColumns: string[];
}): Promise<ImportedUser[]> {
  return readTable(source, createUsersParser(groupColumns));
}
