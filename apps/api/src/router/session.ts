import {
  acceptInvitation,
  changePassword,
  createFirstAdmin,
  findInvitedUser,
  getIdentity,
  type SignIn,
  signIn,
  signOut,
} from '@itemwise/programme';
import { emailSchema, type Identity, identitySchema, nameSchema, passwordSchema } from '@itemwise/schemas';
import * as z from 'zod';
import { createRoleProcedure, createRouter, publicProcedure, type RequestContext, voidSchema } from './base';

const secretSchema = z.string().max(1_000);

/** Runs `attempt` under the sign-in rate limits, and sets the session's cookie. */
async function completeSignIn(
  ctx: RequestContext,
  attempt: () => Promise<SignIn>,
  account?: string,
): Promise<Identity> {
  // This comes first, so that a cross-origin request cannot consume a single-use code.
  ctx.requireSameOrigin();
  const { actor, session } = await ctx.limitSignIn(attempt, account);
  ctx.setSession(session);
  return getIdentity(ctx.serviceContext.database, actor);
}

export const sessionRouter = createRouter({
  options: publicProcedure
    .meta({ summary: 'Whether users can sign in through an OpenID provider, at /auth/start' })
    .output(z.object({ provider: z.boolean() }))
    .query(({ ctx }) => ({ provider: ctx.hasProvider })),
  signIn: publicProcedure
    .meta({ summary: "Trade a password, a token or the first admin's code for a browser session" })
    .input(
      z.union([
        z.object({ email: emailSchema, password: secretSchema }),
        z.object({ token: secretSchema.trim() }),
        z.object({ code: secretSchema }),
      ]),
    )
    .output(identitySchema)
    .mutation(({ ctx, input }) =>
      completeSignIn(ctx, () => signIn(ctx.serviceContext.database, input), 'email' in input ? input.email : undefined),
    ),
  checkLink: publicProcedure
    .meta({ summary: "The user whom a link's code invites, or null for the first admin's link" })
    .input(z.strictObject({ code: secretSchema }))
    .output(z.object({ name: z.string(), email: z.string() }).nullable())
    // A mutation, so that the code is never in a URL.
    .mutation(({ ctx, input }) => ctx.limitSignIn(() => findInvitedUser(ctx.serviceContext.database, input.code))),
  createFirstAdmin: publicProcedure
    .meta({ summary: "Make the first admin's account, with the code that the service printed" })
    .input(z.strictObject({ code: secretSchema, name: nameSchema, email: emailSchema, password: passwordSchema }))
    .output(identitySchema)
    .mutation(({ ctx, input }) => completeSignIn(ctx, () => createFirstAdmin(ctx.serviceContext.database, input))),
  acceptInvitation: publicProcedure
    .meta({ summary: "Choose a password, with an invitation's code" })
    .input(z.strictObject({ code: secretSchema, password: passwordSchema }))
    .output(identitySchema)
    .mutation(({ ctx, input }) =>
      completeSignIn(ctx, () => acceptInvitation(ctx.serviceContext.database, input.code, input.password)),
    ),
  changePassword: createRoleProcedure('viewer', "Change the caller's password, and end their other sessions")
    .input(z.strictObject({ currentPassword: secretSchema, password: passwordSchema }))
    .output(identitySchema)
    .mutation(({ ctx, input }) =>
      completeSignIn(ctx, () => changePassword(ctx.serviceContext.database, ctx.actor, input), ctx.actor.userId),
    ),
  signOut: createRoleProcedure('viewer', 'End the browser session')
    .output(voidSchema)
    .mutation(async ({ ctx }) => {
      ctx.requireSameOrigin();
      if (ctx.session) await signOut(ctx.serviceContext.database, ctx.session);
      ctx.setSession(undefined);
    }),
  me: createRoleProcedure('viewer', 'Who is calling')
    .output(identitySchema)
    .query(({ ctx }) => getIdentity(ctx.serviceContext.database, ctx.actor)),
});
