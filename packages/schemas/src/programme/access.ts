import * as z from 'zod';
import { idSchema, instantSchema } from './fields';
import { groupPathSchema } from './groups';

/** In ascending order: each role has the permissions of those before it. */
export const ROLES = ['viewer', 'analyst', 'admin'] as const;
export type Role = (typeof ROLES)[number];

export function hasRole(role: Role, minimumRole: Role): boolean {
  return ROLES.indexOf(role) >= ROLES.indexOf(minimumRole);
}

export const MAX_SCOPE_GROUPS = 1_000;

/** The groups whose results a viewer may read. */
export const scopeSchema = z
  .array(groupPathSchema.refine((path) => Object.keys(path).length > 0, 'a group path needs a column'))
  .min(1)
  .max(MAX_SCOPE_GROUPS);

/** One path of a scope as text: `school=Alder Park;class=4B`. */
export const scopePathTextSchema = z
  .string()
  .regex(/^[^=;]+=[^;]*(;[^=;]+=[^;]*)*$/, 'must be such as "school=Alder Park;class=4B"')
  .transform((text) =>
    Object.fromEntries(text.split(';').map((pair) => pair.split(/=(.*)/s, 2).map((side) => side.trim()))),
  )
  .pipe(groupPathSchema);

export const permissionsSchema = z.object({
  role: z.enum(ROLES),
  /** Null is the whole organisation. */
  scope: scopeSchema.nullable(),
  /** Whether this is a summary viewer, who gets no individual results. */
  summaryOnly: z.boolean(),
});

export const identitySchema = permissionsSchema.extend({
  organisation: z.string(),
  name: z.string(),
  tokenId: idSchema.optional(),
  userId: idSchema.optional(),
  email: z.string().optional(),
  hasPassword: z.boolean(),
});

export const tokenSchema = permissionsSchema.extend({
  id: idSchema,
  name: z.string(),
  createdAt: instantSchema,
  revokedAt: instantSchema.nullable(),
});

export const auditEntrySchema = z.object({
  id: z.int(),
  at: instantSchema,
  actor: z.string(),
  tokenId: idSchema.nullable(),
  userId: idSchema.nullable(),
  /** Such as `batch.accept` or `release.roll-back`. */
  action: z.string(),
  message: z.string(),
  assessmentId: idSchema.nullable(),
  windowId: idSchema.nullable(),
  /** The batch, run, version, release, token or user. */
  subjectId: idSchema.nullable(),
  /** Whose results were read. */
  examineeIds: z.array(z.string()),
});

export const AUDIT_CATEGORIES = ['changes', 'sign-ins', 'reads'] as const;
export type AuditCategory = (typeof AUDIT_CATEGORIES)[number];

export const QUEUE_NAMES = ['calibration', 'scoring'] as const;
export type QueueName = (typeof QUEUE_NAMES)[number];

export const serviceStatusSchema = z.object({
  software: z.string(),
  database: z.enum(['embedded', 'postgres']),
  queue: z.enum(['postgres', 'redis']),
  queueReachable: z.boolean(),
  /** The caller's organisation's tasks, in runs that have not ended. */
  queues: z.array(z.object({ name: z.enum(QUEUE_NAMES), waiting: z.int(), running: z.int() })),
  workers: z.array(
    z.object({
      id: idSchema,
      name: z.string(),
      threads: z.int(),
      software: z.string(),
      startedAt: instantSchema,
      seenAt: instantSchema,
      running: z.int(),
    }),
  ),
});

export type Scope = z.output<typeof scopeSchema>;
export type Permissions = z.output<typeof permissionsSchema>;
export type Identity = z.output<typeof identitySchema>;
export type TokenView = z.output<typeof tokenSchema>;
export type AuditEntryView = z.output<typeof auditEntrySchema>;
export type ServiceStatus = z.output<typeof serviceStatusSchema>;
