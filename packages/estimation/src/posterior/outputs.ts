import { createTable, type OutputTable, type Posterior } from '@itemwise/schemas';

export function createPredictiveChecksTable({ checks }: Posterior): OutputTable {
  return createTable(checks, {
    item: (check) => check.item,
    statistic: (check) => check.statistic,
    observed: (check) => check.observed,
    lower: (check) => check.lower,
    upper: (check) => check.upper,
    p: (check) => check.p,
  });
}

/** A one-line summary of the convergence diagnostics and predictive checks. */
export function describePosterior({ rhat, essBulk, essTail, divergences, checks }: Posterior): string {
  const outsideCount = checks.filter(({ p }) => p < 0.025 || p > 0.975).length;
  const mixing =
    rhat === undefined
      ? ''
      : `Largest R-hat ${rhat.toFixed(3)}; least ESS ${Math.floor(essBulk ?? 0)} (bulk) and ${Math.floor(essTail ?? 0)} (tail). `;
  return `${mixing}Divergences: ${divergences}. Predictive checks outside their 95% range: ${outsideCount} of ${checks.length}.`;
}
