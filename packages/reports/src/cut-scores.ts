import { type Cut, formatDecimal, type Scale } from '@itemwise/schemas';

/** Formats the lowest reportable score that reaches `cut`: a cut of 467.4 on a scale of integers gives "468". */
export function formatCutScore({ score }: Pick<Cut, 'score'>, { decimals }: Pick<Scale, 'decimals'>): string {
  const rounded = Number(score.toFixed(decimals));
  return formatDecimal(rounded >= score ? rounded : rounded + 10 ** -decimals, decimals);
}
