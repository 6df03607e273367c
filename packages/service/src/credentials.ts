// Credentials that an operator issues through direct database access.
import { openStore, type Store } from '@itemwise/database';
import { createToken, DEFAULT_ORGANISATION, getOrCreateOperator, restoreAdmin } from '@itemwise/programme';
import type { Permissions, Role } from '@itemwise/schemas';
import { formatListeningUrl } from './http-server';
import type { ServiceSettings } from './settings';

export interface TokenRequest extends Partial<Permissions> {
  role: Role;
  name?: string;
  organisation?: string;
  allowNewGroups?: boolean;
}

/** Creates a token and returns its secret. */
export async function issueToken(
  database: Store,
  {
    role,
    scope = null,
    summaryOnly = false,
    name = role,
    organisation = DEFAULT_ORGANISATION,
    allowNewGroups,
  }: TokenRequest,
): Promise<string> {
  return (
    await createToken(database, await getOrCreateOperator(database.prisma, organisation), name, {
      role,
      scope,
      summaryOnly,
      allowNewGroups,
    })
  ).secret;
}

export async function issueTokenWithSettings({ database }: ServiceSettings, request: TokenRequest): Promise<string> {
  const store = await openStore(database);
  return issueToken(store, request).finally(() => store.close());
}

/** Makes `email` an admin, and returns the link at which they choose a password. */
export async function issueAdminInvitation(
  { database, publicUrl, host, port }: ServiceSettings,
  email: string,
  organisation: string = DEFAULT_ORGANISATION,
): Promise<string> {
  const store = await openStore(database);
  const { invitationPath } = await restoreAdmin(store, email, organisation).finally(() => store.close());
  return `${publicUrl ?? formatListeningUrl(host, port)}${invitationPath}`;
}
