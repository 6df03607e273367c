import { describeFault, type Fault, InputError, MAX_FAULTS, MISSING_VALUE_TEXT } from '@itemwise/schemas';
import type { ReactNode } from 'react';
import { getErrorCode, getErrorFaults, getErrorReason, isOutage } from '../api';
import { formatPortalMessage, PORTAL_CONTEXT } from '../messages';
import { Table } from './table';

export function Faults({ faults }: { faults: Fault[] }): ReactNode {
  const hasField = (field: keyof Fault): boolean => faults.some((fault) => fault[field] !== undefined);
  return (
    <>
      {hasField('line') ? (
        <Table
          label="Faults"
          rows={faults}
          columns={[
            hasField('file') && { heading: 'File', cell: ({ file }) => file },
            { heading: 'Line', cell: ({ line }) => line ?? MISSING_VALUE_TEXT },
            hasField('column') && { heading: 'Column', cell: ({ column }) => column },
            {
              heading: 'Fault',
              kind: 'prose',
              cell: ({ file, line, column, ...fault }) => describeFault(fault, PORTAL_CONTEXT),
            },
          ]}
        />
      ) : (
        faults.map((fault, n) => <p key={n}>{describeFault(fault, PORTAL_CONTEXT)}</p>)
      )}
      {faults.length === MAX_FAULTS && <p>Only the first {MAX_FAULTS} faults are listed.</p>}
    </>
  );
}

interface FailureProps {
  error: Error | null | undefined;
  title?: string;
  /** What to do next. */
  children?: ReactNode;
}

/** Renders nothing if `error` is absent. */
export function Failure({ error, title, children }: FailureProps): ReactNode {
  if (!error) return null;
  const faults = error instanceof InputError ? error.faults : getErrorFaults(error);
  const unanswered = isOutage(error) && getErrorCode(error) === undefined;
  const reason = getErrorReason(error);
  const explanation = reason ? formatPortalMessage({ ...reason, message: error.message }) : error.message;
  const text = unanswered ? 'The service did not answer. Check that it is running, and try again.' : explanation;
  return (
    <div className="notice bad" role="alert">
      {title && <strong>{title}</strong>}
      {faults.length > 0 ? <Faults faults={faults} /> : <p>{text}</p>}
      {children}
    </div>
  );
}
