export const LOCAL_TIME_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

/** Formats an ISO instant in `timeZone`, by default the browser's. */
export function formatDateTime(instant: string, timeZone?: string): string {
  const text = new Date(instant).toLocaleString('en-GB', { dateStyle: 'medium', timeStyle: 'short', timeZone });
  return timeZone === undefined || timeZone === LOCAL_TIME_ZONE ? text : `${text} (${timeZone})`;
}

/** Formats an instant for a `datetime-local` input. The `sv-SE` locale uses ISO 8601 field order. */
export function formatLocalInputTime(instant: string | null | undefined, timeZone: string): string {
  if (!instant) return '';
  return new Date(instant)
    .toLocaleString('sv-SE', { dateStyle: 'short', timeStyle: 'short', timeZone })
    .replace(' ', 'T');
}

export function formatElapsedTime(from: string, to: string): string {
  const seconds = Math.round((Date.parse(to) - Date.parse(from)) / 1000);
  if (seconds < 1) return 'under 1 s';
  return seconds < 120 ? `${seconds} s` : `${Math.round(seconds / 60)} min`;
}
