import { expect, test } from 'vitest';
import { parseZonedTime } from '../src/windows/time-zones';

// In 2027, Prague changes from UTC+1 to UTC+2 at 02:00 on 28 March, and back at 03:00 on 31 October.
test.each([
  ['2027-01-15T08:00', '2027-01-15T07:00:00.000Z'],
  ['2027-07-15T08:00:30.5', '2027-07-15T06:00:30.500Z'],
  ['2027-03-28T02:30', '2027-03-28T01:30:00.000Z'],
  ['2027-10-31T02:30', '2027-10-31T00:30:00.000Z'],
  ['2027-07-15T08:00:00Z', '2027-07-15T08:00:00.000Z'],
  ['2027-07-15T08:00:00-04:00', '2027-07-15T12:00:00.000Z'],
])('%s in Europe/Prague is %s', (time, expected) => {
  expect(parseZonedTime(time, 'Europe/Prague').toISOString()).toBe(expected);
});
