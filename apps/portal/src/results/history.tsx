import { getExamineeName, type HistoryEntry, MISSING_VALUE_TEXT } from '@itemwise/schemas';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useRole } from '../access/identity';
import { buildHref, setQuery, useQueryParameters } from '../query-string';
import { api } from '../api';
import { Search } from '../ui/fields';
import { QueryBoundary } from '../ui/query-boundary';
import { Card, EmptyState, Heading, Notice } from '../ui/page';
import { Table } from '../ui/table';
import { EraseCard } from './erase';
import { formatScaleScore, formatSkillLevel } from './format';

export function HistoryTable({ entries, empty }: { entries: HistoryEntry[]; empty?: string }): ReactNode {
  return (
    <Table
      label="Released results"
      rows={entries}
      empty={empty}
      columns={[
        {
          heading: 'Report',
          cell: ({ assessmentName, windowName, windowId, runId, result: { id } }) => (
            <Link href={buildHref(`/windows/${windowId}/examinee`, { run: runId, id })}>
              {assessmentName}, {windowName}
            </Link>
          ),
        },
        {
          heading: 'Score',
          kind: 'figure',
          cell: ({ result, reporting }) => <b>{formatScaleScore(result, reporting)}</b>,
        },
        entries.some(({ result }) => result.level !== null) && {
          heading: 'Level',
          cell: ({ result }) => result.level ?? MISSING_VALUE_TEXT,
        },
        entries.some(({ reporting }) => reporting.attributes.length > 0) && {
          heading: 'Skills',
          kind: 'prose',
          cell: ({ result, reporting }) =>
            reporting.attributes
              .map((attribute) => `${attribute.name}: ${formatSkillLevel(result, attribute).toLowerCase()}`)
              .join(' · '),
        },
      ]}
    />
  );
}

/**
 * Splits `entries` by person. The same id can stand for different people in two assessments, so theirs are joined only
 * under an equal name.
 */
function groupByPerson(entries: HistoryEntry[]): { name?: string; entries: HistoryEntry[] }[] {
  const getName = ({ result }: HistoryEntry): string | undefined => getExamineeName(result).displayName;
  const entriesByPerson = Map.groupBy(entries, (entry) => getName(entry)?.toLowerCase() ?? entry.assessmentId);
  return [...entriesByPerson.values()].map((personEntries) => ({
    name: getName(personEntries[0]),
    entries: personEntries,
  }));
}

function ExamineeHistory({ examineeId }: { examineeId: string }): ReactNode {
  const history = useQuery(api.results.history.queryOptions({ examineeId }));
  const admin = useRole('admin');
  return (
    <>
      <QueryBoundary queries={[history]}>
        {(entries) => {
          const people = groupByPerson(entries);
          return (
            <>
              {people.length === 0 && (
                <EmptyState title="No released result has exactly this id">
                  To search by name or by part of an id, open a window's results.
                </EmptyState>
              )}
              {people.length > 1 && (
                <Notice tone="warn">This id may stand for different people, so their results are listed apart.</Notice>
              )}
              {people.map(({ name, entries: personEntries }) => (
                <Card
                  key={personEntries[0].windowId}
                  title={name ?? `${examineeId} in ${personEntries[0].assessmentName}`}
                  description={name && `Id: ${examineeId}`}
                >
                  <HistoryTable entries={personEntries} />
                </Card>
              ))}
            </>
          );
        }}
      </QueryBoundary>
      {admin && <EraseCard examineeId={examineeId} />}
    </>
  );
}

export function ExamineesPage(): ReactNode {
  const { id } = useQueryParameters();
  return (
    <>
      <Heading title="Examinees" description="One person's released results, in every assessment and window." />
      <Card>
        <Search
          label="Examinee's id"
          text={id}
          hint="The whole id, as it is in the responses."
          onSearch={(text) => setQuery({ id: text })}
        />
      </Card>
      {id && <ExamineeHistory key={id} examineeId={id} />}
    </>
  );
}
