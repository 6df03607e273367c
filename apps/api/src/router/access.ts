import { createToken, listAuditEntries, listTokens, revokeToken } from '@itemwise/programme';
import {
  AUDIT_CATEGORIES,
  auditEntrySchema,
  createPageSchema,
  idSchema,
  nameSchema,
  pagingSchema,
  ROLES,
  scopeSchema,
  serviceStatusSchema,
  textSchema,
  tokenSchema,
} from '@itemwise/schemas';
import * as z from 'zod';
import { createRoleProcedure, createRouter } from './base';

export const tokensRouter = createRouter({
  list: createRoleProcedure('admin', "The organisation's tokens")
    .output(z.array(tokenSchema))
    .query(({ ctx }) => listTokens(ctx.serviceContext.database, ctx.actor)),
  create: createRoleProcedure('admin', 'Make a token, whose secret is shown only now')
    .input(
      z.strictObject({
        name: nameSchema,
        role: z.enum(ROLES),
        scope: scopeSchema.nullable().default(null),
        summaryOnly: z.boolean().default(false),
        allowNewGroups: z.boolean().optional(),
      }),
    )
    .output(tokenSchema.extend({ secret: z.string() }))
    .mutation(({ ctx, input }) => createToken(ctx.serviceContext.database, ctx.actor, input.name, input)),
  revoke: createRoleProcedure('admin', 'Revoke a token, and end its sessions')
    .input(z.strictObject({ tokenId: idSchema }))
    .output(tokenSchema)
    .mutation(({ ctx, input }) => revokeToken(ctx.serviceContext.database, ctx.actor, input.tokenId)),
});

export const auditRouter = createRouter({
  list: createRoleProcedure('analyst', 'Changes, sign-ins and reads of results, newest first')
    .input(
      pagingSchema
        .extend({
          assessmentId: idSchema.optional(),
          windowId: idSchema.optional(),
          userId: idSchema.optional(),
          examineeId: textSchema.optional(),
          category: z.enum(AUDIT_CATEGORIES).optional(),
        })
        .prefault({}),
    )
    .output(createPageSchema(auditEntrySchema))
    .query(({ ctx, input }) => listAuditEntries(ctx.serviceContext, ctx.actor, input)),
});

export const systemRouter = createRouter({
  status: createRoleProcedure('analyst', 'The queues and the workers')
    .output(serviceStatusSchema)
    .query(({ ctx }) => ctx.getStatus(ctx.actor)),
});
