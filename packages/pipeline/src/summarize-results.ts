import { summariseProfiles } from '@itemwise/classification';
import { describeScores } from '@itemwise/estimation';
import type { DiagnosisModel, DiagnosisSettingsInput, DiagnosisSummary, Profiles, Scores } from '@itemwise/schemas';
import type { PlannedResults } from './plan';
import { ResultAccumulator, type ScaledSummary, type ScaledSummaryPlan } from './result-accumulator';
import type { BatchResults } from './score-batch';

/** The steps of `summarizeResults`. An absent step is skipped. */
export interface SummaryPlan {
  /** Describes the batches' `scores`. */
  scoreDescription?: true;
  /** Summarises the batches' `scaled` results. */
  scaled?: ScaledSummaryPlan;
  /** Summarises the batches' `profiles`. By default, `columns` are those that the model was fitted with. */
  diagnosis?: { model: DiagnosisModel; columns?: Pick<DiagnosisSettingsInput, 'group' | 'weight'> };
}

export interface ResultSummary {
  scoreDescription: string;
  scaled: ScaledSummary;
  diagnosis: { model: DiagnosisModel; summary: DiagnosisSummary };
}

type DescribedScores = Parameters<typeof describeScores>[0];

/** Copies the columns, because they may be views that would keep a whole batch in memory. */
function copyDescribedScores(
  { estimator, status, theta, se, omitted, invalid }: Scores,
  scaled?: BatchResults['scaled'],
): DescribedScores {
  return {
    estimator,
    status: status.map((scoreStatus, i) => (scaled?.status[i] === 'too-few-answers' ? 'too-few-answers' : scoreStatus)),
    theta: theta.slice(),
    se: se.slice(),
    omitted: omitted.slice(),
    invalid: invalid.slice(),
  };
}

function concatenateScores(batches: DescribedScores[]): DescribedScores {
  const status = batches.flatMap((batch) => batch.status);
  const concatenate = (name: 'theta' | 'se' | 'omitted' | 'invalid'): Float64Array => {
    const column = new Float64Array(status.length);
    let offset = 0;
    for (const batch of batches) {
      column.set(batch[name], offset);
      offset += batch[name].length;
    }
    return column;
  };
  return {
    estimator: batches[0].estimator,
    status,
    theta: concatenate('theta'),
    se: concatenate('se'),
    omitted: concatenate('omitted'),
    invalid: concatenate('invalid'),
  };
}

/** Summarises the results of one or more calls of `scoreBatch`, in one pass that holds one batch at a time. */
export async function summarizeResults<const Plan extends SummaryPlan>(
  batches: Iterable<Partial<BatchResults>> | AsyncIterable<Partial<BatchResults>>,
  plan: Plan,
): Promise<PlannedResults<Plan, ResultSummary>> {
  const accumulator = plan.scaled && new ResultAccumulator(plan.scaled);
  const describedScores: DescribedScores[] = [];
  const accumulateBatch = ({ scores, scaled }: Partial<BatchResults>): void => {
    if (scaled) accumulator?.add(scaled);
    if (scores && plan.scoreDescription) describedScores.push(copyDescribedScores(scores, scaled));
  };
  async function* accumulateAndYieldProfiles(): AsyncGenerator<Profiles> {
    for await (const batch of batches) {
      accumulateBatch(batch);
      if (batch.profiles) yield batch.profiles;
    }
  }

  const summary: Partial<ResultSummary> = {};
  if (plan.diagnosis) {
    const { model, columns } = plan.diagnosis;
    summary.diagnosis = { model, summary: await summariseProfiles(model, accumulateAndYieldProfiles(), columns) };
  } else {
    for await (const batch of batches) accumulateBatch(batch);
  }
  if (plan.scoreDescription) summary.scoreDescription = describeScores(concatenateScores(describedScores));
  summary.scaled = accumulator?.getSummary();
  return summary as PlannedResults<Plan, ResultSummary>;
}
