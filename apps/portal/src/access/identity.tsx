import { hasRole, type Identity, type Role } from '@itemwise/schemas';
import { createContext, type ReactNode, use } from 'react';
import { Link } from 'wouter';
import { EmptyState } from '../ui/page';

export const IdentityContext = createContext<Identity>({
  organisation: '',
  name: '',
  role: 'viewer',
  scope: null,
  summaryOnly: false,
  hasPassword: false,
});

export function useIdentity(): Identity {
  return use(IdentityContext);
}

/** Whether the signed-in role is at least `minimumRole`. This only hides controls: the API enforces access. */
export function useRole(minimumRole: Role): boolean {
  return hasRole(useIdentity().role, minimumRole);
}

/** Guards a route, which a user without `role` can still open by URL. */
export function RequireRole({ role, children }: { role: Role; children: ReactNode }): ReactNode {
  if (useRole(role)) return children;
  return (
    <EmptyState
      title={`This page is for ${role}s`}
      actions={
        <Link className="button" href="/">
          Go to the home page
        </Link>
      }
    >
      If you need it, ask an admin for that role.
    </EmptyState>
  );
}
