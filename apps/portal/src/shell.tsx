import { hasRole, type Identity } from '@itemwise/schemas';
import { useMutation } from '@tanstack/react-query';
import { Component, type ReactNode, useEffect, useLayoutEffect, useRef } from 'react';
import { Link, useLocation } from 'wouter';
import { useIdentity } from './access/identity';
import { client } from './api';
import { Failure } from './ui/failure';

interface Section {
  title: string;
  href: string;
  pathPattern: RegExp;
}

function listSections({ role, scope, summaryOnly }: Identity): Section[] {
  const createSection = (title: string, href: string): Section => ({
    title,
    href,
    pathPattern: new RegExp(`^${href}`),
  });
  return [
    scope !== null && { title: 'Home', href: '/', pathPattern: /^\/$/ },
    scope
      ? { title: 'Assessments', href: '/assessments', pathPattern: /^\/(assessments|windows)/ }
      : { title: 'Assessments', href: '/', pathPattern: /^\/($|assessments|windows)/ },
    !summaryOnly && createSection('Examinees', '/examinees'),
    hasRole(role, 'analyst') && [createSection('Runs', '/runs'), createSection('Audit log', '/audit')],
    hasRole(role, 'admin') && [createSection('Users', '/users'), createSection('Tokens', '/tokens')],
  ].flatMap((sections) => sections || []);
}

interface ErrorBoundaryState {
  path: string;
  error?: Error;
}

/** An error boundary that confines a render error to the current route. */
class PageBoundary extends Component<{ path: string; children: ReactNode }, ErrorBoundaryState> {
  override state: ErrorBoundaryState = { path: this.props.path };

  static getDerivedStateFromError(error: Error): Partial<ErrorBoundaryState> {
    return { error };
  }

  static getDerivedStateFromProps({ path }: ErrorBoundaryState, state: ErrorBoundaryState): ErrorBoundaryState {
    return path === state.path ? state : { path, error: undefined };
  }

  override render(): ReactNode {
    const { error } = this.state;
    if (!error) return this.props.children;
    return (
      <Failure error={error} title="This page could not be displayed">
        <button onClick={() => location.reload()}>Reload it</button>
      </Failure>
    );
  }
}

export function Shell({ children }: { children: ReactNode }): ReactNode {
  const identity = useIdentity();
  const [path] = useLocation();
  const main = useRef<HTMLElement>(null);
  const previousPath = useRef(path);
  const isTraversal = useRef(false);
  useLayoutEffect(() => {
    const markTraversal = (): void => void (isTraversal.current = location.pathname !== previousPath.current);
    addEventListener('popstate', markTraversal, { capture: true });
    return () => removeEventListener('popstate', markTraversal, { capture: true });
  }, []);
  const signOut = useMutation({
    mutationFn: () => client.session.signOut.mutate(),
    // Loading the page again discards everything that it has cached.
    onSuccess: () => location.assign('/'),
  });

  // On navigation, focus the content, unless the focus is in a tab list. Back and Forward restore their own scroll position.
  useEffect(() => {
    if (previousPath.current === path) return;
    previousPath.current = path;
    if (!isTraversal.current) scrollTo(0, 0);
    isTraversal.current = false;
    if (!document.activeElement?.closest('.tabs')) main.current?.focus({ preventScroll: true });
  }, [path]);

  return (
    <>
      <header className="bar">
        <a className="skip" href="#main">
          Skip to the content
        </a>
        <Link href="/" className="brand">
          Itemwise
        </Link>
        <nav aria-label="Main">
          {listSections(identity).map(({ title, href, pathPattern }) => (
            <Link key={href} href={href} aria-current={pathPattern.test(path) || undefined}>
              {title}
            </Link>
          ))}
        </nav>
        <div className="account">
          <Link href="/account" title="Your account">
            {identity.name}
          </Link>
          <button className="plain" onClick={() => signOut.mutate()}>
            Sign out
          </button>
        </div>
      </header>
      <main id="main" ref={main} tabIndex={-1}>
        <Failure error={signOut.error} title="You are still signed in" />
        <PageBoundary path={path}>{children}</PageBoundary>
      </main>
    </>
  );
}
