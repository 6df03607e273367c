import { expect, test } from 'vitest';
import {
  formatCount,
  formatDecimal,
  formatInteger,
  formatList,
  formatPercent,
  formatPValue,
  formatSeries,
} from '../src';

test('numbers have a minus sign unless they round to 0, and a dash if they are missing', () => {
  expect([-1.256, -0.001, NaN, null].map((value) => formatDecimal(value))).toEqual(['−1.26', '0.00', '–', '–']);
  expect([999.5, -1234567.2, -0.2].map(formatInteger)).toEqual(['1,000', '−1,234,567', '0']);
  expect([1, 2392].map((count) => formatCount(count, 'item'))).toEqual(['1 item', '2,392 items']);
});

test('extreme proportions are shown as bounds', () => {
  expect([0, 0.004, 0.42, 0.996, 1].map(formatPercent)).toEqual(['0%', '<1%', '42%', '>99%', '100%']);
  expect([0.0009, 0.0321].map(formatPValue)).toEqual(['<0.001', '0.032']);
});

test('a list is truncated, and a series is not', () => {
  expect(formatList(['a', 'b', 'c', 'd'], 2)).toBe('a, b and 2 more');
  expect(formatSeries(['a', 'b', 'c'], 'or')).toBe('a, b or c');
});
