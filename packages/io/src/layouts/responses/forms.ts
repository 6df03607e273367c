import { createNameFinder } from '@itemwise/responses';
import type { ItemDeclaration, TestDefinition } from '@itemwise/schemas';
import type { TableHeader } from '../table-reader';

export interface Form {
  name: string;
  /** Ascending indices into the test's items. */
  items: Uint16Array;
}

export function createFullForm(itemCount: number): Form {
  return { name: '', items: Uint16Array.from({ length: itemCount }, (_, j) => j) };
}

/** Returns the declared form that a row names, or undefined after reporting a fault. */
export type FormFinder = (cells: string[], line: number) => Form | undefined;

/** Returns undefined if no forms apply, in which case every examinee was administered every item. */
export function createFormFinder(
  header: TableHeader,
  definition: TestDefinition,
  items: readonly ItemDeclaration[],
): FormFinder | undefined {
  if (!definition.forms?.length) return undefined;
  const findItemIndex = createNameFinder(items.map((item) => item.name));
  const forms = definition.forms.map(({ name, items }) => ({
    name,
    items: Uint16Array.from(items, findItemIndex).sort(),
  }));
  const column = header.findColumn('form');
  if (column < 0) {
    if (forms.length === 1) return () => forms[0];
    if (definition.blank === 'not-administered') return undefined;
    header.faults.addAndThrow({ line: header.line, code: 'layout-no-form-column' });
  }
  const names = forms.map((form) => form.name);
  const findFormIndex = createNameFinder(names);
  return (cells, line) => {
    const name = cells[column].trim();
    const form: Form | undefined =
      forms[findFormIndex(name)] ?? forms[findFormIndex(name.replace(/^(\d+)\.0+$/, '$1'))];
    if (form) return form;
    header.faults.add({
      line,
      column: header.names[column],
      code: 'row-unknown-form',
      parameters: { form: name, forms: names },
    });
    return undefined;
  };
}
