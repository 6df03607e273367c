import {
  type AssessmentDefinition,
  capitalize,
  CLASSIFIER_NAMES,
  CLASSIFIERS,
  type RuleSetting,
  type ModelName,
} from '@itemwise/schemas';
import type { ReactNode } from 'react';
import { SETTING_LABELS } from '../messages';
import { Checkbox, Input, type Options, Select } from '../ui/fields';
import type { FormValues } from '../ui/form';

const MODELS: Record<ModelName, string> = {
  graded: 'Graded response; option by option for marked items',
  gpcm: 'Generalised partial credit, for scored items',
  pcm: 'Partial credit (Rasch), for scored items',
  rasch: 'Rasch: right or wrong',
  '2pl': 'Two-parameter logistic: right or wrong',
  '3pl': 'Three-parameter logistic: right or wrong, with guessing',
};
const RULE_LABELS: Record<RuleSetting, string> = {
  auto: 'As the answers show, item by item',
  'by-scores': "As each item's scores imply",
  additive: 'Additive',
  conjunctive: 'Conjunctive',
  disjunctive: 'Disjunctive',
  'main-effects': 'Main effects',
  saturated: 'Saturated',
};
const BLANKS: Options = Object.entries(SETTING_LABELS.blank.values);

/** Settings that the form has no field for stay as they were. */
export function parseAnalysisFields(values: FormValues, definition: AssessmentDefinition): object {
  const { calibration, scoring, review, diagnosis } = definition;
  const missing = values.list('missing');
  const anchorItems = values.list('anchorItems');
  return {
    id: values.optional('id'),
    blank: values.optional('blank'),
    missing: missing.length > 0 ? missing : undefined,
    notReached: values.text('notReached'),
    minimumAnswers: values.number('minimumAnswers'),
    linking: values.text('linking'),
    calibration: {
      ...calibration,
      model: values.text('model'),
      markedModel: values.text('model') === calibration.model ? calibration.markedModel : undefined,
      method: values.text('method'),
      draws: values.number('draws'),
      priors: values.text('priors'),
      group: values.optional('group'),
      weight: values.optional('weight'),
      population: values.optional('population'),
      omitCalibration: values.text('omitCalibration'),
      anchorItems: anchorItems.length > 0 ? anchorItems : undefined,
      // An unstated `drift` means `release`, and stays unstated so that saving the form does not force a new calibration.
      drift: values.text('drift') === 'release' && !calibration.drift ? undefined : values.text('drift'),
    },
    scoring: { ...scoring, scoring: values.text('scoring'), omitCredit: values.text('omitCredit') },
    review: {
      ...review,
      referenceGroup: values.optional('referenceGroup'),
      // An unstated `purify` means true, and stays unstated so that saving the form does not force a new calibration.
      purify: values.checked('purify') && (review.purify === true || undefined),
    },
    diagnosis: {
      ...diagnosis,
      omitCredit: values.text('omitCredit') === scoring.omitCredit ? diagnosis.omitCredit : values.text('omitCredit'),
      classifier: values.text('classifier'),
      rule: values.text('rule'),
      verdicts: values.text('verdicts'),
      carelessness: { on: true, off: false }[values.text('carelessness')],
      linkWindows: values.checked('linkWindows') ? undefined : false,
      validateQMatrix: values.checked('validateQMatrix'),
    },
    personFit: values.checked('personFit'),
  };
}

export function AnalysisFields({ definition }: { definition: AssessmentDefinition }): ReactNode {
  const { id, blank, missing, notReached, minimumAnswers, linking, calibration, diagnosis, personFit } = definition;
  return (
    <details className="card">
      <summary>Reading and analysis</summary>
      <div className="fields">
        <Input label={SETTING_LABELS.id.label} name="id" placeholder="id" defaultValue={id} />
        <Input
          label={SETTING_LABELS.missing.label}
          name="missing"
          defaultValue={missing?.join(', ')}
          hint="With commas between them, such as: 9, 99"
        />
        <Input
          label="Fewest answers that earn a score"
          name="minimumAnswers"
          type="number"
          min={1}
          defaultValue={minimumAnswers}
          hint="If empty: 1, or half the form where blanks after the last answer do not count"
        />
        <Select
          label={SETTING_LABELS.blank.label}
          name="blank"
          defaultValue={blank}
          options={[['', 'Omitted, but stop if there are very many'], ...BLANKS]}
        />
        <Select label={SETTING_LABELS.notReached.label} name="notReached" defaultValue={notReached} options={BLANKS} />
        <Select
          label={SETTING_LABELS.omitCredit.label}
          name="omitCredit"
          defaultValue={definition.scoring.omitCredit}
          options={Object.entries(SETTING_LABELS.omitCredit.values)}
        />
        <Select
          label={SETTING_LABELS.omitCalibration.label}
          name="omitCalibration"
          defaultValue={calibration.omitCalibration}
          options={Object.entries(SETTING_LABELS.omitCalibration.values)}
        />
        <Input
          label={SETTING_LABELS.population.label}
          name="population"
          defaultValue={calibration.population}
          hint="A column of the responses, such as grade, or: none. If empty, the forms."
        />
        <Select
          label="Each window is"
          name="linking"
          defaultValue={linking}
          options={[
            ['anchors', 'Linked to the released windows'],
            ['none', 'On a scale of its own'],
          ]}
        />
        <Input
          label={SETTING_LABELS.anchorItems.label}
          name="anchorItems"
          defaultValue={calibration.anchorItems?.join(', ')}
          hint="With commas between them. If empty, every item that the bank has."
        />
        <Select
          label={SETTING_LABELS.drift.label}
          name="drift"
          defaultValue={calibration.drift}
          options={Object.entries(SETTING_LABELS.drift.values)}
        />
        <Select
          label={SETTING_LABELS.model.label}
          name="model"
          defaultValue={calibration.model}
          options={Object.entries(MODELS)}
        />
        <Select
          label={SETTING_LABELS.method.label}
          name="method"
          defaultValue={calibration.method}
          options={Object.entries(SETTING_LABELS.method.values)}
        />
        <Input
          label={SETTING_LABELS.draws.label}
          name="draws"
          type="number"
          min={10}
          max={100_000}
          required
          defaultValue={calibration.draws}
        />
        <Select
          label={SETTING_LABELS.priors.label}
          name="priors"
          defaultValue={calibration.priors}
          options={Object.entries(SETTING_LABELS.priors.values)}
        />
        <Select
          label={SETTING_LABELS.rule.label}
          name="rule"
          defaultValue={diagnosis.rule}
          options={Object.entries(RULE_LABELS)}
        />
        <Select
          label="Report a level for"
          name="verdicts"
          defaultValue={diagnosis.verdicts}
          options={[
            ['assessed', "The skills that the examinee's items assess"],
            ['profile', 'Every skill of the best profile'],
          ]}
        />
        <Select
          label="Differences in carelessness are"
          name="carelessness"
          defaultValue={diagnosis.carelessness === undefined ? '' : diagnosis.carelessness ? 'on' : 'off'}
          options={[
            ['', 'Allowed for, unless there are no priors'],
            ['on', 'Allowed for'],
            ['off', 'Ignored'],
          ]}
        />
        <Select
          label={SETTING_LABELS.classifier.label}
          name="classifier"
          defaultValue={diagnosis.classifier}
          options={CLASSIFIERS.map((name) => [name, capitalize(CLASSIFIER_NAMES[name])])}
        />
        <Input
          label="Check items for bias (DIF) by"
          name="group"
          defaultValue={calibration.group}
          hint="A column of the responses, such as: gender"
        />
        <Input
          label={SETTING_LABELS.referenceGroup.label}
          name="referenceGroup"
          defaultValue={definition.review.referenceGroup}
          hint="A value of that column. If empty, the largest group."
        />
        <Input label="Column of sampling weights" name="weight" defaultValue={calibration.weight} />
        <div className="stack">
          <Checkbox
            label="Look for doubtful Q-matrix entries"
            name="validateQMatrix"
            defaultChecked={diagnosis.validateQMatrix}
          />
          <Checkbox
            label="Match examinees without the biased items"
            name="purify"
            defaultChecked={definition.review.purify !== false}
          />
          <Checkbox
            label="Link skills when windows are linked"
            name="linkWindows"
            defaultChecked={diagnosis.linkWindows !== false}
          />
          <Checkbox label="Compute person fit" name="personFit" defaultChecked={personFit} />
        </div>
      </div>
    </details>
  );
}
