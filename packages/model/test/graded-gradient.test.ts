import { computeCategoryProbabilities } from '../src/curves';
import { addInto, createRandom } from '@itemwise/numerics';
import { createRandomItem } from '@itemwise/testing';
import { expect, test } from 'vitest';

test.each([3, 4, 5, 6, 9])('sumGradients is the weighted sum of computeGradients, with %i categories', (size) => {
  const random = createRandom(size);
  const item = createRandomItem(random, 'x', 'graded', size);
  const { model, values } = item;
  const nodes = Float64Array.of(-12, -2, -0.5, 0, 1, 3, 12);
  const counts = new Float64Array(nodes.length * size).map(() => 100 * random.uniform());
  const probabilities = Float64Array.from(
    [...nodes].flatMap((theta) => [...computeCategoryProbabilities(item, theta)]),
  );
  const expected = new Float64Array(size);
  const gradients = new Float64Array(size * size);
  nodes.forEach((theta, q) => {
    model.computeGradients(values, theta, gradients);
    for (let c = 0; c < size; c++)
      addInto(expected, gradients.subarray(c * size, (c + 1) * size), counts[q * size + c]);
  });
  expect([...model.sumGradients(values, nodes, counts, probabilities)]).toEqual(
    Array.from(expected, (value) => expect.closeTo(value, 9)),
  );
});
