import {
  type Adjudication,
  adjudicationSchema,
  FLAG_TITLES,
  flaggedFirst,
  type ItemDeclaration,
  type ItemStatistics,
  type MarkedItem,
  parseInput,
} from '@itemwise/schemas';
import { type ReactNode, useState } from 'react';
import { Checkbox, Input, Select } from '../ui/fields';
import type { FormValues } from '../ui/form';

/** An item of the window's current definition, with the latest run's flags. */
export type Candidate = ItemDeclaration & Pick<ItemStatistics, 'flags' | 'suggestedKey'> & { hasCredit: boolean };

type Action = Adjudication['action'];

const isActiveItem = ({ status }: Candidate): boolean => status === 'scored' || status === 'pretest';

/** An action without `appliesTo` targets an examinee, not an item. */
const ACTIONS: { action: Action; label: string; hint: string; appliesTo?: (item: Candidate) => boolean }[] = [
  {
    action: 'change-key',
    label: 'Change a key',
    hint: 'Everyone is scored on the new key.',
    appliesTo: ({ format }) => format !== 'scored',
  },
  {
    action: 'accept-answer',
    label: 'Accept a second answer',
    hint: "It earns what the key earns, and nobody's score falls.",
    appliesTo: ({ format }) => format === 'single',
  },
  {
    action: 'credit-everyone',
    label: 'Credit everyone on an item',
    hint: "All who were given it are scored as if they had given the key, and nobody's score falls.",
    appliesTo: ({ status }) => status === 'scored',
  },
  { action: 'drop-item', label: 'Drop an item', hint: 'It counts for nobody.', appliesTo: isActiveItem },
  {
    action: 'restore-item',
    label: 'Score an item again',
    hint: 'Undoes a drop, a credit or a second answer.',
    appliesTo: (item) => !isActiveItem(item) || item.hasCredit,
  },
  {
    action: 'withhold',
    label: "Withhold an examinee's result",
    hint: 'It applies at once. Their report says that the result is withheld.',
  },
  { action: 'reinstate', label: 'Reinstate a withheld result', hint: 'They get their result again.' },
];

/** Options are submitted by index, because `FormValues` trims text. */
export function parseAdjudication(values: FormValues, items: Candidate[]): Adjudication {
  const item = items.find(({ name }) => name === values.text('item'));
  const key = item && 'options' in item ? values.all('option').map((index) => item.options[Number(index)]) : [];
  return parseInput(
    adjudicationSchema,
    { action: values.text('action'), item: item?.name, key, option: key[0], examinee: values.text('examinee') },
    'The change',
  );
}

function KeyFields({
  item: { format, options, key, suggestedKey },
  adding,
}: {
  item: MarkedItem & Candidate;
  adding: boolean;
}): ReactNode {
  const isSingleChoice = format === 'single';
  return (
    <fieldset>
      <legend>{adding ? 'Also accept' : 'New key'}</legend>
      <div className="checks">
        {options.map((option, index) => (
          <Checkbox
            key={option}
            type={isSingleChoice ? 'radio' : 'checkbox'}
            name="option"
            label={option}
            value={index}
            required={isSingleChoice}
            disabled={adding && key.includes(option)}
            defaultChecked={
              (suggestedKey ?? (isSingleChoice ? [] : key)).includes(option) && !(adding && key.includes(option))
            }
          />
        ))}
      </div>
      <small>
        The key is now {key.join(', ') || 'no option'}.
        {suggestedKey && ` The responses suggest ${suggestedKey.join(', ')}.`}
      </small>
    </fieldset>
  );
}

interface ChangeFieldsProps {
  items: Candidate[];
  withheld: string[];
  /** The item or examinee to preselect. */
  start: { item?: string; examinee?: string };
}

export function ChangeFields({ items, withheld, start }: ChangeFieldsProps): ReactNode {
  const availableActions = ACTIONS.filter(({ action, appliesTo: suits }) =>
    suits ? items.some(suits) : action === 'withhold' || withheld.length > 0,
  );
  const [name, setName] = useState(start.item);
  const [choice, setChoice] = useState<string | undefined>(() => {
    if (start.examinee !== undefined) return withheld.includes(start.examinee) ? 'reinstate' : 'withhold';
    const item = items.find((each) => each.name === start.item);
    return (
      item &&
      (isActiveItem(item) ? availableActions.find(({ appliesTo: suits }) => suits?.(item))?.action : 'restore-item')
    );
  });
  const {
    action,
    hint,
    appliesTo: suits,
  } = availableActions.find((each) => each.action === choice) ?? availableActions[0];
  const applicableItems = suits ? flaggedFirst(items.filter(suits)) : [];
  const item = applicableItems.find((each) => each.name === name) ?? applicableItems.at(0);
  return (
    <>
      <div className="fields">
        <Select
          label="Change"
          name="action"
          hint={hint}
          value={action}
          options={availableActions.map((each) => [each.action, each.label])}
          onChange={({ target }) => setChoice(target.value)}
        />
        {item && (
          <Select
            label="Item"
            name="item"
            value={item.name}
            options={applicableItems.map((each) => [
              each.name,
              each.flags.length > 0 ? `${each.name} (${FLAG_TITLES[each.flags[0].code]})` : each.name,
            ])}
            onChange={({ target }) => setName(target.value)}
          />
        )}
        {action === 'withhold' && (
          <Input label="Examinee's id" name="examinee" required defaultValue={start.examinee} />
        )}
        {action === 'reinstate' && (
          <Select
            label="Examinee"
            name="examinee"
            defaultValue={start.examinee}
            options={withheld.map((id) => [id, id])}
          />
        )}
      </div>
      {item && item.format !== 'scored' && (action === 'change-key' || action === 'accept-answer') && (
        <KeyFields key={action + item.name} item={item} adding={action === 'accept-answer'} />
      )}
    </>
  );
}
