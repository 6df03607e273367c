import { type ClaimMapping, DEFAULT_ORGANISATION } from '@itemwise/programme';
import { parseInput, parseRoleName, ROLE_NAMES, type RoleName } from '@itemwise/schemas';
import * as z from 'zod';

/** The OpenID provider, and how its claims map to users. */
export interface ProviderSettings extends ClaimMapping {
  issuer: string;
  clientId: string;
  /** Absent for a public client. */
  clientSecret?: string;
  /** OAuth scopes, with spaces between them. */
  scopes: string;
}

const roleNameSchema = z
  .string()
  .transform(parseRoleName)
  .pipe(z.enum(Object.keys(ROLE_NAMES) as RoleName[]));

const environmentSchema = z.object({
  ITEMWISE_OIDC_ISSUER: z
    .url()
    .regex(/^(https:|http:\/\/(localhost|127\.0\.0\.1|\[::1\])(:\d+)?(\/|$))/, 'must start with https://'),
  ITEMWISE_OIDC_CLIENT_ID: z.string(),
  ITEMWISE_OIDC_CLIENT_SECRET: z.string().optional(),
  ITEMWISE_OIDC_SCOPES: z.string().default('openid email profile'),
  ITEMWISE_OIDC_ORGANISATION: z.string().default(DEFAULT_ORGANISATION),
  ITEMWISE_OIDC_ROLE_CLAIM: z.string().default('groups'),
  ITEMWISE_OIDC_ROLES: z
    .string()
    .transform((list) => list.split(',').map((pair) => pair.split(/=(?=[^=]*$)/).map((side) => side.trim())))
    .pipe(z.array(z.tuple([z.string(), roleNameSchema], 'must be pairs such as teachers=viewer')))
    .default([]),
  ITEMWISE_OIDC_SCOPE_CLAIM: z.string().default('itemwise_scope'),
});

/** Returns undefined if no `ITEMWISE_OIDC_` variable is set. */
export function readProviderSettings(environment: NodeJS.ProcessEnv): ProviderSettings | undefined {
  if (!Object.keys(environment).some((name) => name.startsWith('ITEMWISE_OIDC_'))) return undefined;
  const variables = parseInput(environmentSchema, environment, 'environment');
  return {
    issuer: variables.ITEMWISE_OIDC_ISSUER,
    clientId: variables.ITEMWISE_OIDC_CLIENT_ID,
    clientSecret: variables.ITEMWISE_OIDC_CLIENT_SECRET,
    scopes: variables.ITEMWISE_OIDC_SCOPES,
    organisation: variables.ITEMWISE_OIDC_ORGANISATION,
    roleClaim: variables.ITEMWISE_OIDC_ROLE_CLAIM,
    roles: new Map(variables.ITEMWISE_OIDC_ROLES),
    scopeClaim: variables.ITEMWISE_OIDC_SCOPE_CLAIM,
  };
}
