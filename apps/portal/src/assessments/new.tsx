import { type AssessmentDefinition, assessmentDefinitionSchema } from '@itemwise/schemas';
import type { ReactNode } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { client } from '../api';
import { DefinitionForm } from '../definition/form';
import { Input } from '../ui/fields';
import type { FormValues } from '../ui/form';
import { Card, Heading } from '../ui/page';

const DEFAULTS = assessmentDefinitionSchema.parse({});

async function submitForm(definition: AssessmentDefinition, values: FormValues): Promise<void> {
  const { id } = await client.assessments.create.mutate({ name: values.text('name'), definition });
  navigate(`/assessments/${id}`);
}

export function NewAssessmentPage(): ReactNode {
  return (
    <>
      <Heading
        title="New assessment"
        trail={[{ title: 'Assessments', href: '/' }]}
        description="Describe the test here. Responses come afterwards, and all of this can be changed later."
      />
      <DefinitionForm
        definition={DEFAULTS}
        submit="Create assessment"
        action={submitForm}
        before={
          <Card>
            <Input label="Name" name="name" required maxLength={200} />
          </Card>
        }
      />
    </>
  );
}
