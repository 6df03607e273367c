import * as z from 'zod';

/** One domain's results, with an entry per examinee. All are NaN for an examinee who was given none of its items. */
export interface Subscores {
  name: string;
  rawScore: Float64Array;
  /** The posterior mean and SD, given the answers in all domains. */
  theta: Float64Array;
  se: Float64Array;
  /** An estimate from the domain's own items that is not drawn towards the mean. Group means rest on it. */
  ownTheta: Float64Array;
  /** The weight of `ownTheta` in a group's mean: the reliability of those items for the examinee. Absent means 1. */
  ownWeight?: Float64Array;
  /** 1 or −1 if θ lies significantly above or below that of the examinee's other domains, and otherwise 0. */
  contrast: Float64Array;
}

export const reportedDomainSchema = z.object({
  name: z.string(),
  reliability: z.number(),
  /** Whether the domain's own items predict it better than the overall score does. Only then do examinees get it. */
  addsValue: z.boolean(),
});

export const subscoreResultSchema = z.object({
  domain: z.string(),
  rawScore: z.number().nullable(),
  scaleScore: z.number().nullable(),
  scaleSe: z.number().nullable(),
  /** Null unless the domain adds value, and differs from the examinee's others by more than its error. */
  contrast: z.enum(['strength', 'weakness']).nullable(),
});

/** A group's results in one domain. The statistics are null if under 10 of a larger group were given its items. */
export const domainFiguresSchema = z.object({
  domain: z.string(),
  scored: z.int(),
  /** The sum of the sampling weights, or else `scored`. */
  totalWeight: z.number(),
  meanScaleScore: z.number().nullable(),
  meanSe: z.number().nullable(),
  meanRawScore: z.number().nullable(),
});

export type SubscoreResult = z.output<typeof subscoreResultSchema>;
export type DomainFigures = z.output<typeof domainFiguresSchema>;
