import { formatCount } from '../format';
import type { MessageCatalogue, MessageContext } from './types';

function suggestNewGroups({ frontEnd, formatSetting }: MessageContext): string {
  const remedy =
    frontEnd === 'portal' ? 'choose "Allow groups that have no results yet"' : `set ${formatSetting('allowNewGroups')}`;
  return `If its results are still to come, ${remedy}.`;
}

/** Errors from sign-in, user management and scopes. */
export const ACCESS_MESSAGES = {
  'invalid-password': () => 'The email address or the password is wrong.',
  'invalid-current-password': () => 'The current password is wrong.',
  'invalid-link': () =>
    'This link no longer works: it has expired or been used. Ask an admin for a new one or, if there is no admin yet, start the service again.',
  'too-many-sign-in-attempts': ({ retryAfterSeconds }: { retryAfterSeconds: number }) =>
    `Too many attempts to sign in have failed. Try again in ${formatCount(Math.ceil(retryAfterSeconds / 60), 'minute')}.`,
  'provider-not-configured': () => 'This service has no OpenID provider.',
  'provider-sign-in-failed': () =>
    "Your organisation's sign-in service did not confirm who you are. Try again, or ask an admin to read the log.",
  'provider-email-unverified': () => "Your organisation's sign-in service gave no verified email address for you.",
  'provider-user-has-no-access': () => 'You have no access to Itemwise yet. Ask an admin to add you.',
  'email-in-use': ({ email }: { email: string }) => `A user already has the email address ${email}.`,
  'own-access-not-editable': () => 'You cannot remove yourself or change your own role. Ask another admin.',
  'scope-needs-viewer': ({ role }: { role: string }) =>
    `Only a viewer can have a scope or be limited to summaries. The role ${role} sees the whole organisation.`,
  'scope-unknown-column': ({ name, columns }: { name: string; columns: string[] }, context) =>
    `No assessment has the nested group "${name}"; a scope's columns may be: ${columns.join(', ')}. ${suggestNewGroups(context)}`,
  'scope-names-no-group': ({ path, groupCount }: { path: string; groupCount: number }, context) =>
    groupCount > 0
      ? `"${path}" matches ${groupCount} groups, and so grants nothing. Add the columns that contain it.`
      : `No results have the group "${path}". Values must equal those in the responses. ${suggestNewGroups(context)}`,
  'viewer-needs-scope': () => 'A viewer needs a scope: a list of group paths, or null for the whole organisation.',
  'user-file-unknown-column': ({ name, groupColumns }: { name: string; groupColumns: string[] }) =>
    `no assessment is reported by "${name}"; besides email, name and role, the columns may be: ${groupColumns.join(', ')}`,
  'user-file-invalid-email': ({ email }: { email: string }) => `"${email}" is not an email address`,
  'user-file-unknown-role': ({ role }: { role: string }) =>
    `"${role}" is not a role; the roles are: viewer, summary viewer, analyst, admin`,
  'user-file-conflicting-roles': ({ email }: { email: string }) => `${email} has another role on an earlier line`,
  'user-file-missing-scope': () => 'a viewer needs a group, such as a school, or * for the whole organisation',
  'user-file-row-limit': ({ maxUsers }: { maxUsers: number }) =>
    `a file holds at most ${formatCount(maxUsers, 'user')}`,
  'user-file-scope-limit': ({ maxGroups }: { maxGroups: number }) =>
    `a scope holds at most ${formatCount(maxGroups, 'group')}; name the level above instead`,
  'individuals-forbidden': () => 'Summary viewers see the figures of groups, and no individual results.',
  'crossed-filter-forbidden': ({ column }: { column: string }) =>
    `Summary viewers get figures by "${column}" for their whole scope only.`,
  'ambiguous-group': ({ columns }: { columns: string[] }) =>
    `More than one group matches. Give its value in each of: ${columns.join(', ')}.`,
  'invalid-group-filter': ({ column, columns }: { column: string; columns: string[] }) =>
    `These groups do not lie within a "${column}". They lie within: ${columns.join(', ') || 'no other group'}.`,
  'group-too-large': ({ maxExaminees }: { maxExaminees: number }) =>
    `This is available for a group of at most ${formatCount(maxExaminees, 'examinee')}.`,
} satisfies MessageCatalogue;
