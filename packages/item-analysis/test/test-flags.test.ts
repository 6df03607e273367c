import { createRandom } from '@itemwise/numerics';
import { OMITTED } from '@itemwise/responses';
import { simulate } from '@itemwise/simulation';
import { expect, it } from 'vitest';
import { analyseItems } from '../src/analyse-items';
import { describeItemAnalysis } from '../src/summaries';

/** Simulates one form, and passes each examinee's cells to `editRow` with a uniform random number. */
function analyseEditedRows(settings, editRow) {
  const { responses, calibration } = simulate({ examinees: 500, items: 24, categories: 2, ...settings });
  const random = createRandom(7);
  for (const i of responses.ids.keys())
    editRow(responses.cells.subarray(responses.offsets[i], responses.offsets[i + 1]), random.uniform());
  return analyseItems(responses, calibration);
}

const getCodes = ({ flags = [] }) => flags.map(({ code }) => code);
const createAbsence = (proportion) => (row, draw) => draw < proportion && row.fill(0);
/** A `proportion` of examinees stop at a uniformly distributed position in the second half. */
const createTimeout = (proportion, code) => (row, draw) =>
  draw < proportion && row.fill(code, Math.floor((row.length * (1 + draw / proportion)) / 2));

it.each([
  ['a class of 30', { examinees: 30, items: 40, mean: 0.5 }, 0.2],
  ['a short test', { items: 8 }, 0.25],
  ['graded items on forms', { categories: 4, items: 45, forms: 3 }, 0.05],
  ['a large window with few of them', { examinees: 30_000, items: 40, mean: 0.5 }, 0.01],
])('flags absentees coded as zero in %s', (_, settings, proportion) => {
  expect(getCodes(analyseEditedRows(settings, createAbsence(proportion)))).toEqual(['all-zero-examinees']);
});

it.each([
  ['right/wrong items left blank', {}, OMITTED, 'speeded-blanks'],
  ['a class of 25 that leaves blanks', { examinees: 25, model: 'single' }, OMITTED, 'speeded-blanks'],
  ['right/wrong items coded as zero', {}, 0, 'speeded-zeros'],
  ['graded items on forms, coded as zero', { categories: 4, items: 45, forms: 2 }, 0, 'speeded-zeros'],
])('flags speededness in %s', (_, settings, cell, code) => {
  expect(getCodes(analyseEditedRows(settings, createTimeout(0.4, cell)))).toEqual([code]);
});

it.each([
  ['a test that is too hard', { mean: -2, items: 10 }],
  ['a wide range of ability', { sd: 2 }],
  ['many omissions at random', { blanks: 0.3, items: 10 }],
  ['select-all items', { model: 'subset', mean: -1 }],
  ['items dealt at random', { items: 60, itemsEach: 12 }],
  ['a large window', { examinees: 20_000 }],
])('raises no test flag for %s', (_, settings) => {
  for (const seed of [1, 2, 3]) expect(analyseEditedRows({ ...settings, seed }, () => {}).flags).toBeUndefined();
});

it('raises no test flag when the items get harder towards the end', () => {
  const { responses, calibration } = simulate({ examinees: 5000, items: 24, categories: 2 });
  const getIntercept = ({ parameters }) => parameters.find(({ name }) => name === 'd1').estimate;
  const items = calibration.items.toSorted((left, right) => getIntercept(right) - getIntercept(left));
  expect(analyseItems(responses, { ...calibration, items }).flags).toBeUndefined();
});

it('reports the observed proportion, and withholds the all-clear', () => {
  let absentCount = 0;
  const analysis = analyseEditedRows({ mean: 1, sd: 0.8 }, (row, draw) => draw < 0.1 && row.fill(0) && absentCount++);
  expect(analysis.flags).toMatchObject([{ severity: 'problem', parameters: { proportion: absentCount / 500 } }]);
  expect(describeItemAnalysis(analysis)).toContain('the test as a whole has a problem');
  expect(describeItemAnalysis(analysis)).not.toContain('none needs');
});
