// The cards of a group's page that need its examinees' own results.
import {
  type ExamineeResult,
  formatCount,
  formatPercent,
  type GroupPath,
  type ItemDifference,
  type Reporting,
} from '@itemwise/schemas';
import { findNextStep } from '@itemwise/reports';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api } from '../api';
import { Card } from '../ui/page';
import { QueryBoundary } from '../ui/query-boundary';
import { sortRows, Table } from '../ui/table';
import type { WindowContext } from '../windows/context';
import { createResultColumns, ExamineeLink, getNameSortKey } from './result-columns';
import type { ResultSource } from './source';

/** A larger group is listed in pages, under Results. */
export const MAX_CLASS_SIZE = 500;

interface ClassProps extends Pick<WindowContext, 'href'> {
  source: ResultSource;
  within: GroupPath;
  reporting: Reporting;
}

/** An examinee is in the group of each skill level that their own report tells them to learn or practise. */
function groupByNextStep(
  results: ExamineeResult[],
  { attributes }: Reporting,
): { title: string; members: ExamineeResult[] }[] {
  const scored = results.filter(({ scaleScore }) => scaleScore !== null);
  const getNextLevel = (result: ExamineeResult, k: number): number | undefined =>
    findNextStep({ ...attributes[k], ...result.attributes[k] })?.level;
  const steps = attributes.flatMap(({ name, topLevel }, k) =>
    Array.from({ length: topLevel }, (_, index) => ({
      title: topLevel > 1 ? `${name}, level ${index + 1}` : name,
      members: scored.filter((result) => getNextLevel(result, k) === index + 1),
    })),
  );
  const remaining = scored.filter((result) => attributes.every((_, k) => getNextLevel(result, k) === undefined));
  const hasEverySkill = (result: ExamineeResult): boolean =>
    result.attributes.every(({ level }, k) => level === attributes[k].topLevel);
  return [
    ...steps,
    { title: 'Top level in every skill', members: remaining.filter(hasEverySkill) },
    { title: 'This test cannot tell', members: remaining.filter((result) => !hasEverySkill(result)) },
  ].filter(({ members }) => members.length > 0);
}

function NextStepsCard({ results, reporting, href }: ClassProps & { results: ExamineeResult[] }): ReactNode {
  const groups = groupByNextStep(sortRows(results, getNameSortKey), reporting);
  if (groups.length === 0) return null;
  return (
    <Card title="What to learn next" description="Each examinee is listed under every step that their report names.">
      <div className="next-steps">
        {groups.map(({ title, members }) => (
          <section key={title}>
            <h3>
              {title} <small>{formatCount(members.length, 'examinee')}</small>
            </h3>
            <ul>
              {members.map((result) => (
                <li key={result.id}>
                  <ExamineeLink result={result} href={href} />
                </li>
              ))}
            </ul>
          </section>
        ))}
      </div>
    </Card>
  );
}

export function ExamineeCards(props: ClassProps): ReactNode {
  const { source, within, reporting, href } = props;
  const query = useQuery(api.results.page.queryOptions({ ...source, within, limit: MAX_CLASS_SIZE }));
  return (
    <QueryBoundary queries={[query]}>
      {({ entries }) => (
        <>
          <Card
            title="Examinees"
            description={<span className="on-screen">Choose a heading to sort by it, or a name for that report.</span>}
          >
            <Table
              label="Examinees"
              grid
              sortable
              rows={entries}
              columns={createResultColumns(entries, reporting, [], href)}
            />
          </Card>
          {reporting.attributes.length > 0 && <NextStepsCard {...props} results={entries} />}
        </>
      )}
    </QueryBoundary>
  );
}

function describeWrongOption({ wrongOption }: ItemDifference): string | undefined {
  if (!wrongOption) return undefined;
  const { label, proportion, overallProportion } = wrongOption;
  return `${formatPercent(proportion)} chose the wrong option ${label}, against ${formatPercent(overallProportion)} of everyone`;
}

export function ItemDifferencesCard({ source, within, name }: ClassProps & { name: string }): ReactNode {
  const query = useQuery(api.results.itemDifferences.queryOptions({ ...source, within }));
  return (
    <Card
      title={`Where ${name} differs most`}
      description="The share of the marks earned by those who answered. In a small group, some differences are chance."
    >
      <QueryBoundary queries={[query]}>
        {(differences) => (
          <Table
            label="Items that differ most"
            rows={differences}
            empty="Too few examinees have answered for a comparison."
            columns={[
              { heading: 'Item', cell: ({ item }) => <b>{item}</b> },
              { heading: name, kind: 'figure', cell: ({ proportion }) => formatPercent(proportion) },
              {
                heading: 'Everyone',
                kind: 'figure',
                cell: ({ overallProportion }) => formatPercent(overallProportion),
              },
              {
                heading: 'Difference',
                cell: ({ proportion, overallProportion }) => (
                  <span className={`badge ${proportion < overallProportion ? 'warn' : 'good'}`}>
                    {proportion < overallProportion ? 'Weaker' : 'Stronger'}
                  </span>
                ),
              },
              differences.some(({ wrongOption }) => wrongOption) && {
                heading: 'Common mistake',
                kind: 'prose',
                cell: describeWrongOption,
              },
            ]}
          />
        )}
      </QueryBoundary>
    </Card>
  );
}
