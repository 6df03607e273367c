import type { AssessmentView, Schedule } from '@itemwise/schemas';
import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { useRole } from '../access/identity';
import { api, client, getErrorFaults } from '../api';
import { formatDateTime, LOCAL_TIME_ZONE } from '../format-time';
import { formatPortalMessage } from '../messages';
import { Checkbox, Input, type Options, Select, ZoneSelect } from '../ui/fields';
import { DialogButton, Form, type FormValues } from '../ui/form';
import { Card } from '../ui/page';

const OTHER = 'other';
const SCHEDULES: Options = [
  ['', 'Never'],
  ['0 * * * *', 'Every hour'],
  ['0 2 * * *', 'Every night at 02:00'],
  ['0 2 * * 1', 'Every Monday at 02:00'],
  [OTHER, 'On another schedule'],
];

function NextTimes({ cron, timeZone }: Schedule): ReactNode {
  const { data: times, error } = useQuery(api.assessments.previewSchedule.queryOptions({ cron, timeZone }));
  const [fault] = getErrorFaults(error);
  return (
    <p className="quiet" role="status">
      {fault
        ? formatPortalMessage(fault)
        : times && `Next: ${times.map((time) => formatDateTime(time, timeZone)).join('; ')}`}
    </p>
  );
}

function ScheduleFields({ schedule }: AssessmentView): ReactNode {
  const [customCron, setCustomCron] = useState(schedule?.cron ?? '');
  const [choice, setChoice] = useState(SCHEDULES.some(([listed]) => listed === customCron) ? customCron : OTHER);
  const [timeZone, setTimeZone] = useState(schedule?.timeZone ?? LOCAL_TIME_ZONE);
  const cron = choice === OTHER ? customCron.trim() : choice;
  return (
    <>
      <div
        className="fields"
        onChange={({ target }) =>
          target instanceof HTMLSelectElement && target.name === 'timeZone' && setTimeZone(target.value)
        }
      >
        <Select
          label="Rescore"
          name={choice === OTHER ? undefined : 'cron'}
          value={choice}
          options={SCHEDULES}
          onChange={({ target }) => setChoice(target.value)}
        />
        {choice === OTHER && (
          <Input
            label="Cron expression"
            name="cron"
            required
            value={customCron}
            onChange={({ target }) => setCustomCron(target.value)}
            hint="Minute, hour, day, month and weekday, such as: 30 18 * * 1-5"
          />
        )}
        {choice !== '' && <ZoneSelect zone={timeZone} />}
      </div>
      {cron && <NextTimes cron={cron} timeZone={timeZone} />}
    </>
  );
}

function DeleteButton({ id, name, revision }: AssessmentView): ReactNode {
  async function deleteAssessment(values: FormValues): Promise<void> {
    if (values.text('name') !== name) throw new Error(`Type "${name}" exactly, to confirm.`);
    await client.assessments.delete.mutate({ assessmentId: id, revision });
    navigate('/');
  }
  return (
    <DialogButton
      label="Delete assessment"
      title={`Delete ${name}?`}
      submit="Delete for good"
      variant="danger"
      action={deleteAssessment}
    >
      <p>All its windows, responses and results are removed. This cannot be undone.</p>
      <Input label="Type its name to confirm" name="name" required />
    </DialogButton>
  );
}

export function SettingsTab({ assessment: current }: { assessment: AssessmentView }): ReactNode {
  // The form shows, and its write is based on, the assessment as it was when the page opened or was last saved.
  const [assessment, setAssessment] = useState(current);
  const admin = useRole('admin');
  function saveSettings(values: FormValues): Promise<unknown> {
    const [name, cron, timeZone] = ['name', 'cron', 'timeZone'].map((field) => values.optional(field));
    const autoRelease = values.checked('autoRelease');
    const { schedule } = assessment;
    // Only what has changed is sent, so that the audit log says just that.
    return client.assessments.update
      .mutate({
        assessmentId: assessment.id,
        revision: assessment.revision,
        ...(name !== assessment.name && { name }),
        ...(admin && autoRelease !== assessment.autoRelease && { autoRelease }),
        ...((cron !== schedule?.cron || timeZone !== schedule?.timeZone) && {
          schedule: cron ? { cron, timeZone } : null,
        }),
      })
      .then(setAssessment);
  }
  return (
    <>
      <Form submit="Save" successMessage="Saved." action={saveSettings}>
        <Card>
          <Input label="Name" name="name" required maxLength={200} defaultValue={assessment.name} />
        </Card>
        <Card
          title="Schedule"
          description="Every window is scored when it closes. A schedule also rescores those whose responses or test have changed."
        >
          <ScheduleFields {...assessment} />
        </Card>
        <Card title="Release">
          <Checkbox
            label="Release results automatically"
            name="autoRelease"
            disabled={!admin}
            defaultChecked={assessment.autoRelease}
            hint={`Only when the run converged, and every flag that it raised has been acknowledged.${admin ? '' : ' An admin can change this.'}`}
          />
        </Card>
      </Form>
      {admin && (
        <Card
          title="Delete"
          description="Removes the assessment with all its responses and results. The audit log keeps its entries."
          actions={<DeleteButton {...current} />}
        />
      )}
    </>
  );
}
