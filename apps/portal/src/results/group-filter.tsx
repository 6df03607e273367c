import {
  capitalize,
  formatGroupLabel,
  formatGroupName,
  type GroupName,
  type GroupPath,
  type RunSummary,
} from '@itemwise/schemas';
import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useId, useRef, useState } from 'react';
import { useIdentity } from '../access/identity';
import { api, queryClient } from '../api';
import { type Query, setQuery } from '../query-string';
import { Search, Select } from '../ui/fields';
import { PAGED_QUERY_OPTIONS } from '../ui/paging';
import { toGroupPath, toGroupQuery, useCrossedGroup, useGroupPath } from './group-path';
import type { ResultSource } from './source';

type NameSource = ResultSource | { assessmentId: string };

interface GroupSelectProps {
  source: NameSource;
  column: string;
  within: GroupPath;
  value?: string;
  onSelect(group?: GroupName): void;
}

/** Labels omit the outer groups that all of `groups` share. */
function labelGroups(groups: GroupName[]): string[] {
  const isShared = (depth: number): boolean =>
    groups.every(({ parents }) => parents?.[depth] === groups[0].parents?.[depth]);
  const depth = groups[0]?.parents?.findIndex((_, index) => !isShared(index)) ?? -1;
  return groups.map(({ value, parents }) =>
    formatGroupLabel({ value, parents: depth < 0 ? [] : parents?.slice(depth) }),
  );
}

/** For more groups than a select can list. The filter applies once the text identifies one group. */
function GroupSearch({ source, column, within, value, onSelect }: GroupSelectProps): ReactNode {
  const [search, setSearch] = useState<string>();
  const { data } = useQuery(
    api.results.groupNames.queryOptions({ ...source, column, within, search }, PAGED_QUERY_OPTIONS),
  );
  const list = useId();
  const latestText = useRef<string>(undefined);
  async function selectByText(text?: string): Promise<void> {
    setSearch(text);
    latestText.current = text;
    if (!text) return onSelect(undefined);
    const { groups } = await queryClient.fetchQuery(
      api.results.groupNames.queryOptions({ ...source, column, within, search: text }),
    );
    const matches = groups.length === 1 ? groups : groups.filter((group) => formatGroupLabel(group) === text);
    if (latestText.current === text) onSelect(matches.length === 1 ? matches[0] : undefined);
  }
  return (
    <>
      <Search
        label={capitalize(column)}
        list={list}
        placeholder="All. Type to choose one"
        text={value}
        onSearch={(text) => void selectByText(text).catch(() => {})}
      />
      <datalist id={list}>
        {data?.groups.map((group, index) => (
          <option key={index} value={formatGroupLabel(group)} />
        ))}
      </datalist>
    </>
  );
}

function GroupSelect(props: GroupSelectProps): ReactNode {
  const { source, column, within, value, onSelect } = props;
  const { data } = useQuery(api.results.groupNames.queryOptions({ ...source, column, within }));
  if (data && !data.complete) return <GroupSearch {...props} />;
  const groups = data?.groups ?? [];
  const labels = labelGroups(groups);
  let index = groups.findIndex((group) => group.value === value);
  // A selected group that is not listed, because it is loading or absent, must not read as "All".
  if (value !== undefined && index < 0) index = labels.push(formatGroupName(value)) - 1;
  return (
    <Select
      label={capitalize(column)}
      value={index}
      options={[['-1', 'All'], ...labels.map((label, position) => [String(position), label] as const)]}
      onChange={({ target }) => onSelect(groups[Number(target.value)])}
    />
  );
}

export function listNestedColumnNames(columns: RunSummary['groups']): string[] {
  return columns.filter(({ nested }) => nested).map(({ column }) => column);
}

/** A control for each of `columns`, which writes the chosen group to the query string. Choosing a class chooses its school. */
export function GroupFilter({ source, columns }: { source: NameSource; columns: RunSummary['groups'] }): ReactNode {
  const path = useGroupPath();
  const crossedGroup = useCrossedGroup();
  // A summary viewer may not combine a nested group with a crossed one, so choosing either clears the other.
  const { summaryOnly } = useIdentity();
  const nestedColumns = listNestedColumnNames(columns);
  const clearFrom = (depth: number): Query =>
    Object.fromEntries(nestedColumns.slice(depth).map((name) => [name, undefined]));
  return columns.map(({ column, nested, values }) => {
    const depth = nestedColumns.indexOf(column);
    if (!nested) {
      const value = crossedGroup?.column === column ? crossedGroup.value : undefined;
      return (
        <GroupSelect
          key={column}
          source={source}
          column={column}
          within={{}}
          value={value}
          onSelect={(group) =>
            setQuery({ ...(summaryOnly && toGroupQuery(clearFrom(0))), column: group && column, value: group?.value })
          }
        />
      );
    }
    if (values === 1 && !('assessmentId' in source)) return null;
    const within = Object.fromEntries(
      Object.entries(path).filter(([name]) => nestedColumns.slice(0, depth).includes(name)),
    );
    const selectGroup = (group?: GroupName): void =>
      setQuery({
        ...(summaryOnly && { column: undefined, value: undefined }),
        ...toGroupQuery({ ...clearFrom(depth), ...(group && toGroupPath(nestedColumns, group)) }),
      });
    return (
      <GroupSelect
        key={column}
        source={source}
        column={column}
        within={within}
        value={path[column]}
        onSelect={selectGroup}
      />
    );
  });
}
