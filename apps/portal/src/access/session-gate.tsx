import type { Identity } from '@itemwise/schemas';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useLocationProperty } from 'wouter/use-browser-location';
import { getLastIdentity, getPrincipalKey, identityQuery } from '../api';
import { QueryBoundary } from '../ui/query-boundary';
import { IdentityContext } from './identity';
import { LinkPage, SignInAgain, SignInPage } from './sign-in';

function SignedInContent({ identity, children }: { identity: Identity | null; children: ReactNode }): ReactNode {
  const lastIdentity = identity ?? getLastIdentity();
  if (!lastIdentity) return <SignInPage />;
  // After a session ends, the page stays mounted and hidden, so that its forms keep their input.
  return (
    <IdentityContext value={lastIdentity}>
      <div key={getPrincipalKey(lastIdentity)} hidden={!identity}>
        {children}
      </div>
      {!identity && <SignInAgain previous={lastIdentity} />}
    </IdentityContext>
  );
}

/** Renders `children` for a signed-in user, and otherwise the sign-in page at the requested URL. */
export function SessionGate({ children }: { children: ReactNode }): ReactNode {
  const identity = useQuery(identityQuery);
  const code = useLocationProperty(() => (location.pathname === '/sign-in' ? location.hash.slice(1) : ''));
  if (code) return <LinkPage key={code} code={code} />;
  return (
    <QueryBoundary queries={[identity]}>
      {(current) => <SignedInContent identity={current}>{children}</SignedInContent>}
    </QueryBoundary>
  );
}
