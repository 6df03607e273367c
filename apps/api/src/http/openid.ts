// Sign-in through an OpenID provider: the authorization code flow with PKCE, by `openid-client`.
import { type Claims, RequestError, signInWithClaims } from '@itemwise/programme';
import type { ProviderSettings, Runtime } from '@itemwise/service';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import * as openid from 'openid-client';
import * as z from 'zod';
import { toApiError } from '../errors';
import { getPublicOrigin, setSessionCookie } from './authentication';
import type { SignInLimiter } from './sign-in-limits';

const FLOW_COOKIE = 'itemwise_sign_in';
const FLOW_TTL_SECONDS = 600;
const CALLBACK_PATH = '/auth/callback';

/** A path on this origin. Browsers treat `//host` and `/\host` as another origin, and ignore tabs and newlines. */
const returnPathSchema = z
  .string()
  .max(2_000)
  .regex(/^\/(?![/\\])[!-~]*$/)
  .catch('/');
const flowSchema = z.object({ state: z.string(), nonce: z.string(), verifier: z.string(), returnTo: returnPathSchema });

/** Discovery is deferred and retried, so that the service starts while the provider is unreachable. */
function createConfigurationLoader({
  issuer,
  clientId,
  clientSecret,
}: ProviderSettings): () => Promise<openid.Configuration> {
  let configuration: openid.Configuration | undefined;
  // The settings accept http for a loopback issuer only.
  const execute = issuer.startsWith('http:') ? [openid.allowInsecureRequests] : [];
  const authentication = clientSecret ? openid.ClientSecretBasic(clientSecret) : openid.None();
  return async () =>
    (configuration ??= await openid.discovery(new URL(issuer), clientId, {}, authentication, { execute }));
}

async function fetchClaims(
  configuration: openid.Configuration,
  callbackUrl: URL,
  { state, nonce, verifier }: z.output<typeof flowSchema>,
): Promise<Claims> {
  const checks = { expectedState: state, expectedNonce: nonce, pkceCodeVerifier: verifier };
  const tokens = await openid.authorizationCodeGrant(configuration, callbackUrl, checks);
  const claims = tokens.claims();
  if (!claims) throw new Error('Expected an ID token from the provider; received none.');
  if (!configuration.serverMetadata().userinfo_endpoint) return claims;
  return { ...(await openid.fetchUserInfo(configuration, tokens.access_token, claims.sub)), ...claims };
}

export function registerProviderRoutes(server: FastifyInstance, runtime: Runtime, limitSignIn: SignInLimiter): void {
  const { settings, log, serviceContext } = runtime;
  const { provider } = settings;
  if (!provider) return;
  const loadConfiguration = createConfigurationLoader(provider);

  /** The caller is a browser, so a failure redirects to the sign-in page with the message's code. */
  function redirectToFailure(error: unknown, _request: FastifyRequest, reply: FastifyReply): FastifyReply {
    const apiError = toApiError(error);
    const isExpected = error instanceof RequestError || apiError.code === 'TOO_MANY_REQUESTS';
    // The error's cause may hold tokens, so only its message is logged.
    if (!isExpected) log.warn({ reason: String(error) }, 'sign-in through the OpenID provider failed');
    return reply.redirect(
      `/sign-in?failure=${error instanceof RequestError ? error.reason.code : 'provider-sign-in-failed'}`,
    );
  }
  const routeOptions = { exposeHeadRoute: false, errorHandler: redirectToFailure };

  server.get<{ Querystring: { returnTo?: string } }>('/auth/start', routeOptions, async (request, reply) => {
    const origin = getPublicOrigin(request, settings);
    const flow = {
      state: openid.randomState(),
      nonce: openid.randomNonce(),
      verifier: openid.randomPKCECodeVerifier(),
      returnTo: returnPathSchema.parse(request.query.returnTo),
    };
    const authorizationUrl = openid.buildAuthorizationUrl(await loadConfiguration(), {
      redirect_uri: origin + CALLBACK_PATH,
      scope: provider.scopes,
      state: flow.state,
      nonce: flow.nonce,
      code_challenge: await openid.calculatePKCECodeChallenge(flow.verifier),
      code_challenge_method: 'S256',
    });
    // `lax`, because the provider's redirect to the callback is a cross-site navigation.
    const cookieOptions = { httpOnly: true, sameSite: 'lax', secure: origin.startsWith('https:') } as const;
    return reply
      .setCookie(FLOW_COOKIE, JSON.stringify(flow), { ...cookieOptions, path: '/auth', maxAge: FLOW_TTL_SECONDS })
      .redirect(authorizationUrl.href);
  });

  server.get(CALLBACK_PATH, routeOptions, async (request, reply) => {
    reply.clearCookie(FLOW_COOKIE, { path: '/auth' });
    const flow = flowSchema.parse(JSON.parse(request.cookies[FLOW_COOKIE] ?? 'null'));
    const callbackUrl = new URL(request.url, getPublicOrigin(request, settings));
    const { session } = await limitSignIn(request, async () =>
      signInWithClaims(
        serviceContext.database,
        await fetchClaims(await loadConfiguration(), callbackUrl, flow),
        provider,
      ),
    );
    setSessionCookie(request, reply, runtime, session);
    return reply.redirect(flow.returnTo);
  });
}
