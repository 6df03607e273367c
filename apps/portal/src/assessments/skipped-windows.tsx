import type { AssessmentRevision } from '@itemwise/schemas';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { formatPortalMessage } from '../messages';
import { Notice } from '../ui/page';

/** The windows that did not get a change to the assessment. */
export function SkippedWindows({ windows }: { windows: AssessmentRevision['skippedWindows'] }): ReactNode {
  if (windows.length === 0) return null;
  return (
    <Notice tone="warn">
      <strong>These windows keep what they had. To change one, open it and apply the changes.</strong>
      <ul>
        {windows.map(({ windowId, name, reason }) => (
          <li key={windowId}>
            <Link href={`/windows/${windowId}`}>{name}</Link>: {formatPortalMessage(reason)}
          </li>
        ))}
      </ul>
    </Notice>
  );
}
