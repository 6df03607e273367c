import type { AssessmentDefinitionInput, Fault } from '@itemwise/schemas';
import type { ReactNode } from 'react';
import { type Options, Select } from '../ui/fields';
import type { AnalysisPreview } from './import-client';

type ColumnRole = 'id' | 'item' | 'group' | 'ignored';

const MAX_COLUMNS = 200;
const ROLE_LABELS: Record<ColumnRole, string> = {
  id: "The examinee's id",
  item: 'An item',
  group: 'A group to summarise by',
  ignored: 'Not scored',
};

interface ColumnRolesProps {
  /** The first preview of the file, so that the list stays the same while roles change. */
  preview: AnalysisPreview;
  definition: AssessmentDefinitionInput;
  onChange(definition: AssessmentDefinitionInput): void;
}

function assignRole(definition: AssessmentDefinitionInput, name: string, role: ColumnRole): AssessmentDefinitionInput {
  const groups = (definition.groups ?? []).filter((group) => group !== name);
  return {
    ...definition,
    id: role === 'id' ? name : definition.id === name ? undefined : definition.id,
    groups: role === 'group' ? [...groups, name] : groups,
    columnRoles: { ...definition.columnRoles, [name]: role === 'item' ? 'item' : 'ignored' },
  };
}

interface DoubtfulColumnsProps extends Omit<ColumnRolesProps, 'preview'> {
  faults: Fault[];
}

/** Asks for the role of each column that the reader was in doubt about. */
export function DoubtfulColumns({ faults, definition, onChange }: DoubtfulColumnsProps): ReactNode {
  const names = faults.flatMap(({ code, column }) => (code === 'layout-doubtful-item' && column ? [column] : []));
  return names.map((name) => (
    <Select
      key={name}
      label={`The column "${name}" is`}
      value=""
      options={[['', 'Choose…'], ...Object.entries(ROLE_LABELS)]}
      onChange={({ target }) => onChange(assignRole(definition, name, target.value as ColumnRole))}
    />
  ));
}

/** A select for each column's role. In an export, only a question can be an item. */
export function ColumnRoles({ preview, definition, onChange }: ColumnRolesProps): ReactNode {
  const { idName, isExport, carried } = preview;
  const itemNames = preview.items.slice(0, MAX_COLUMNS).map(({ name }) => name);
  const getRole = (name: string): ColumnRole => {
    if (name === (definition.id ?? idName)) return 'id';
    if (definition.groups?.includes(name)) return 'group';
    return definition.columnRoles?.[name] ?? (itemNames.includes(name) ? 'item' : 'ignored');
  };
  const listOptions = (name: string): Options => {
    if (getRole(name) === 'id') return [['id', ROLE_LABELS.id]];
    const exportRoles: ColumnRole[] = itemNames.includes(name) ? ['item', 'ignored'] : ['id', 'group', 'ignored'];
    return isExport ? exportRoles.map((role) => [role, ROLE_LABELS[role]]) : Object.entries(ROLE_LABELS);
  };
  return (
    <details className="more">
      <summary>Reassign columns</summary>
      <div className="fields">
        {[...(idName === undefined ? [] : [idName]), ...carried, ...itemNames].map((name) => (
          <Select
            key={name}
            label={name}
            value={getRole(name)}
            options={listOptions(name)}
            onChange={({ target }) => onChange(assignRole(definition, name, target.value as ColumnRole))}
          />
        ))}
      </div>
    </details>
  );
}
