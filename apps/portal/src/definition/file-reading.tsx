import { EXPORT_FORMAT_LABELS, type TestDefinition } from '@itemwise/schemas';
import type { ReactNode } from 'react';
import { Input, type Options, Select } from '../ui/fields';
import type { FormValues } from '../ui/form';

const FORMAT_OPTIONS: Options = [
  ['', 'Recognised from the content'],
  ['table', 'A plain table'],
  ...Object.entries(EXPORT_FORMAT_LABELS),
];

export const ENCODING_OPTIONS: Options = [
  ['', 'Unicode (UTF-8 or UTF-16)'],
  ['windows-1252', 'Western European (windows-1252)'],
  ['windows-1250', 'Central European (windows-1250)'],
  ['windows-1251', 'Cyrillic (windows-1251)'],
  ['windows-1253', 'Greek (windows-1253)'],
  ['windows-1254', 'Turkish (windows-1254)'],
  ['windows-1255', 'Hebrew (windows-1255)'],
  ['windows-1256', 'Arabic (windows-1256)'],
  ['windows-1257', 'Baltic (windows-1257)'],
  ['shift_jis', 'Japanese (Shift JIS)'],
  ['gbk', 'Simplified Chinese (GBK)'],
  ['big5', 'Traditional Chinese (Big5)'],
  ['euc-kr', 'Korean (EUC-KR)'],
];

export function parseFileReadingFields(values: FormValues): Record<string, string | undefined> {
  return Object.fromEntries(['format', 'encoding', 'frequency'].map((name) => [name, values.optional(name)]));
}

export function FileReadingFields({ definition }: { definition: TestDefinition }): ReactNode {
  const { format, encoding = '', frequency } = definition;
  const isListed = ENCODING_OPTIONS.some(([value]) => value === encoding);
  return (
    <details className="more">
      <summary>How files of responses are read</summary>
      <div className="fields">
        <Select label="File format" name="format" defaultValue={format} options={FORMAT_OPTIONS} />
        <Select
          label="Text encoding"
          name="encoding"
          defaultValue={encoding}
          options={isListed ? ENCODING_OPTIONS : [...ENCODING_OPTIONS, [encoding, encoding]]}
        />
        <Input
          label="Column of frequencies"
          name="frequency"
          defaultValue={frequency}
          hint="If a row stands for several examinees"
        />
      </div>
    </details>
  );
}
