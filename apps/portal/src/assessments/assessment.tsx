import { type AssessmentView, hasRole, type Role } from '@itemwise/schemas';
import { useQuery } from '@tanstack/react-query';
import type { ComponentType, ReactNode } from 'react';
import { RequireRole, useIdentity } from '../access/identity';
import { api } from '../api';
import { QueryBoundary } from '../ui/query-boundary';
import { Heading, NotFound, Tabs } from '../ui/page';
import { DefinitionTab } from './definition';
import { ItemBankTab } from './item-bank';
import { SettingsTab } from './settings';
import { TrendsTab } from './trends';
import { WindowsTab } from './windows';

const TABS: { tab?: string; title: string; role: Role; Content: ComponentType<{ assessment: AssessmentView }> }[] = [
  { title: 'Windows', role: 'viewer', Content: WindowsTab },
  { tab: 'trends', title: 'Trends', role: 'viewer', Content: TrendsTab },
  { tab: 'definition', title: 'Test and scale', role: 'analyst', Content: DefinitionTab },
  { tab: 'bank', title: 'Item bank', role: 'analyst', Content: ItemBankTab },
  { tab: 'settings', title: 'Schedule and settings', role: 'analyst', Content: SettingsTab },
];

export function AssessmentPages({ assessmentId, tab }: { assessmentId: string; tab?: string }): ReactNode {
  const query = useQuery(api.assessments.get.queryOptions({ assessmentId }));
  const { role } = useIdentity();
  const page = TABS.find((each) => each.tab === tab);
  if (!page) return <NotFound />;
  const tabs = TABS.filter((each) => hasRole(role, each.role)).map((each) => ({
    title: each.title,
    href: ['/assessments', assessmentId, each.tab].filter(Boolean).join('/'),
    current: each === page,
  }));
  return (
    <QueryBoundary queries={[query]}>
      {(assessment) => (
        <>
          <Heading title={assessment.name} trail={[{ title: 'Assessments', href: '/' }]} />
          <Tabs label="Assessment" tabs={tabs} />
          <RequireRole role={page.role}>
            <page.Content assessment={assessment} />
          </RequireRole>
        </>
      )}
    </QueryBoundary>
  );
}
