import { REPORT_STYLESHEET } from '@itemwise/reports';
import { QueryClientProvider } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { createRoot } from 'react-dom/client';
import { Redirect, Route, Switch } from 'wouter';
import { AccountPage } from './access/account';
import { AuditPage } from './access/audit';
import { RequireRole, useIdentity } from './access/identity';
import { SessionGate } from './access/session-gate';
import { TokensPage } from './access/tokens';
import { UsersPage } from './access/users';
import { queryClient } from './api';
import { AssessmentPages } from './assessments/assessment';
import { AssessmentsPage } from './assessments/list';
import { NewAssessmentPage } from './assessments/new';
import { ExamineesPage } from './results/history';
import { OwnGroupsPage } from './results/own-groups';
import { QueuePage } from './runs/queue';
import { RunPage } from './runs/run';
import { Shell } from './shell';
import { EmptyState, NotFound } from './ui/page';
import { WindowPages } from './windows/window';

function Pages(): ReactNode {
  const { scope } = useIdentity();
  return (
    <Switch>
      <Route path="/" component={scope ? OwnGroupsPage : AssessmentsPage} />
      <Route path="/assessments" component={AssessmentsPage} />
      <Route path="/account" component={AccountPage} />
      <Route path="/signed-in">
        <EmptyState title="You are signed in again">
          Close this tab, and carry on in the one that you came from.
        </EmptyState>
      </Route>
      <Route path="/sign-in">
        <Redirect to="/" replace />
      </Route>
      <Route path="/assessments/new">
        <RequireRole role="analyst">
          <NewAssessmentPage />
        </RequireRole>
      </Route>
      <Route path="/assessments/:id/:tab?">
        {({ id, tab }) => <AssessmentPages key={id} assessmentId={id} tab={tab} />}
      </Route>
      <Route path="/windows/:id/:tab?">{({ id, tab }) => <WindowPages key={id} windowId={id} tab={tab} />}</Route>
      <Route path="/examinees" component={ExamineesPage} />
      <Route path="/runs">
        <RequireRole role="analyst">
          <QueuePage />
        </RequireRole>
      </Route>
      <Route path="/runs/:id">
        {({ id }) => (
          <RequireRole role="analyst">
            <RunPage key={id} runId={id} />
          </RequireRole>
        )}
      </Route>
      <Route path="/audit">
        <RequireRole role="analyst">
          <AuditPage />
        </RequireRole>
      </Route>
      <Route path="/users">
        <RequireRole role="admin">
          <UsersPage />
        </RequireRole>
      </Route>
      <Route path="/tokens">
        <RequireRole role="admin">
          <TokensPage />
        </RequireRole>
      </Route>
      <Route component={NotFound} />
    </Switch>
  );
}

export function startPortal(): void {
  const reportStyles = new CSSStyleSheet();
  reportStyles.replaceSync(REPORT_STYLESHEET);
  document.adoptedStyleSheets = [reportStyles];
  createRoot(document.getElementById('portal') ?? document.body).render(
    <QueryClientProvider client={queryClient}>
      <SessionGate>
        <Shell>
          <Pages />
        </Shell>
      </SessionGate>
    </QueryClientProvider>,
  );
}
