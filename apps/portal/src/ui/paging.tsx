import type { Page } from '@itemwise/schemas';
import { keepPreviousData } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';

/** Keeps the current page rendered while the next one loads. */
export const PAGED_QUERY_OPTIONS = { placeholderData: keepPreviousData };

export interface Paging {
  cursor: number | undefined;
  /** The cursors of the pages after the first, up to the one in view. */
  cursors: number[];
  setCursors(cursors: number[]): void;
}

/** Goes back to the first page when `filter` changes. The position is kept in the history entry, so Back restores it. */
export function usePaging(filter?: unknown): Paging {
  const key = JSON.stringify([location.pathname, filter]);
  const [position, setPosition] = useState<{ key: string; cursors: number[] }>(
    history.state?.paging ?? { key, cursors: [] },
  );
  function setCursors(cursors: number[]): void {
    history.replaceState({ ...history.state, paging: { key, cursors } }, '');
    setPosition({ key, cursors });
  }
  const cursors = position.key === key ? position.cursors : [];
  return { cursor: cursors.at(-1), cursors, setCursors };
}

export function Pager({
  paging: { cursors, setCursors },
  page: { nextCursor },
}: {
  paging: Paging;
  page: Page<unknown>;
}): ReactNode {
  if (cursors.length === 0 && nextCursor === null) return null;
  // A disabled button would lose the focus.
  const hasNext = nextCursor !== null && nextCursor !== cursors.at(-1);
  return (
    <div className="pager">
      <button aria-disabled={cursors.length === 0} onClick={() => setCursors(cursors.slice(0, -1))}>
        Previous
      </button>
      <span role="status">Page {cursors.length + 1}</span>
      <button aria-disabled={nextCursor === null} onClick={() => hasNext && setCursors([...cursors, nextCursor])}>
        Next
      </button>
    </div>
  );
}
