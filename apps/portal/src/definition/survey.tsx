import {
  type AssessmentDefinition,
  type AssessmentDefinitionInput,
  MAX_PLAUSIBLE_VALUES,
  type ReplicateMethod,
} from '@itemwise/schemas';
import { type ReactNode, useState } from 'react';
import { SETTING_LABELS } from '../messages';
import { Checkbox, Input, Select } from '../ui/fields';
import type { FormValues } from '../ui/form';
import { Card } from '../ui/page';

export function parseSurveyFields(values: FormValues): AssessmentDefinitionInput {
  if (!values.checked('survey')) return { survey: undefined };
  const parseColumns = (name: string): string[] | undefined => (values.optional(name) ? values.list(name) : undefined);
  return {
    survey: {
      group: values.optional('surveyGroup'),
      covariates: parseColumns('covariates'),
      categorical: parseColumns('categorical'),
      numeric: parseColumns('numeric'),
      plausibleValues: values.number('plausibleValues'),
      cluster: values.optional('cluster'),
      replicateWeights: values.optional('replicateWeights'),
      replicateMethod: values.optional('replicateMethod') as ReplicateMethod | undefined,
    },
  };
}

export function SurveyFields({ definition: { survey } }: { definition: AssessmentDefinition }): ReactNode {
  const [isEnabled, setIsEnabled] = useState(survey !== undefined);
  const renderColumnList = (name: 'covariates' | 'categorical' | 'numeric', hint: string): ReactNode => (
    <Input label={SETTING_LABELS[name].label} name={name} defaultValue={survey?.[name]?.join(', ')} hint={hint} />
  );
  return (
    <Card title="Population estimates">
      <Checkbox
        label="Estimate the population that the examinees were sampled from"
        name="survey"
        checked={isEnabled}
        onChange={(event) => setIsEnabled(event.target.checked)}
        hint="Means, spreads and levels with their errors, from plausible values. No examinee's score changes."
      />
      {isEnabled && (
        <>
          <Input
            label="Column of groups to estimate"
            name="surveyGroup"
            defaultValue={survey?.group}
            hint={`Viewers see these groups only if the column is also in "${SETTING_LABELS.groups.label}".`}
          />
          {renderColumnList('covariates', 'Columns to regress ability on, with commas between them')}
          {renderColumnList('categorical', 'Otherwise they are recognised from their heading and values.')}
          {renderColumnList('numeric', 'These are never read as codes.')}
          <Input
            label={SETTING_LABELS.cluster.label}
            name="cluster"
            defaultValue={survey?.cluster}
            hint="If whole schools or classes were sampled, errors are too small without this or replicate weights."
          />
          <Input
            label={SETTING_LABELS.replicateWeights.label}
            name="replicateWeights"
            defaultValue={survey?.replicateWeights}
            hint="What their headings have before the number, such as W_FSTURWT"
          />
          <Select
            label={SETTING_LABELS.replicateMethod.label}
            name="replicateMethod"
            defaultValue={survey?.replicateMethod ?? ''}
            options={[['', 'Recognised from the weights'], ...Object.entries(SETTING_LABELS.replicateMethod.values)]}
          />
          <Input
            label={SETTING_LABELS.plausibleValues.label}
            name="plausibleValues"
            type="number"
            min={2}
            max={MAX_PLAUSIBLE_VALUES}
            placeholder="10"
            defaultValue={survey?.plausibleValues}
          />
        </>
      )}
    </Card>
  );
}
