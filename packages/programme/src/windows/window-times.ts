import type { Window } from '@itemwise/database';
import type { WindowView } from '@itemwise/schemas';

/** A window is closed from `closesAt`, even before the scheduler has set `closedAt`. */
export function getWindowState({ opensAt, closesAt, closedAt }: Window): WindowView['state'] {
  const now = new Date();
  if (closedAt || (closesAt && closesAt <= now)) return 'closed';
  return opensAt && opensAt > now ? 'upcoming' : 'open';
}

/** Sorts by `getWindowDate`, and then by id. */
export function sortWindowsByDate<WindowType extends Window>(windows: WindowType[]): WindowType[] {
  return windows.toSorted((a, b) => getWindowDate(a).getTime() - getWindowDate(b).getTime() || (a.id < b.id ? -1 : 1));
}

export function getWindowDate({ closesAt, closedAt, opensAt, createdAt }: Window): Date {
  return closesAt ?? closedAt ?? opensAt ?? createdAt;
}
