import { computeItemInformation } from '@itemwise/model';
import { computeKishFactor, normalQuantile, sum } from '@itemwise/numerics';
import { countRespondents } from '@itemwise/responses';
import type { Message } from '@itemwise/schemas';
import type { EmFit } from './fit-by-em';

const MIN_RELIABILITY = 0.3;
/** Nodes with a smaller expected number of examinees are skipped. */
const MIN_EXPECTED_COUNT = 0.01;
/** The probability that random answers exceed the threshold for their sample size. */
const SIGNIFICANCE_LEVEL = 0.001;

/** Under random answers, 1 / (1 − reliability) is distributed as χ² / df. Its quantile is Wilson and Hilferty's. */
function computeChanceReliability(examineeCount: number): number {
  const variance = 2 / (9 * Math.max(1, examineeCount - 1));
  return 1 - (1 - variance + normalQuantile(1 - SIGNIFICANCE_LEVEL) * Math.sqrt(variance)) ** -3;
}

/** The mean of I / (I + 1) over the examinees' posteriors, where I is the mean test information at θ. */
function computeFitReliability({ space, point, expectations, grid }: EmFit): number {
  const values = space.getItemValues(point);
  const { examinees } = expectations;
  const terms = examinees.map((examineeCount, q) => {
    if (examineeCount < MIN_EXPECTED_COUNT) return 0;
    let information = 0;
    space.items.forEach(({ model }, j) => {
      const { answered, table } = expectations.items[j];
      const answerCount = model.logLinear
        ? answered[q]
        : sum(table.subarray(q * model.categories, (q + 1) * model.categories));
      information +=
        (answerCount / examineeCount) * computeItemInformation({ model, values: values[j] }, grid.nodes[q]);
    });
    return (examineeCount * information) / (information + 1);
  });
  return sum(terms) / sum(examinees);
}

/**
 * Warns if the fit's reliability is low, or within the reach of random answers. Only hierarchical priors correct it for
 * the fit to the same examinees, so other fits are not checked.
 */
export function checkReliability(fit: EmFit): Message[] {
  const { space, answers } = fit;
  if (space.priors !== 'hierarchical') return [];
  const effectiveCount = countRespondents(answers) / computeKishFactor(answers.weights);
  const minimum = Math.max(MIN_RELIABILITY, computeChanceReliability(effectiveCount));
  return computeFitReliability(fit) < minimum ? [{ code: 'low-reliability', parameters: { minimum } }] : [];
}
