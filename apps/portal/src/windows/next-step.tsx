// Draws `windows.status`. What is pending, and what to do next, is decided by the service.
import { capitalize, formatCount, type WindowStatus } from '@itemwise/schemas';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useRole } from '../access/identity';
import { formatDateTime } from '../format-time';
import { formatPortalMessage } from '../messages';
import { RunProgress, RunStopped } from '../runs/progress';
import { ReleaseButton, ReleaseSentence } from '../runs/release';
import { Card, Notice } from '../ui/page';
import { CloseWindow, StartRun } from './actions';
import type { WindowContext } from './context';

const STAGES = ['Upload', 'Score', 'Review', 'Release'] as const;

interface Step {
  /** Absent once all are passed. */
  stage?: (typeof STAGES)[number];
  title: string;
  description?: ReactNode;
  actions?: ReactNode;
  details?: ReactNode;
}

function describeStep({ window, href }: WindowContext, status: WindowStatus, isAdmin: boolean): Step {
  const { examinees, opensAt, closesAt, timeZone, release } = window;
  const { run, resultsRunId, autoReleaseBlocker } = status;
  switch (status.state) {
    case 'upcoming':
      return {
        stage: 'Upload',
        title: 'This window has not opened',
        description: opensAt && `It takes responses from ${formatDateTime(opensAt, timeZone)}.`,
        actions: (
          <Link className="button" href={href('settings')}>
            Change its times
          </Link>
        ),
      };
    case 'empty':
      return {
        stage: 'Upload',
        title: 'Upload the responses',
        description: 'Send them in one file, or in several as they come.',
        actions: (
          <Link className="button primary" href={href('responses')}>
            Upload responses
          </Link>
        ),
      };
    case 'collecting':
      return {
        stage: 'Upload',
        title: `${formatCount(examinees, 'examinee')} so far`,
        description: closesAt
          ? `The window closes, and is scored, on ${formatDateTime(closesAt, timeZone)}.`
          : 'Close the window once all the responses are in.',
        actions: (
          <>
            <Link className="button" href={href('responses')}>
              Upload more
            </Link>
            {!resultsRunId && <StartRun window={window} label="Trial run" />}
            <CloseWindow window={window} />
          </>
        ),
      };
    case 'unscored':
      return {
        stage: 'Score',
        title: resultsRunId ? 'This window needs to be scored again' : 'This window has not been scored',
        description: 'No run has its current responses and settings.',
        actions: <StartRun window={window} label="Score now" />,
      };
    case 'scoring':
      return {
        stage: 'Score',
        title: 'Scoring',
        description: 'You can leave this page. The run goes on.',
        details: run && <RunProgress key={run.id} run={run} />,
      };
    case 'stopped':
      return {
        stage: 'Score',
        title: 'The last run did not finish',
        actions: status.nextAction === 'score' && <StartRun window={window} label="Score now" />,
        details: run && <RunStopped run={run} />,
      };
    case 'ready':
      return {
        stage: 'Review',
        title: isAdmin ? 'Review the results, then release them' : 'Review the results, for an admin to release',
        description:
          run && release ? <ReleaseSentence runId={run.id} /> : 'Viewers see nothing until they are released.',
        actions: run && (
          <>
            {run.baselineRunId && (
              <Link className="button" href={`/runs/${run.id}`}>
                See who is affected
              </Link>
            )}
            <ReleaseButton run={run} />
          </>
        ),
        details: autoReleaseBlocker && (
          <Notice tone="warn">
            These results are not released automatically. {formatPortalMessage(autoReleaseBlocker)}
          </Notice>
        ),
      };
    case 'released':
      return {
        title: 'Results are released',
        description:
          release &&
          `Release ${release.number}, by ${release.releasedBy} on ${formatDateTime(release.releasedAt)}. Viewers can see them.`,
      };
  }
}

/** Where the window stands, and the one thing to do now. */
export function NextStep({ status, ...context }: WindowContext & { status: WindowStatus }): ReactNode {
  const { stage, details, ...card } = describeStep(context, status, useRole('admin'));
  const stageIndex = stage ? STAGES.indexOf(stage) : STAGES.length;
  return (
    <Card {...card}>
      {details}
      {context.window.release && status.pending.length > 0 && (
        <div>
          <strong>Not released yet</strong>
          <ul aria-label="Not released yet">
            {status.pending.map((change) => (
              <li key={change.code}>{capitalize(formatPortalMessage(change))}</li>
            ))}
          </ul>
        </div>
      )}
      {status.withheld.length > 0 && (
        <p className="quiet">Withheld: {formatCount(status.withheld.length, 'result')}.</p>
      )}
      <ol className="steps" aria-label="Stages">
        {STAGES.map((name, index) => (
          <li
            key={name}
            className={index < stageIndex ? 'passed' : undefined}
            aria-current={index === stageIndex ? 'step' : undefined}
          >
            {name}
          </li>
        ))}
      </ol>
    </Card>
  );
}
