import type { AssessmentDefinition, AssessmentDefinitionInput, RawCut } from '@itemwise/schemas';
import { type ReactNode, useState } from 'react';
import { Input, type Options, Select } from '../ui/fields';
import type { FormValues } from '../ui/form';

/** The value of a cut's unit is `SCALE_UNIT`, or `RAW_UNIT_PREFIX` and the name of its form, which may be empty. */
const SCALE_UNIT = 'scale';
const RAW_UNIT_PREFIX = 'raw:';

type CutRow = Partial<RawCut> & { key: number; unit: string };

export function parseCutFields(
  values: FormValues,
): Pick<AssessmentDefinitionInput, 'cuts' | 'rawCuts' | 'lowestLevel'> {
  const scores = values.all('cutScore');
  const units = values.all('cutUnit');
  const rows = values
    .all('cutLevel')
    .map((level, k) => ({ level, score: Number(scores[k]), unit: units[k] }))
    .sort((lower, higher) => lower.score - higher.score);
  return {
    cuts: rows.flatMap(({ unit, ...cut }) => (unit === SCALE_UNIT ? cut : [])),
    rawCuts: rows.flatMap(({ unit, ...cut }) =>
      unit === SCALE_UNIT ? [] : { ...cut, form: unit.slice(RAW_UNIT_PREFIX.length) || undefined },
    ),
    lowestLevel: values.optional('lowestLevel'),
  };
}

function listUnitOptions({ forms = [], rawCuts }: AssessmentDefinition): Options {
  const formNames = new Set([...forms.map(({ name }) => name), ...rawCuts.flatMap(({ form }) => form ?? [])]);
  return [
    [SCALE_UNIT, 'Scale score'],
    [RAW_UNIT_PREFIX, 'Raw score'],
    ...[...formNames].map((name) => [RAW_UNIT_PREFIX + name, `Raw score on form ${name}`] as const),
  ];
}

export function CutFields({ definition }: { definition: AssessmentDefinition }): ReactNode {
  const { cuts, rawCuts, lowestLevel } = definition;
  const [rows, setRows] = useState<CutRow[]>(
    [
      ...rawCuts.map((cut) => ({ ...cut, unit: RAW_UNIT_PREFIX + (cut.form ?? '') })),
      ...cuts.map((cut) => ({ ...cut, unit: SCALE_UNIT })),
    ].map((cut, key) => ({ ...cut, key })),
  );
  const addRow = (): void => setRows([...rows, { key: (rows.at(-1)?.key ?? 0) + 1, unit: SCALE_UNIT }]);
  return (
    <>
      {rows.length > 0 && (
        <div className="toolbar">
          <Input label="Lowest level" name="lowestLevel" required maxLength={200} defaultValue={lowestLevel} />
        </div>
      )}
      {rows.map(({ key, level, score, unit }, k) => (
        <div className="toolbar" key={key}>
          <Input
            label={`Level ${k + 2}`}
            name="cutLevel"
            required
            maxLength={200}
            defaultValue={level}
            autoFocus={level === undefined}
          />
          <Input
            label={`Level ${k + 2} starts at`}
            name="cutScore"
            type="number"
            step="any"
            required
            defaultValue={score}
          />
          <Select
            label={`Unit of cut ${k + 1}`}
            name="cutUnit"
            defaultValue={unit}
            options={listUnitOptions(definition)}
          />
          <button type="button" aria-label={`Remove level ${k + 2}`} onClick={() => setRows(rows.toSpliced(k, 1))}>
            Remove
          </button>
        </div>
      ))}
      <div className="buttons">
        <button type="button" onClick={addRow}>
          Add a cut score
        </button>
      </div>
    </>
  );
}
