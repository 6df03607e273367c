import { correlation, mean, normalQuantile, sum } from '@itemwise/numerics';
import type { Calibration, Subscores } from '@itemwise/schemas';

/** The results for a test with domains. Each is a mean over the domains, except `falseContrastRate`. */
export interface SubscoreMeasures {
  /** The proportion of intervals θ ± 1.96·SE that contain the true ability. */
  subscoreCoverage: number;
  /** The claimed PRMSE of the reported subscore, minus its squared correlation with the true ability. */
  subscoreReliabilityError: number;
  /** The proportion of domains that are said to add value. */
  addsValueRate: number;
  /** The proportion of examinees with a strength or weakness whose true difference is 0 or has the other sign. */
  falseContrastRate: number;
}

/** True differences below this are rounding errors. */
const MIN_TRUE_DIFFERENCE = 1e-9;

export function getDomainName(domainIndex: number): string {
  return `domain${domainIndex + 1}`;
}

/** `trueAbilities[d]` holds the standardised abilities in the domain `getDomainName(d)`. */
export function measureSubscores(
  { domainModel }: Calibration,
  subscores: readonly Subscores[],
  trueAbilities: readonly Float64Array[],
): SubscoreMeasures {
  const domains = domainModel?.domains ?? [];
  const abilitiesByName = new Map(trueAbilities.map((abilities, d) => [getDomainName(d), abilities]));
  const criticalZ = normalQuantile(0.975);
  const hasFalseContrast = new Uint8Array(trueAbilities[0].length);
  const results = subscores.map(({ name, theta, se, contrast }, d) => {
    const truth = abilitiesByName.get(name) ?? trueAbilities[d];
    const scored = [...theta.keys()].filter((i) => !Number.isNaN(theta[i]));
    for (const i of scored) {
      const difference = truth[i] - sum(trueAbilities.map((abilities) => abilities[i])) / trueAbilities.length;
      if (contrast[i] !== 0 && contrast[i] * difference < MIN_TRUE_DIFFERENCE) hasFalseContrast[i] = 1;
    }
    const actualReliability =
      correlation(
        scored.map((i) => theta[i]),
        scored.map((i) => truth[i]),
      ) ** 2;
    return {
      coverage: mean(scored.map((i) => Number(Math.abs(theta[i] - truth[i]) <= criticalZ * se[i]))),
      reliabilityError: domains[d].prmseAugmented - actualReliability,
    };
  });
  return {
    subscoreCoverage: mean(results.map(({ coverage }) => coverage)),
    subscoreReliabilityError: mean(results.map(({ reliabilityError }) => reliabilityError)),
    addsValueRate: mean(domains.map(({ addsValue }) => Number(addsValue))),
    falseContrastRate: mean(hasFalseContrast),
  };
}
