// An omission counts as a mixture of an item's categories: see `Answers.omissionWeights`.
import { isKeyedItem } from '@itemwise/model';
import { addInto, dot } from '@itemwise/numerics';
import { countCorrectOptions, getRawScores, INVALID, OMITTED } from '@itemwise/responses';
import type { Item, OmitCredit } from '@itemwise/schemas';
import type { Answers } from './answers';
import type { ItemExpectations } from './expectations';
import type { ItemTable } from './item-table';
import type { GridPrior } from './quadrature-grid';

/**
 * Returns equal weights, which sum to 1, on the categories that an omission is the average of. On a scored item that is
 * the lowest score. On a marked item they are the responses other than the key (`wrong`), all responses (`chance`), or
 * those with the fewest options right (`lowest`).
 */
export function computeOmissionWeights(item: Item, omitCredit: OmitCredit): Float64Array {
  const scores = item.format !== 'scored' && omitCredit === 'lowest' ? countCorrectOptions(item) : getRawScores(item);
  const minScore = Math.min(...scores);
  const includesAll = item.format !== 'scored' && omitCredit === 'chance';
  const isIncluded = scores.map((score) => includesAll || score === minScore);
  const includedCount = isIncluded.filter(Boolean).length;
  return Float64Array.from(isIncluded, (included) => Number(included) / includedCount);
}

/** The omission weights on the categories that calibration sees: wrong and right, if the item is scored by its key. */
function computeCollapsedWeights(item: Item, omitCredit: OmitCredit): Float64Array {
  const weights = computeOmissionWeights(item, omitCredit);
  if (!isKeyedItem(item)) return weights;
  const rightWeight = dot(weights, getRawScores(item));
  return Float64Array.of(1 - rightWeight, rightWeight);
}

/** Recodes each `INVALID` cell as an omission that counts under `omitCredit`. `OMITTED` cells stay, and are ignored. */
export function recodeOmissions(answers: Answers, items: readonly Item[], omitCredit: OmitCredit): Answers {
  const { forms, examineeForms, offsets } = answers;
  if (!answers.cells.includes(INVALID)) return answers;
  const cells = answers.cells.slice();
  const omissionWeights = new Array<Float64Array | undefined>(items.length).fill(undefined);
  const categories = new Uint16Array(items.length).fill(OMITTED);
  const chooseCategory = (j: number): number => {
    const weights = computeCollapsedWeights(items[j], omitCredit);
    if (weights.includes(1)) return weights.indexOf(1);
    omissionWeights[j] = weights;
    return weights.length;
  };
  for (let i = 0; i < examineeForms.length; i++) {
    const form = forms[examineeForms[i]];
    for (let k = 0, offset = offsets[i]; k < form.length; k++, offset++) {
      if (cells[offset] !== INVALID) continue;
      if (categories[form[k]] === OMITTED) categories[form[k]] = chooseCategory(form[k]);
      cells[offset] = categories[form[k]];
    }
  }
  return { ...answers, cells, ...(omissionWeights.some(Boolean) && { omissionWeights }) };
}

/** Appends the omission category to an item's table. Its probability is a weighted geometric mean of the others. */
function appendOmissionCategory(table: ItemTable, weights: Float64Array, nodes: Float64Array): ItemTable {
  const categoryCount = weights.length;
  const isLogLinear = table.slopes.length > 0;
  const slope = dot(table.slopes, weights);
  const intercept = dot(table.intercepts, weights);
  const probabilities = new Float64Array(nodes.length * (categoryCount + 1));
  for (let q = 0, source = 0, target = 0; q < nodes.length; q++) {
    let logProbability = isLogLinear ? slope * nodes[q] + intercept - table.logNormalisers[q] : 0;
    for (let c = 0; c < categoryCount; c++, source++) {
      probabilities[target++] = table.probabilities[source];
      if (!isLogLinear && weights[c] > 0) logProbability += weights[c] * Math.log(table.probabilities[source]);
    }
    probabilities[target++] = Math.exp(logProbability);
  }
  if (!isLogLinear) return { ...table, probabilities };
  const slopes = Float64Array.of(...table.slopes, slope);
  return { ...table, probabilities, slopes, intercepts: Float64Array.of(...table.intercepts, intercept) };
}

/** Returns `tables`, with an omission category on each item that has `omissionWeights`. */
export function appendOmissionCategories(
  tables: readonly ItemTable[],
  omissionWeights: Answers['omissionWeights'],
  { nodes }: GridPrior,
): ItemTable[] {
  return tables.map((table, j) =>
    omissionWeights?.[j] ? appendOmissionCategory(table, omissionWeights[j], nodes) : table,
  );
}

/** Adds each row of `source` to `target`. With `weights`, a row's extra last entry is distributed over the others. */
function addRows(target: Float64Array, source: Float64Array, weights: Float64Array | undefined): void {
  if (!weights) return addInto(target, source);
  const size = weights.length;
  for (let row = 0, offset = 0; offset < target.length; row += size + 1) {
    for (let c = 0; c < size; c++) target[offset++] += source[row + c] + weights[c] * source[row + size];
  }
}

/** Adds `source` to `target`, with the statistics of its omission category distributed over the model's categories. */
export function distributeOmissions(
  target: ItemExpectations,
  source: ItemExpectations,
  weights: Float64Array | undefined,
): void {
  addInto(target.answered, source.answered);
  for (const field of ['counts', 'thetaSums', 'table'] as const) addRows(target[field], source[field], weights);
}
