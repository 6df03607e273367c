import * as z from 'zod';
import { type Permissions, permissionsSchema } from './access';
import { idSchema, instantSchema } from './fields';

export const MIN_PASSWORD_LENGTH = 12;

export const emailSchema = z
  .string()
  .trim()
  .toLowerCase()
  .max(254)
  .pipe(z.email({ pattern: /^[^\s@\p{C}]+@[^\s@\p{C}]+$/u }));

export const passwordSchema = z.string().min(MIN_PASSWORD_LENGTH).max(200);

export const userSchema = permissionsSchema.extend({
  id: idSchema,
  email: z.string(),
  name: z.string(),
  /** Whether the OpenID provider's claims set the role and scope at each sign-in. */
  managedByProvider: z.boolean(),
  /** Null unless an invitation is unused. */
  invitationExpiresAt: instantSchema.nullable(),
  signedInAt: instantSchema.nullable(),
  createdAt: instantSchema,
});

export const invitedUserSchema = userSchema.extend({
  /** The path of the single-use link at which the user chooses a password. It is shown only once. */
  invitationPath: z.string().nullable(),
});

/** The roles as people, files and the provider's claims name them, in ascending order. */
export const ROLE_NAMES = {
  'summary viewer': { role: 'viewer', summaryOnly: true },
  viewer: { role: 'viewer', summaryOnly: false },
  analyst: { role: 'analyst', summaryOnly: false },
  admin: { role: 'admin', summaryOnly: false },
} as const satisfies Record<string, Omit<Permissions, 'scope'>>;
export type RoleName = keyof typeof ROLE_NAMES;

/** Accepts any letter case, and a hyphen or an underscore for the space. */
export function parseRoleName(text: string): RoleName | undefined {
  const name = text.trim().toLowerCase().replace(/[-_]/, ' ');
  return Object.hasOwn(ROLE_NAMES, name) ? (name as RoleName) : undefined;
}

export function getRoleName({ role, summaryOnly }: Omit<Permissions, 'scope'>): RoleName {
  return summaryOnly ? 'summary viewer' : role;
}

export type UserView = z.output<typeof userSchema>;
export type InvitedUser = z.output<typeof invitedUserSchema>;
