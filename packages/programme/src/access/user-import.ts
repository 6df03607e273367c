import { runTransaction } from '@itemwise/database';
import type { Source } from '@itemwise/io';
import type { Actor, ServiceContext } from '../context';
import { checkScope, listScopeColumns, type ScopeCheckOptions } from './scope-check';
import { applyUserChanges, insertUser, type InvitedUserRecord, issueInvitation, toUserRecord } from './users';

/** Adds the file's users, and replaces the role and scope of those who exist. A fault anywhere changes nothing. */
export async function importUsers(
  { database: { prisma }, threads }: ServiceContext,
  actor: Actor,
  { source, invite, ...options }: ScopeCheckOptions & { source: Source; invite: boolean },
): Promise<{ created: InvitedUserRecord[]; updated: number }> {
  const groupColumns = [...new Set((await listScopeColumns(prisma, actor)).flatMap(({ columns }) => columns))];
  const importedUsers = await threads.run('readUserFile', { source, groupColumns });
  await checkScope(
    prisma,
    actor,
    importedUsers.flatMap(({ scope }) => scope ?? []),
    options,
  );
  return runTransaction(prisma, async (tx) => {
    const existingUsers = await tx.user.findMany({ where: { organisationId: actor.organisationId, removedAt: null } });
    const usersByEmail = new Map(existingUsers.map((user) => [user.email, user]));
    const created: InvitedUserRecord[] = [];
    let updated = 0;
    for (const imported of importedUsers) {
      const existing = usersByEmail.get(imported.email);
      if (existing) {
        updated += Number((await applyUserChanges(tx, actor, existing, imported)) !== existing);
        continue;
      }
      const user = await insertUser(tx, actor, { ...imported, name: imported.name ?? imported.email });
      created.push(invite ? await issueInvitation(tx, user.id) : { ...toUserRecord(user), invitationPath: null });
    }
    return { created, updated };
  });
}
