import type { ResultRows } from '@itemwise/database';
import { type ScoreFloor, scoreWithCredit, type ScoringBasis as PipelineBasis } from '@itemwise/pipeline';
import type { Control } from '@itemwise/schemas';
import type { AssembledResponses } from './assemble-responses';

export interface ScoringBasis extends PipelineBasis {
  /** From `holdHarmless`. */
  floors: ScoreFloor[];
}

/** Scores the responses, and labels the results with their rows in the window. */
export async function scoreRows(
  { responses, rows }: AssembledResponses,
  basis: ScoringBasis,
  control: Control,
): Promise<ResultRows> {
  const { scaled, fit } = await scoreWithCredit(responses, basis, basis.floors, control);
  return { rows, ...scaled, fit };
}
