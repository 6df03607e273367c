import { formatCount, type RenderedMessage, type WindowView } from '@itemwise/schemas';
import type { ReactNode } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { client } from '../api';
import { formatPortalMessage } from '../messages';
import { Checkbox, Input } from '../ui/fields';
import { DialogButton, type FormValues } from '../ui/form';
import { Notice } from '../ui/page';

export function StartRun({ window, label }: { window: WindowView; label: string }): ReactNode {
  return (
    <DialogButton
      label={label}
      title={`Score ${window.name}`}
      submit="Start the run"
      action={(values) =>
        client.runs.start.mutate({
          windowId: window.id,
          revision: window.revision,
          recalibrate: values.checked('recalibrate'),
          includeLate: values.checked('includeLate'),
        })
      }
    >
      <p>
        This scores the responses that are in now.{window.state === 'open' && ' The window stays open.'} Results that
        are already released stay as they are.
      </p>
      {window.release && (
        <Checkbox
          label="Estimate every item afresh"
          name="recalibrate"
          hint="Otherwise the released calibration is kept, as far as it still holds."
        />
      )}
      {window.state === 'closed' && (
        <Checkbox label="Calibrate on late responses too" name="includeLate" hint="This can move everyone's score." />
      )}
    </DialogButton>
  );
}

export function CloseWindow({ window }: { window: WindowView }): ReactNode {
  return (
    <DialogButton
      label="Close and score"
      triggerVariant="primary"
      title={`Close ${window.name}?`}
      submit="Close and score"
      action={() => client.windows.close.mutate({ windowId: window.id, revision: window.revision })}
    >
      <p>
        Its {formatCount(window.examinees, 'examinee')} will be scored now. Responses that come later are still taken,
        and move nobody else's score.
      </p>
    </DialogButton>
  );
}

/** Says which of the assessment's changes the window lacks, and offers to apply them. */
export function AssessmentChanges({ window, changes }: { window: WindowView; changes: RenderedMessage }): ReactNode {
  return (
    <Notice tone="busy">
      <div className="buttons">
        <span>{formatPortalMessage(changes)}</span>
        <DialogButton
          label="Apply them to this window"
          title={`Apply the assessment's changes to ${window.name}?`}
          submit="Apply and rescore"
          action={() => client.windows.adoptChanges.mutate({ windowId: window.id, revision: window.revision })}
        >
          <p>
            They replace this window's own values for the same settings. Released results stay in force until there is a
            new release.
          </p>
        </DialogButton>
      </div>
    </Notice>
  );
}

export function DeleteWindow({
  window: { id: windowId, assessmentId, name, revision },
}: {
  window: WindowView;
}): ReactNode {
  async function deleteWindow(values: FormValues): Promise<void> {
    if (values.text('name') !== name) throw new Error(`Type "${name}" exactly, to confirm.`);
    await client.windows.delete.mutate({ windowId, revision });
    navigate(`/assessments/${assessmentId}`);
  }
  return (
    <DialogButton
      label="Delete window"
      title={`Delete ${name}?`}
      submit="Delete for good"
      variant="danger"
      action={deleteWindow}
    >
      <p>Its responses and runs are removed. This cannot be undone.</p>
      <Input label="Type its name to confirm" name="name" required />
    </DialogButton>
  );
}
