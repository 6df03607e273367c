import type { AssessmentDefinition, WindowView } from '@itemwise/schemas';
import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useRef, useState } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { useRole } from '../access/identity';
import { api, client, IMMUTABLE_QUERY_OPTIONS } from '../api';
import { DefinitionForm } from '../definition/form';
import { Input } from '../ui/fields';
import { Form, FormValues } from '../ui/form';
import { QueryBoundary } from '../ui/query-boundary';
import { Card, Notice } from '../ui/page';
import { DeleteWindow } from './actions';
import type { WindowContext } from './context';
import { WindowFields, parseWindowFields } from './fields';

export function WindowSettingsTab({ window, href }: WindowContext): ReactNode {
  // The forms show, and their writes are based on, the window as it was when the page opened or was last saved.
  const [base, setBase] = useState(window);
  const timesContainer = useRef<HTMLDivElement>(null);
  const isAdmin = useRole('admin');
  const { id: windowId, assessmentId, version: number } = base;
  const version = useQuery(api.assessments.version.queryOptions({ assessmentId, number }, IMMUTABLE_QUERY_OPTIONS));

  async function saveTimes(values: FormValues): Promise<WindowView> {
    const fields = parseWindowFields(values, base);
    const { name, timeZone, opensAt, closesAt } = fields;
    if (name === base.name && timeZone === base.timeZone && opensAt === undefined && closesAt === undefined)
      return base;
    const saved = await client.windows.update.mutate({ windowId, ...fields, revision: base.revision });
    setBase(saved);
    return saved;
  }

  async function saveEverything(definition: AssessmentDefinition, values: FormValues): Promise<void> {
    const timesForm = timesContainer.current?.querySelector('form');
    if (!timesForm?.reportValidity()) throw new Error('Check the name and times above.');
    const { revision } = await saveTimes(new FormValues(new FormData(timesForm)));
    await client.windows.revise.mutate({ windowId, definition, reason: values.text('reason'), revision });
    navigate(href(undefined, { run: undefined }));
  }

  return (
    <>
      <Card title="Name and times">
        <div ref={timesContainer}>
          <Form submit="Save" successMessage="Saved." action={saveTimes}>
            <WindowFields window={base} />
          </Form>
        </div>
      </Card>
      <Notice tone="busy">
        The settings below are version {number}, and a change applies to this window alone. If it has been scored, it is
        scored again. Released results stay in force until there is a new release.
      </Notice>
      <QueryBoundary queries={[version]}>
        {({ definition }) => (
          <DefinitionForm
            definition={definition}
            submit="Save for this window"
            action={saveEverything}
            after={<Input label="Reason for the change" name="reason" maxLength={2000} />}
          />
        )}
      </QueryBoundary>
      {isAdmin && !window.release && (
        <Card
          title="Delete"
          description="Removes this window with its responses and runs."
          actions={<DeleteWindow window={window} />}
        />
      )}
    </>
  );
}
