import * as z from 'zod';

/** A posterior predictive check: an observed statistic, and its distribution over replicated data. */
export const predictiveCheckSchema = z.object({
  statistic: z.enum(['score-sd', 'score-skewness', 'rest-correlation', 'low-group-mean', 'high-group-mean']),
  /** Absent for a statistic of the whole test. */
  item: z.string().optional(),
  observed: z.number(),
  /** The central 95% of the replications. */
  lower: z.number(),
  upper: z.number(),
  /** The proportion of replications above the observed value. A value near 0 or 1 indicates misfit. */
  p: z.number(),
});

/** The diagnostics and thinned draws that an MCMC calibration stores. */
export const posteriorSchema = z.object({
  /** The number of divergent transitions after warm-up. */
  divergences: z.number().int(),
  /** The worst value over all parameters. Absent if some parameter's draws are constant. */
  rhat: z.number().optional(),
  essBulk: z.number().optional(),
  essTail: z.number().optional(),
  chains: z.array(z.object({ stepSize: z.number(), meanSteps: z.number(), divergences: z.number().int() })),
  checks: z.array(predictiveCheckSchema),
  /** A few draws, which scoring averages over. Each has an entry in `populations`, and a row in each item. */
  populations: z.array(z.object({ mean: z.number(), sd: z.number().positive() })).min(1),
  /** The scored items that are not anchors. A row holds a value for each of the item's `parameters`. */
  items: z.array(z.object({ name: z.string(), draws: z.array(z.array(z.number())) })),
});

export type PredictiveCheck = z.output<typeof predictiveCheckSchema>;
export type Posterior = z.output<typeof posteriorSchema>;
