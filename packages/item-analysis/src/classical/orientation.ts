import { dot } from '@itemwise/numerics';
import { getRawScores, INVALID, type Responses } from '@itemwise/responses';
import { maskUnscoredItems, MISSING_SLOT_COUNT, type RawScoreLayout } from './raw-score-layout';
import { type RestScores, sumRestScores } from './rest-scores';

/** An item is reversed if its item-rest correlation is at most this, with a z-score of at most `MAX_REVERSED_Z`. */
const MAX_REVERSED_CORRELATION = -0.1;
const MAX_REVERSED_Z = -3;
const POWER_ITERATION_COUNT = 20;
/** The principal component is estimated on evenly spaced examinees with about this many cells in all. */
const SAMPLE_CELL_COUNT = 200_000;

export function isReversedCorrelation(itemRest: number, answerCount: number): boolean {
  return itemRest <= MAX_REVERSED_CORRELATION && itemRest * Math.sqrt(answerCount) <= MAX_REVERSED_Z;
}

/** The first principal component of the items' scores, by power iteration from item `startIndex`. */
function computePrincipalLoadings(responses: Responses, layout: RawScoreLayout, startIndex: number): Float64Array {
  const { items, forms, examineeForms, offsets, cells } = responses;
  const slotScores = maskUnscoredItems(layout, layout.centred);
  const stride = Math.ceil(cells.length / SAMPLE_CELL_COUNT);
  let loadings = new Float64Array(items.length).with(startIndex, 1);
  for (let iteration = 0; iteration < POWER_ITERATION_COUNT; iteration++) {
    const product = new Float64Array(items.length);
    for (let i = 0; i < examineeForms.length; i += stride) {
      const form = forms[examineeForms[i]];
      const getScore = (k: number): number => {
        const cell = cells[offsets[i] + k];
        return cell < INVALID ? slotScores[layout.starts[form[k]] + MISSING_SLOT_COUNT + cell] : 0;
      };
      let component = 0;
      for (let k = 0; k < form.length; k++) component += loadings[form[k]] * getScore(k);
      for (let k = 0; k < form.length; k++) product[form[k]] += component * getScore(k);
    }
    const norm = Math.sqrt(dot(product, product));
    loadings = product.map((value) => value / norm);
  }
  return loadings;
}

/**
 * When many items are reversed, they cancel the others in the rest score, and sound items look reversed too. This
 * returns rest scores in which the minority of items, by the sign of the first principal component, is reflected. In a
 * tie, the first item is in the majority. It returns `restScores` if they already single out the same items.
 */
export function orientRestScores(
  responses: Responses,
  layout: RawScoreLayout,
  restScores: RestScores[],
  answerCounts: readonly number[],
  weights?: Float64Array,
): RestScores[] {
  const { items } = responses;
  const candidates = [...items.keys()].filter((j) => layout.isScored[j] && items[j].format === 'scored');
  const computeItemRest = (scores: RestScores[], j: number): number =>
    scores[j].computeCorrelation(getRawScores(items[j]));
  const negative = candidates.filter((j) => computeItemRest(restScores, j) < 0);
  if (negative.length < 2) return restScores;

  const loadings = computePrincipalLoadings(responses, layout, negative[0]);
  const signs = [...loadings].map(Math.sign).filter(Boolean);
  const majoritySign = Math.sign(signs.reduce((total, sign) => total + sign, 0)) || signs[0];
  const minority = candidates.filter((j) => loadings[j] * majoritySign < 0);
  const centred = layout.centred.slice();
  for (const j of minority) for (let slot = layout.starts[j]; slot < layout.starts[j + 1]; slot++) centred[slot] *= -1;
  const oriented = sumRestScores(responses, { ...layout, centred }, weights).items;

  const listReversed = (scores: RestScores[]): number[] =>
    candidates.filter((j) => isReversedCorrelation(computeItemRest(scores, j), answerCounts[j]));
  const reversed = listReversed(oriented);
  // A minority that is mostly not significant is noise.
  const isConfirmed = reversed.length >= 2 && 2 * reversed.length > minority.length;
  const isAlreadyFound = listReversed(restScores).join() === reversed.join() && negative.length === reversed.length;
  return isConfirmed && !isAlreadyFound ? oriented : restScores;
}
