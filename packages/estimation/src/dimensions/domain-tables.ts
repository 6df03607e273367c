import { computeItemInformation, type FittedItem, listReportedSlopes } from '@itemwise/model';
import type { Answers } from '../e-step/answers';
import { type ItemTable, tabulateItem } from '../e-step/item-table';
import { appendOmissionCategories } from '../e-step/omission-category';
import { createUniformGrid, type QuadratureGrid } from '../e-step/quadrature-grid';
import type { DomainAnswers } from './domain-answers';
import type { DomainLikelihood } from './domain-likelihood';
import { invertMatrix } from './matrices';
import { StatisticLikelihood } from './statistic-likelihood';
import { TableLikelihood } from './table-likelihood';

const MAX_GRID_SPACING = 0.45;
/** The largest product of a slope and the spacing. The trapezoidal rule then errs by about 10⁻⁵ on a logistic curve. */
const MAX_LOGIT_SPACING = 1.6;
/** Spacings are quantised to powers of this ratio, so that the grid stays constant as the parameters converge. */
const SPACING_RATIO = 0.9;
const MAX_NODE_COUNT = 1001;
/** A grid covers each prior to this many SDs from its mean. */
const PRIOR_SUPPORT_SDS = 7;
const INFORMATION_PROBE_POINTS = [-3, -2, -1, -0.5, 0, 0.5, 1, 2, 3];

/** What the grid depends on, other than the prior. */
export interface DomainDesign {
  /** For each domain, the ascending indices of its items. */
  domainItems: readonly (readonly number[])[];
  /** The forms that may be the most informative. */
  forms: readonly ArrayLike<number>[];
}

/** For each domain, the most test information that any form has at any θ. */
function computeMaxInformation(items: readonly FittedItem[], { domainItems, forms }: DomainDesign): Float64Array {
  const domainByItem = new Uint8Array(items.length);
  domainItems.forEach((indices, d) => indices.forEach((j) => (domainByItem[j] = d)));
  const maxima = new Float64Array(domainItems.length);
  for (const theta of INFORMATION_PROBE_POINTS) {
    const information = items.map((item) => computeItemInformation(item, theta));
    for (const form of forms) {
      const totals = new Float64Array(maxima.length);
      for (let k = 0; k < form.length; k++) totals[domainByItem[form[k]]] += information[form[k]];
      totals.forEach((total, d) => (maxima[d] = Math.max(maxima[d], total)));
    }
  }
  return maxima;
}

/**
 * Creates one grid for all domains. Nodes are as close as the smallest posterior SD under the prior `covariance`, which
 * for highly correlated domains is that of the whole test. `halfWidth` comes from `computeGridHalfWidth`.
 */
export function createDomainGrid(
  items: readonly FittedItem[],
  design: DomainDesign,
  covariance: Float64Array,
  halfWidth: number,
): QuadratureGrid {
  const size = design.domainItems.length;
  const precision = invertMatrix(covariance, size);
  computeMaxInformation(items, design).forEach((information, d) => (precision[d * (size + 1)] += information));
  const variances = invertMatrix(precision, size).filter((_, k) => k % (size + 1) === 0);
  const maxSlope = Math.max(...items.map((item) => Math.max(...listReportedSlopes(item).map(Math.abs))));
  const spacing = Math.max(
    Math.min(Math.sqrt(Math.min(...variances)), MAX_LOGIT_SPACING / maxSlope),
    (2 * halfWidth) / MAX_NODE_COUNT,
  );
  const exponent = Math.max(0, Math.round(Math.log(spacing / MAX_GRID_SPACING) / Math.log(SPACING_RATIO)));
  return createUniformGrid(MAX_GRID_SPACING * SPACING_RATIO ** exponent, halfWidth);
}

/** The half-width that covers a normal prior with any of `means` and any of `sds`. */
export function computeGridHalfWidth(means: Iterable<number>, sds: Iterable<number>): number {
  return Math.round(Math.max(...Array.from(means, Math.abs)) + PRIOR_SUPPORT_SDS * Math.max(...sds)) + 1;
}

/** Tabulates `items` on `grid`, with their omission categories. */
export function tabulateItems(
  items: readonly FittedItem[],
  omissionWeights: Answers['omissionWeights'],
  grid: QuadratureGrid,
): ItemTable[] {
  return appendOmissionCategories(
    items.map((item) => tabulateItem(item, grid)),
    omissionWeights,
    grid,
  );
}

/** Creates the fastest likelihood that applies to each domain. `tables` come from `tabulateItems`. */
export function createDomainLikelihoods(
  domains: readonly DomainAnswers[],
  tables: readonly ItemTable[],
  grid: QuadratureGrid,
): DomainLikelihood[] {
  return domains.map((answers) => {
    const domainTables = answers.items.map((j) => tables[j]);
    return domainTables.every(({ slopes }) => slopes.length > 0)
      ? new StatisticLikelihood(answers, domainTables, grid)
      : new TableLikelihood(answers, domainTables, grid);
  });
}
