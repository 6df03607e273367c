import type { AssessmentDefinition, AssessmentDefinitionInput } from '@itemwise/schemas';
import { type ReactNode, useState } from 'react';
import { SETTING_LABELS } from '../messages';
import { Checkbox, Input, Select } from '../ui/fields';
import type { FormValues } from '../ui/form';
import { Card } from '../ui/page';

const EMPTY_LIST_TEXT = 'none';
import { CutFields, parseCutFields } from './cuts';

/** An empty field is the setting's default, and `EMPTY_LIST_TEXT` is the empty list. */
function parseOptionalList(values: FormValues, name: string): string[] | undefined {
  const text = values.optional(name)?.toLowerCase();
  return text === undefined ? undefined : text === EMPTY_LIST_TEXT ? [] : values.list(name);
}

function formatOptionalList(list: string[] | undefined): string | undefined {
  return list && (list.join(', ') || EMPTY_LIST_TEXT);
}

export function parseReportingFields(values: FormValues, { scale }: AssessmentDefinition): AssessmentDefinitionInput {
  return {
    scale: {
      ...scale,
      ...Object.fromEntries(['mean', 'sd', 'decimals', 'min', 'max'].map((name) => [name, values.number(name)])),
      bounded: values.checked('bounded'),
    },
    ...parseCutFields(values),
    groups: values.list('groups'),
    crossedGroups: parseOptionalList(values, 'crossedGroups'),
    visibleColumns: parseOptionalList(values, 'visibleColumns'),
  };
}

export function ReportingFields({ definition }: { definition: AssessmentDefinition }): ReactNode {
  const { scale, scoring, groups } = definition;
  const [isBounded, setIsBounded] = useState(scale.bounded);
  const boundPlaceholder = isBounded ? 'Automatic' : 'None';
  const figure = { type: 'number', step: 'any' };
  return (
    <>
      <Card title="Scoring">
        <Select
          label={SETTING_LABELS.scoring.label}
          name="scoring"
          defaultValue={scoring.scoring}
          options={Object.entries(SETTING_LABELS.scoring.values)}
          hint="By pattern, two examinees with the same raw score can get different results, and one may pass while the other fails: which questions they got right, and which options they chose, count too. That is more precise. By raw score, two examinees with the same raw score on a form always get the same result, which the score table shows."
        />
      </Card>
      <Card
        title="Scale"
        description="The first window's examinees get about this mean and spread. Later windows are put on the same scale."
      >
        <div className="fields short">
          <Input label="Mean" name="mean" {...figure} required defaultValue={scale.mean} />
          <Input label="Spread (SD)" name="sd" {...figure} required defaultValue={scale.sd} />
          <Input label="Lowest score" name="min" {...figure} placeholder={boundPlaceholder} defaultValue={scale.min} />
          <Input label="Highest score" name="max" {...figure} placeholder={boundPlaceholder} defaultValue={scale.max} />
          <Input
            label="Decimals"
            name="decimals"
            type="number"
            min={0}
            max={6}
            required
            defaultValue={scale.decimals}
          />
        </div>
        <Checkbox
          label="Set missing limits automatically"
          name="bounded"
          checked={isBounded}
          onChange={(event) => setIsBounded(event.target.checked)}
          hint="They lie 3 SDs beyond the first window's mean, and stay fixed for later windows."
        />
      </Card>
      <Card
        title="Levels and cut scores"
        description="A cut score is the least score that earns a level, such as Pass. A raw score is converted to the scale once, on the first window's first form unless you pick another, and then holds for later forms."
      >
        <CutFields definition={definition} />
      </Card>
      <Card title="Groups, and what viewers see">
        <Input
          label="Report by"
          name="groups"
          defaultValue={groups.join(', ')}
          hint="Columns of the responses, with commas between them, outermost first, such as: school, class"
        />
        <Input
          label="Groups that cut across the others"
          name="crossedGroups"
          defaultValue={formatOptionalList(definition.crossedGroups)}
          placeholder="Those headed such as gender or language"
          hint='Any other group lies within the one before it. Type "none" if all do.'
        />
        <Input
          label="Columns that viewers see"
          name="visibleColumns"
          defaultValue={formatOptionalList(definition.visibleColumns)}
          placeholder='Those with "name" in their heading'
          hint='Viewers always see the id and the groups. Type "none" for nothing more.'
        />
      </Card>
    </>
  );
}
