import { formatCount, formatInteger, formatList, type ReleasePreview } from '@itemwise/schemas';
import type { ReactNode } from 'react';
import { Notice } from '../ui/page';

const MAX_LISTED_IDS = 50;

export function describeChangeCounts({ any, added, removed, level }: ReleasePreview['changes']): string {
  const changedCount = any - added - removed;
  const sentences = [
    added > 0 && `Results are added for ${formatCount(added, 'examinee')}.`,
    removed > 0 && `Results are removed for ${formatCount(removed, 'examinee')}.`,
    changedCount > 0 &&
      `The result differs from before for ${formatCount(changedCount, 'examinee')}${level > 0 ? `, and the level for ${formatInteger(level)}` : ''}.`,
  ];
  return sentences.filter(Boolean).join(' ') || "Nobody's result differs from before.";
}

/** Names the examinees who would fall below a cut. `ids` may be the first of `count`. */
export function PassesLost({ ids, count = ids.length }: { ids: string[]; count?: number }): ReactNode {
  if (count === 0) return null;
  const listedIds = ids.slice(0, MAX_LISTED_IDS);
  return (
    <Notice tone="warn">
      <strong>{count === 1 ? '1 pass becomes a fail' : `${formatInteger(count)} passes become fails`}:</strong>{' '}
      {formatList(listedIds, MAX_LISTED_IDS)}
      {count > listedIds.length && `, and ${formatInteger(count - listedIds.length)} more`}
    </Notice>
  );
}

/** What a release or a rollback changes for viewers. */
export function ViewerEffect({ changes, passToFail }: Pick<ReleasePreview, 'changes' | 'passToFail'>): ReactNode {
  return (
    <>
      <p>{describeChangeCounts(changes)}</p>
      <PassesLost ids={passToFail} count={changes.passToFail} />
    </>
  );
}
