import { type ComponentProps, type ReactNode, useEffect, useId, useRef } from 'react';
import { LOCAL_TIME_ZONE } from '../format-time';
import { getCurrentZoneName, listTimeZones } from './time-zones';

interface LabelProps {
  label: string;
  hint?: ReactNode;
}

interface ControlAttributes {
  id: string;
  'aria-describedby'?: string;
}

function Field({
  label,
  hint,
  children,
}: LabelProps & { children: (attributes: ControlAttributes) => ReactNode }): ReactNode {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children({ id, 'aria-describedby': hint ? `${id}-hint` : undefined })}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

export function Input({ label, hint, ...input }: LabelProps & ComponentProps<'input'>): ReactNode {
  return (
    <Field label={label} hint={hint}>
      {(attributes) => <input autoComplete="off" {...attributes} {...input} />}
    </Field>
  );
}

export type Options = readonly (readonly [value: string, words: string])[];

export function Select({
  label,
  hint,
  options,
  ...select
}: LabelProps & ComponentProps<'select'> & { options: Options }): ReactNode {
  return (
    <Field label={label} hint={hint}>
      {(attributes) => (
        <select {...attributes} {...select}>
          {options.map(([value, text]) => (
            <option key={value} value={value}>
              {text}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

export function Checkbox({ label, hint, ...input }: LabelProps & ComponentProps<'input'>): ReactNode {
  const id = useId();
  return (
    <div className="check">
      <input type="checkbox" id={id} aria-describedby={hint ? `${id}-hint` : undefined} {...input} />
      <label htmlFor={id}>{label}</label>
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

export function FileInput({
  onFile,
  ...input
}: LabelProps & ComponentProps<'input'> & { onFile(file?: File): void }): ReactNode {
  return (
    <Input
      type="file"
      accept=".csv,.tsv,.txt,.xlsx,.parquet,.xml,.zip,.gz"
      onChange={(event) => onFile(event.target.files?.[0])}
      // Browsers fire no change event when the same path is selected again, so clear the input first.
      onClick={({ currentTarget }) => {
        if (!currentTarget.value) return;
        currentTarget.value = '';
        onFile(undefined);
      }}
      {...input}
    />
  );
}

export function ZoneSelect({ zone = LOCAL_TIME_ZONE }: { zone?: string }): ReactNode {
  return (
    <Select
      label="Time zone"
      name="timeZone"
      defaultValue={getCurrentZoneName(zone)}
      options={listTimeZones(zone).map((each) => [each, each.replaceAll('_', ' ')])}
    />
  );
}

const SEARCH_DEBOUNCE_MS = 200;

/** A debounced search input. It syncs with `text` only while it is not focused. */
export function Search({
  text = '',
  onSearch,
  ...input
}: LabelProps & ComponentProps<'input'> & { text?: string; onSearch(text?: string): void }): ReactNode {
  const inputRef = useRef<HTMLInputElement>(null);
  const timer = useRef<number>(undefined);
  useEffect(() => () => clearTimeout(timer.current), []);
  useEffect(() => {
    if (inputRef.current && inputRef.current !== document.activeElement) inputRef.current.value = text;
  }, [text]);
  return (
    <Input
      type="search"
      ref={inputRef}
      defaultValue={text}
      maxLength={200}
      onChange={({ target }) => {
        clearTimeout(timer.current);
        timer.current = window.setTimeout(() => onSearch(target.value.trim() || undefined), SEARCH_DEBOUNCE_MS);
      }}
      {...input}
    />
  );
}
