import {
  createUser,
  importUsers,
  inviteUser,
  listScopeColumns,
  listUsers,
  removeUser,
  updateUser,
} from '@itemwise/programme';
import {
  createPageSchema,
  emailSchema,
  encodedFileSchema,
  idSchema,
  invitedUserSchema,
  nameSchema,
  pagingSchema,
  permissionsSchema,
  textSchema,
  userSchema,
} from '@itemwise/schemas';
import * as z from 'zod';
import { createRoleProcedure, createRouter, voidSchema } from './base';

const userInputSchema = z.strictObject({ userId: idSchema });
const allowNewGroups = z.boolean().optional();
const permissionFields = { ...permissionsSchema.partial().shape, allowNewGroups };

export const usersRouter = createRouter({
  list: createRoleProcedure('admin', "The organisation's users, by name")
    .input(pagingSchema.extend({ search: textSchema.optional() }).prefault({}))
    .output(createPageSchema(userSchema))
    .query(({ ctx, input }) => listUsers(ctx.serviceContext.database, ctx.actor, input)),
  scopeColumns: createRoleProcedure('admin', 'The nested group columns of each assessment, newest first')
    .output(z.array(z.object({ assessmentId: idSchema, columns: z.array(z.string()) })))
    .query(({ ctx }) => listScopeColumns(ctx.serviceContext.database.prisma, ctx.actor)),
  create: createRoleProcedure('admin', 'Add a user, with an invitation unless there is an OpenID provider')
    .input(z.strictObject({ email: emailSchema, name: nameSchema, ...permissionFields }))
    .output(invitedUserSchema)
    .mutation(({ ctx, input }) =>
      createUser(ctx.serviceContext.database, ctx.actor, { ...input, invite: !ctx.hasProvider }),
    ),
  import: createRoleProcedure('admin', 'Add or update users and their scopes from a CSV or xlsx file')
    .input(z.strictObject({ file: encodedFileSchema, allowNewGroups }))
    .output(z.object({ created: z.array(invitedUserSchema), updated: z.int() }))
    .mutation(({ ctx, input: { file, ...options } }) =>
      importUsers(ctx.serviceContext, ctx.actor, {
        source: { name: file.name, bytes: Buffer.from(file.base64, 'base64') },
        invite: !ctx.hasProvider,
        ...options,
      }),
    ),
  update: createRoleProcedure('admin', "Change a user's name, role or scope, with immediate effect")
    .input(userInputSchema.extend({ name: nameSchema.optional(), ...permissionFields }))
    .output(userSchema)
    .mutation(({ ctx, input }) => updateUser(ctx.serviceContext.database, ctx.actor, input)),
  invite: createRoleProcedure('admin', 'Make a link at which a user chooses a new password')
    .input(userInputSchema)
    .output(invitedUserSchema)
    .mutation(({ ctx, input }) => inviteUser(ctx.serviceContext.database, ctx.actor, input.userId)),
  remove: createRoleProcedure('admin', 'Remove a user, and end their sessions')
    .input(userInputSchema)
    .output(voidSchema)
    .mutation(({ ctx, input }) => removeUser(ctx.serviceContext.database, ctx.actor, input.userId)),
});
