import type { FittedItem } from '@itemwise/model';
import { clamp } from '@itemwise/numerics';
import { INVALID } from '@itemwise/responses';
import type { FittedDomain } from '@itemwise/schemas';
import { type Answers, selectAnswers } from '../e-step/answers';
import { selectLongestForms } from '../e-step/quadrature-grid';
import { splitByDomain } from './domain-answers';
import type { DomainLikelihood } from './domain-likelihood';
import { computeGridHalfWidth, createDomainGrid, createDomainLikelihoods, tabulateItems } from './domain-tables';
import { ExpectationPropagation } from './expectation-propagation';

/** The domain model on a scale where every mean is 0, and the same items on the overall standard scale. */
interface AddedValueInput {
  answers: Answers;
  domainItems: readonly (readonly number[])[];
  items: readonly FittedItem[];
  overallItems: readonly FittedItem[];
  covariance: Float64Array;
}

type AddedValue = Pick<FittedDomain, 'examinees' | 'reliability' | 'prmseTotal' | 'prmseAugmented' | 'addsValue'>;

/** Mean squared errors are averaged over a sample of at most this many examinees. */
const MAX_SAMPLE_SIZE = 50_000;
const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;
/** With reliability ρ on many items and N examinees, the difference in PRMSE has an SE of about this·(1 − ρ) / √N. */
const PRMSE_SE_FACTOR = 3.3;
/** The one-sided 5% point of the normal distribution. */
const CRITICAL_VALUE = 1.645;

/** Weighted sums over one domain's examinees: x is the overall θ, and y the domain's posterior mean. */
class PredictionSums {
  count = 0;
  weight = 0;
  squaredWeight = 0;
  ownVariance = 0;
  augmentedVariance = 0;
  private x = 0;
  private y = 0;
  private xx = 0;
  private xy = 0;
  private yy = 0;

  addExaminee(weight: number, x: number, y: number, ownVariance: number, augmentedVariance: number): void {
    this.count++;
    this.weight += weight;
    this.squaredWeight += weight * weight;
    this.ownVariance += weight * ownVariance;
    this.augmentedVariance += weight * augmentedVariance;
    this.x += weight * x;
    this.y += weight * y;
    this.xx += weight * x * x;
    this.xy += weight * x * y;
    this.yy += weight * y * y;
  }

  /** The residual sum of squares of the regression of y on x. */
  computeResidualSquares(): number {
    const { weight, x, y } = this;
    const explained = (this.xy - (x * y) / weight) ** 2 / (this.xx - (x * x) / weight);
    return Math.max(0, this.yy - (y * y) / weight - (Number.isFinite(explained) ? explained : 0));
  }
}

/** A low-discrepancy sample, which no periodic order of forms can bias. */
function sampleExaminees(answers: Answers): Answers {
  const examineeCount = answers.examineeForms.length;
  if (examineeCount <= MAX_SAMPLE_SIZE) return answers;
  const indices = new Uint32Array(MAX_SAMPLE_SIZE).map(
    (_, n) => (examineeCount * (n + ((n * GOLDEN_RATIO) % 1))) / MAX_SAMPLE_SIZE,
  );
  return selectAnswers(answers, indices);
}

function countDomainExaminees(answers: Answers, domainItems: AddedValueInput['domainItems']): Uint32Array {
  const { forms, examineeForms, offsets, cells } = answers;
  const domainByItem: number[] = [];
  domainItems.forEach((items, d) => items.forEach((j) => (domainByItem[j] = d)));
  const counts = new Uint32Array(domainItems.length);
  for (let i = 0; i < examineeForms.length; i++) {
    const form = forms[examineeForms[i]];
    let mask = 0;
    for (let k = 0; k < form.length; k++) if (cells[offsets[i] + k] < INVALID) mask |= 1 << domainByItem[form[k]];
    for (let d = 0; d < counts.length; d++) counts[d] += (mask >> d) & 1;
  }
  return counts;
}

function createLikelihoods(
  answers: Answers,
  items: readonly FittedItem[],
  domainItems: AddedValueInput['domainItems'],
  covariance: Float64Array,
): { likelihoods: DomainLikelihood[]; spacing: number } {
  const halfWidth = computeGridHalfWidth([0], [Math.sqrt(Math.max(...covariance))]);
  const grid = createDomainGrid(
    items,
    { domainItems, forms: selectLongestForms(answers.forms) },
    covariance,
    halfWidth,
  );
  const domains = splitByDomain(
    answers,
    items.map(({ model }) => model),
    domainItems,
  );
  const likelihoods = createDomainLikelihoods(domains, tabulateItems(items, answers.omissionWeights, grid), grid);
  return { likelihoods, spacing: grid.spacing };
}

function sumPredictionErrors({
  answers,
  domainItems,
  items,
  overallItems,
  covariance,
}: AddedValueInput): PredictionSums[] {
  const size = domainItems.length;
  const { likelihoods, spacing } = createLikelihoods(answers, items, domainItems, covariance);
  const [overall] = createLikelihoods(answers, overallItems, [[...items.keys()]], Float64Array.of(1)).likelihoods;
  const posterior = new ExpectationPropagation(likelihoods, covariance, spacing);
  const priorMean = new Float64Array(size);
  const sums = domainItems.map(() => new PredictionSums());
  for (let i = 0; i < answers.examineeForms.length; i++) {
    if (!posterior.selectExaminee(i, priorMean)) continue;
    posterior.runSweep();
    posterior.runSweep();
    overall.selectExaminee(i);
    overall.computeTiltedMoments(1, 0);
    for (let d = 0; d < size; d++) {
      if (posterior.isAnswered[d] === 0) continue;
      const diagonal = d * (size + 1);
      likelihoods[d].computeTiltedMoments(1 / covariance[diagonal], 0);
      const weight = answers.weights ? answers.weights[i] : 1;
      sums[d].addExaminee(
        weight,
        overall.mean,
        posterior.mean[d],
        likelihoods[d].variance,
        posterior.covariance[diagonal],
      );
    }
  }
  return sums;
}

/**
 * Haberman's (2008) proportional reductions in mean squared error, on the θ scale and among the examinees who answered
 * the domain. A domain adds value if its own items predict its θ significantly better than the overall score does.
 */
export function assessAddedValue(input: AddedValueInput): AddedValue[] {
  const { answers, domainItems, covariance } = input;
  const examineeCounts = countDomainExaminees(answers, domainItems);
  return sumPredictionErrors({ ...input, answers: sampleExaminees(answers) }).map((sums, d) => {
    const totalSquares = sums.weight * covariance[d * (domainItems.length + 1)];
    const computePrmse = (squares: number): number => clamp(1 - squares / totalSquares || 0, 0, 1);
    const reliability = computePrmse(sums.ownVariance);
    const prmseTotal = computePrmse(sums.augmentedVariance + sums.computeResidualSquares());
    const effectiveCount = (examineeCounts[d] / sums.count) * (sums.weight ** 2 / sums.squaredWeight);
    // One item's reliability is not identified, so its error is infinite.
    const itemCount = domainItems[d].length;
    const se = PRMSE_SE_FACTOR * (1 - reliability) * Math.sqrt(itemCount / (itemCount - 1) / effectiveCount);
    return {
      examinees: examineeCounts[d],
      reliability,
      prmseTotal,
      prmseAugmented: computePrmse(sums.augmentedVariance),
      addsValue: reliability - prmseTotal > CRITICAL_VALUE * se,
    };
  });
}
