import { InputError, type Schedule } from '@itemwise/schemas';
import { CronExpressionParser } from 'cron-parser';

const MIN_YEAR = 1900;
/** A later year has no four-digit ISO 8601 form. */
const MAX_YEAR = 9999;
const CRON_FIELD_COUNT = 5;

/**
 * Parses an ISO 8601 time. One without an offset is a wall-clock time in `timeZone`: in a daylight-saving gap it moves
 * forward by the gap's length, and in an overlap it is the earlier instant.
 */
export function parseZonedTime(time: string, timeZone: string): Date {
  const hasOffset = /(Z|[+-]\d\d:\d\d)$/.test(time);
  const instant = hasOffset ? Temporal.Instant.from(time) : Temporal.PlainDateTime.from(time).toZonedDateTime(timeZone);
  const date = new Date(instant.epochMilliseconds);
  if (date.getUTCFullYear() >= MIN_YEAR && date.getUTCFullYear() <= MAX_YEAR) return date;
  throw new InputError({ code: 'time-out-of-range', parameters: { time } });
}

export function getNextScheduledTime({ cron, timeZone }: Schedule, after: Date): Date {
  try {
    return CronExpressionParser.parse(cron, { tz: timeZone, currentDate: after }).next().toDate();
  } catch (error) {
    throw new InputError({ code: 'invalid-cron-schedule', parameters: { cron, detail: (error as Error).message } });
  }
}

export function listTimesAfter(schedule: Schedule, after: Date, count: number): Date[] {
  const times: Date[] = [];
  while (times.length < count) times.push(getNextScheduledTime(schedule, times.at(-1) ?? after));
  return times;
}

/** Checks a new schedule, and returns its next three times. The parser would pad an expression with too few fields. */
export function listScheduledTimes(schedule: Schedule): Date[] {
  const { cron } = schedule;
  const fieldCount = cron.trim().split(/\s+/).length;
  if (fieldCount !== CRON_FIELD_COUNT)
    throw new InputError({ code: 'cron-field-count', parameters: { cron, fieldCount } });
  return listTimesAfter(schedule, new Date(), 3);
}
