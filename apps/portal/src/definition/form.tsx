import { type AssessmentDefinition, assessmentDefinitionSchema, parseInput } from '@itemwise/schemas';
import type { ReactNode } from 'react';
import { Form, type FormValues } from '../ui/form';
import { Card } from '../ui/page';
import { AnalysisFields, parseAnalysisFields } from './analysis';
import { FileReadingFields, parseFileReadingFields } from './file-reading';
import { describeTest, useTestFiles } from './files';
import { ReportingFields, parseReportingFields } from './reporting';
import { parseSurveyFields, SurveyFields } from './survey';

interface DefinitionFormProps {
  definition: AssessmentDefinition;
  submit: string;
  successMessage?: string;
  action(definition: AssessmentDefinition, values: FormValues): Promise<unknown>;
  /** Further fields. */
  before?: ReactNode;
  after?: ReactNode;
}

/** Edits a whole definition: that of a new assessment, of its later windows, or of one window. */
export function DefinitionForm({ definition, action, before, after, ...form }: DefinitionFormProps): ReactNode {
  const files = useTestFiles(definition);
  const summary = describeTest(definition);
  async function saveDefinition(values: FormValues): Promise<unknown> {
    const edited = {
      ...definition,
      ...(await files.result()),
      ...parseFileReadingFields(values),
      ...parseReportingFields(values, definition),
      ...parseSurveyFields(values),
      ...parseAnalysisFields(values, definition),
    };
    return action(parseInput(assessmentDefinitionSchema, edited, 'Check the settings'), values);
  }
  return (
    <Form {...form} action={saveDefinition}>
      {before}
      <Card
        title="Test files"
        description={
          summary
            ? `The test has ${summary}. Choose a file only to replace that part.`
            : 'CSV or xlsx, and all optional. Without them, each column of the responses is an item that is already scored.'
        }
      >
        {files.fields}
        <FileReadingFields definition={definition} />
      </Card>
      <ReportingFields definition={definition} />
      <SurveyFields definition={definition} />
      <AnalysisFields definition={definition} />
      {after}
    </Form>
  );
}
