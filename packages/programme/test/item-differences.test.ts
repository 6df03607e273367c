import { expect, test } from 'vitest';
import { selectDifferences } from '../src/results/item-differences';

function selectGaps(gaps: number[]) {
  const differences = gaps.map((gap) => ({
    item: String(gap),
    answers: 30,
    proportion: 0.5 + gap,
    overallProportion: 0.5,
    wrongOption: null,
  }));
  return selectDifferences(differences).map(({ item }) => Number(item));
}

test('a weaker item displaces a larger advantage, unless its deficit is negligible', () => {
  const gaps = [0.3, 0.25, 0.2, 0.18, 0.16, 0.14, 0.12, -0.09, -0.01, -0.005];
  expect(selectGaps(gaps)).toEqual([-0.09, 0.16, 0.18, 0.2, 0.25, 0.3]);
});
