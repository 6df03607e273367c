import { type ReactNode, useState } from 'react';
import { Input } from './fields';
import { Notice } from './page';

/** A value that is displayed once, with a button that copies it. */
export function SecretNotice({
  label,
  secret,
  children,
}: {
  label: string;
  secret: string;
  children: ReactNode;
}): ReactNode {
  const [copied, setCopied] = useState(false);
  return (
    <Notice tone="good">
      <strong>{children}</strong>
      <div className="toolbar">
        <Input
          label={label}
          className="secret"
          readOnly
          autoFocus
          value={secret}
          onFocus={({ target }) => target.select()}
        />
        {isSecureContext && (
          <button onClick={() => void navigator.clipboard.writeText(secret).then(() => setCopied(true))}>
            {copied ? 'Copied' : 'Copy'}
          </button>
        )}
      </div>
    </Notice>
  );
}
