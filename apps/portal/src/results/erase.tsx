import { formatCount, formatSeries } from '@itemwise/schemas';
import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { api, client } from '../api';
import { Input, Select } from '../ui/fields';
import { DialogButton, type FormValues } from '../ui/form';
import { Card, DescriptionList, Notice } from '../ui/page';

const ALL_ASSESSMENTS = 'every';

export function EraseCard({ examineeId }: { examineeId: string }): ReactNode {
  const [erased, setErased] = useState<{ windows: number }>();
  const occurrences = useQuery(api.examinees.identify.queryOptions({ examineeId })).data ?? [];
  const allNames = [...new Set(occurrences.flatMap(({ names }) => names))];
  async function eraseExaminee(values: FormValues): Promise<void> {
    if (values.text('id') !== examineeId) throw new Error(`Type "${examineeId}" exactly, to confirm.`);
    const from = values.text('assessment');
    setErased(
      await client.examinees.erase.mutate({ examineeId, assessmentId: from === ALL_ASSESSMENTS ? undefined : from }),
    );
  }
  if (erased) return <Notice tone="good">Erased from {formatCount(erased.windows, 'window')}.</Notice>;
  if (occurrences.length === 0) return null;
  const options = occurrences.map(
    ({ assessmentId, assessmentName, names }) => [assessmentId, [assessmentName, ...names].join(' · ')] as const,
  );
  return (
    <Card
      title="Erase on request"
      description="Removes this examinee's responses and results, released or not."
      actions={
        <DialogButton
          label="Erase this examinee"
          title={`Erase ${allNames.length === 1 ? `${allNames[0]} (${examineeId})` : examineeId}?`}
          submit="Erase for good"
          variant="danger"
          action={eraseExaminee}
        >
          <p>This cannot be undone, and the runs that used their responses can no longer be repeated.</p>
          {allNames.length > 1 && (
            <Notice tone="warn">This id has more than one name. Check who is to be erased.</Notice>
          )}
          <DescriptionList
            entries={occurrences.map(({ assessmentName, names }) => [
              assessmentName,
              formatSeries(names) || 'No name was uploaded',
            ])}
          />
          <Select
            label="From"
            name="assessment"
            required
            options={[
              ['', 'Choose…'],
              ...options,
              ...(options.length > 1 ? [[ALL_ASSESSMENTS, 'Every assessment'] as const] : []),
            ]}
          />
          <Input label="Type the id to confirm" name="id" required />
        </DialogButton>
      }
    />
  );
}
