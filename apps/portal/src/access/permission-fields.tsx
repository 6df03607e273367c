import {
  capitalize,
  formatList,
  getRoleName,
  type GroupPath,
  isSameColumn,
  type Permissions,
  ROLE_NAMES,
  type RoleName,
} from '@itemwise/schemas';
import { skipToken, useQuery } from '@tanstack/react-query';
import { type ReactNode, useId, useState } from 'react';
import { api } from '../api';
import { Checkbox, Input, Select } from '../ui/fields';
import type { FormValues } from '../ui/form';
import { PAGED_QUERY_OPTIONS } from '../ui/paging';
import { QueryBoundary } from '../ui/query-boundary';

const DEFAULT_COLUMNS = ['school', 'class'];

const ROLE_DESCRIPTIONS: Record<RoleName, string> = {
  'summary viewer': 'Sees the released figures of groups, and no individual results.',
  viewer: 'Sees released results and reports.',
  analyst: 'Sees everything, sets up assessments, uploads responses, reviews items and changes keys.',
  admin: 'Also releases and rolls back results, erases data, and manages users and tokens.',
};

export function describeScope({ scope }: Permissions): string {
  return scope
    ? formatList(
        scope.map((path) => Object.values(path).join(' · ')),
        4,
      )
    : 'Whole organisation';
}

export function parsePermissionFields(values: FormValues): Permissions & { allowNewGroups?: boolean } {
  const role = ROLE_NAMES[values.text('role') as RoleName];
  if (values.text('extent') !== 'groups') return { ...role, scope: null };
  const scope = values.all('scopePath').map((json): GroupPath => JSON.parse(json));
  if (scope.some((path) => Object.keys(path).length === 0)) throw new Error('Fill in each group, or remove it.');
  return { ...role, scope, allowNewGroups: values.text('allowNewGroups') !== '' };
}

export function NewGroupsCheckbox(): ReactNode {
  return <Checkbox label="Allow groups that have no results yet" name="allowNewGroups" />;
}

interface ValueInputProps {
  assessmentId?: string;
  column: string;
  /** The values of the columns before this one. */
  within: GroupPath;
  value: string;
  onChange(value: string): void;
}

/** Suggests the groups of the released windows. */
function GroupValueInput({ assessmentId, column, within, value, onChange }: ValueInputProps): ReactNode {
  const list = useId();
  const { data, isPlaceholderData } = useQuery(
    api.results.groupNames.queryOptions(
      assessmentId ? { assessmentId, column, within, search: value } : skipToken,
      PAGED_QUERY_OPTIONS,
    ),
  );
  const names = [...new Set(data?.groups.map((group) => group.value))];
  const isUnknown = data?.complete && !isPlaceholderData && value !== '' && !names.includes(value);
  return (
    <>
      <Input
        label={capitalize(column)}
        list={list}
        placeholder="All"
        value={value}
        maxLength={200}
        onChange={({ target }) => onChange(target.value)}
        hint={isUnknown && 'Not in the released results.'}
      />
      <datalist id={list}>
        {names.map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
    </>
  );
}

function removeBlankValues(entries: [string, string][]): GroupPath {
  return Object.fromEntries(entries.map(([column, value]) => [column, value.trim()]).filter(([, value]) => value));
}

function ScopeFields({
  scope,
  source,
}: {
  scope: GroupPath[];
  source?: { assessmentId: string; columns: string[] };
}): ReactNode {
  const [paths, setPaths] = useState(scope);
  // A stored path keeps its columns, even if the latest assessment lacks them.
  const columns = [...(source?.columns ?? DEFAULT_COLUMNS), ...scope.flatMap(Object.keys)].filter(
    (column, index, all) => all.findIndex((other) => isSameColumn(other, column)) === index,
  );
  return (
    <>
      {paths.map((path, row) => {
        const entries = columns.map((column): [string, string] => [
          column,
          Object.entries(path).find(([other]) => isSameColumn(other, column))?.[1] ?? '',
        ]);
        return (
          <div className="toolbar scope" key={row} role="group" aria-label={`Group ${row + 1}`}>
            <input type="hidden" name="scopePath" value={JSON.stringify(removeBlankValues(entries))} />
            {entries.map(([column, value], depth) => (
              <GroupValueInput
                key={column}
                assessmentId={source?.assessmentId}
                column={column}
                within={removeBlankValues(entries.slice(0, depth))}
                value={value}
                onChange={(text) => setPaths(paths.with(row, Object.fromEntries(entries.with(depth, [column, text]))))}
              />
            ))}
            {paths.length > 1 && (
              <button
                type="button"
                aria-label={`Remove group ${row + 1}`}
                onClick={() => setPaths(paths.toSpliced(row, 1))}
              >
                Remove
              </button>
            )}
          </div>
        );
      })}
      <div className="buttons">
        <button type="button" onClick={() => setPaths([...paths, {}])}>
          Add another group
        </button>
      </div>
      <NewGroupsCheckbox />
    </>
  );
}

/** A new viewer's scope has no default, so that the admin must choose one. */
export function PermissionFields({ permissions }: { permissions?: Permissions }): ReactNode {
  const sources = useQuery(api.users.scopeColumns.queryOptions());
  const [roleName, setRoleName] = useState<RoleName>(permissions ? getRoleName(permissions) : 'viewer');
  const [extent, setExtent] = useState(permissions?.role === 'viewer' ? (permissions.scope ? 'groups' : 'all') : '');
  const isViewer = ROLE_NAMES[roleName].role === 'viewer';
  return (
    <>
      <Select
        label="Role"
        name="role"
        value={roleName}
        hint={ROLE_DESCRIPTIONS[roleName]}
        options={Object.keys(ROLE_NAMES).map((name) => [name, capitalize(name)])}
        onChange={({ target }) => setRoleName(target.value as RoleName)}
      />
      {isViewer && (
        <Select
          label="Whose results"
          name="extent"
          required
          value={extent}
          options={[
            ['', 'Choose…'],
            ['groups', 'Only certain schools, classes or other groups'],
            ['all', 'The whole organisation'],
          ]}
          onChange={({ target }) => setExtent(target.value)}
        />
      )}
      {isViewer && extent === 'groups' && (
        <QueryBoundary queries={[sources]}>
          {(assessments) => (
            <ScopeFields
              scope={permissions?.scope ?? [{}]}
              source={assessments
                .filter(({ columns }) => columns.length > 0)
                .sort((a, b) => b.columns.length - a.columns.length)
                .at(0)}
            />
          )}
        </QueryBoundary>
      )}
    </>
  );
}
