import * as z from 'zod';

/** The maximum number of correlated dimensions. */
export const MAX_DOMAINS = 20;

const fittedDomainSchema = z.object({
  name: z.string().min(1),
  /** The domain's scored items, with their parameters on its θ. Models and parameter names are the calibration's. */
  items: z
    .array(
      z.object({
        name: z.string(),
        parameters: z.array(z.object({ name: z.string(), estimate: z.number() })).min(1),
      }),
    )
    .min(1),
  /** The number of items whose parameters came from an earlier domain model, and so fix the domain's scale. */
  anchorCount: z.int().min(0),
  /** The number of examinees who answered at least one of the items. */
  examinees: z.int().min(0),
  /** The proportion of θ's variance that the domain's own items explain. It is Haberman's PRMSE of the subscore. */
  reliability: z.number(),
  /** The proportions that the overall score explains, and that all domains' items explain together. */
  prmseTotal: z.number(),
  prmseAugmented: z.number(),
  /** Whether `reliability` exceeds `prmseTotal` by more than sampling error. */
  addsValue: z.boolean(),
});

/** Correlated dimensions, with each item in one domain. Vectors and matrices follow the order of `domains`. */
export const domainModelSchema = z
  .object({
    domains: z.array(fittedDomainSchema).min(2).max(MAX_DOMAINS),
    /** The distribution of θ over everyone, which is the prior in scoring. */
    means: z.array(z.number()),
    covariance: z.array(z.array(z.number())),
    /** The domain means of each of the calibration's `populations`. */
    populations: z.array(z.object({ name: z.string(), means: z.array(z.number()) })).optional(),
    converged: z.boolean(),
    iterations: z.int(),
    /** Expectation propagation's approximation, without the prior. */
    logLikelihood: z.number(),
  })
  .refine(
    ({ domains, means, covariance, populations = [] }) =>
      [means, covariance, ...covariance, ...populations.map((population) => population.means)].every(
        ({ length }) => length === domains.length,
      ),
    'means and covariance must have an entry for each domain',
  );

export type DomainModel = z.output<typeof domainModelSchema>;
export type FittedDomain = DomainModel['domains'][number];

/** One domain's estimates, with an entry per examinee. All are NaN for an examinee who was given none of its items. */
export interface DomainAbilities {
  name: string;
  /** The posterior mean and SD, given the answers in all domains. */
  theta: Float64Array;
  se: Float64Array;
  /** θ minus the mean θ of the examinee's other domains, and the posterior SD of that difference. */
  difference: Float64Array;
  differenceSe: Float64Array;
}

/** The latent correlations between the domains, over everyone. */
export function computeDomainCorrelations({ covariance }: Pick<DomainModel, 'covariance'>): number[][] {
  return covariance.map((row, d) =>
    row.map((entry, e) => (d === e ? 1 : entry / Math.sqrt(covariance[d][d] * covariance[e][e]))),
  );
}
