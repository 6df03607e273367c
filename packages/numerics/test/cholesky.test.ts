import { addOuterProduct, factorCholeskyInPlace, solveInPlace } from '@itemwise/numerics';
import { expect, test } from 'vitest';
import { cholesky } from './fixtures/reference-values.json';

const closeTo = (values) => values.map((value) => expect.closeTo(value, 12));
const isLowerTriangle = (index) => index % 4 <= index >> 2;

test("the factor equals NumPy's, and depends on the lower triangle only", () => {
  const matrix = Float64Array.from(cholesky.matrix, (value, index) => (isLowerTriangle(index) ? value : NaN));
  expect(factorCholeskyInPlace(matrix, 4)).toBe(true);
  expect(Array.from(matrix, (value, index) => (isLowerTriangle(index) ? value : 0))).toEqual(closeTo(cholesky.factor));
});

test("the solution equals NumPy's", () => {
  const vector = Float64Array.from(cholesky.vector);
  expect(solveInPlace(Float64Array.from(cholesky.matrix), 4, vector)).toBe(true);
  expect([...vector]).toEqual(closeTo(cholesky.solution));
});

test.each([
  ['indefinite', [1, 2, 2, 1]],
  ['singular', [1, 1, 1, 1]],
  ['NaN', [1, 0, NaN, 1]],
])('a matrix that is %s is rejected, and the right-hand side is unchanged', (_, matrix) => {
  const vector = Float64Array.of(3, 4);
  expect(solveInPlace(Float64Array.from(matrix), 2, vector)).toBe(false);
  expect([...vector]).toEqual([3, 4]);
});

test('addOuterProduct updates the lower triangle of the leading block', () => {
  const matrix = new Float64Array(9).fill(1);
  addOuterProduct(matrix, 3, Float64Array.of(9, 2, 3, 9), 1, 10, 2);
  expect([...matrix]).toEqual([41, 1, 1, 61, 91, 1, 1, 1, 1]);
});
