import type { WindowView } from '@itemwise/schemas';
import { type ReactNode, type SyntheticEvent, useState } from 'react';
import { formatLocalInputTime } from '../format-time';
import { Checkbox, Input, ZoneSelect } from '../ui/fields';
import { FormValues } from '../ui/form';

interface WindowInput {
  name: string;
  timeZone: string;
  opensAt?: string | null;
  closesAt?: string | null;
}

/** An unchanged time is omitted, because its input truncates the seconds. */
export function parseWindowFields(values: FormValues, before?: WindowView): WindowInput {
  const timeZone = values.text('timeZone');
  const [opensAt, closesAt] = (['opensAt', 'closesAt'] as const).map((field) => {
    const time = values.text(field);
    if (time === formatLocalInputTime(before?.[field], timeZone)) return undefined;
    return time ? `${time}:00` : null;
  });
  return { name: values.text('name'), timeZone, opensAt, closesAt };
}

export function WindowFields({ window }: { window?: WindowView }): ReactNode {
  const formatField = (field: 'opensAt' | 'closesAt'): string | undefined =>
    window && formatLocalInputTime(window[field], window.timeZone);
  const [closesInPast, setClosesInPast] = useState(false);
  function checkClosingTime({ currentTarget }: SyntheticEvent): void {
    const { closesAt, timeZone } = parseWindowFields(
      new FormValues(new FormData(currentTarget.closest('form') ?? undefined)),
      window,
    );
    const now = formatLocalInputTime(new Date().toISOString(), timeZone);
    setClosesInPast(typeof closesAt === 'string' && closesAt <= `${now}:00`);
  }
  return (
    <div className="fields pairs" onChange={checkClosingTime}>
      <Input
        label="Name"
        name="name"
        required
        maxLength={200}
        placeholder="Such as: Spring term"
        defaultValue={window?.name}
      />
      <ZoneSelect zone={window?.timeZone} />
      <Input
        label="Opens"
        name="opensAt"
        type="datetime-local"
        defaultValue={formatField('opensAt')}
        hint="Leave it empty to take responses at once."
      />
      <Input
        label="Closes"
        name="closesAt"
        type="datetime-local"
        defaultValue={formatField('closesAt')}
        hint="Scoring starts by itself then. Leave it empty to close it yourself."
      />
      {closesInPast && (
        <Checkbox
          label="Close the window now"
          name="closesInPast"
          required
          hint="That closing time has passed, so scoring starts at once, and further responses are late."
        />
      )}
    </div>
  );
}
