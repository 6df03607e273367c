import { mapInParallel, resolveThreadFile } from '@itemwise/parallel';
import type { Responses } from '@itemwise/responses';
import type { Calibration, Control } from '@itemwise/schemas';
import { type SampledCalibration, summarizeChains } from './summarize-chains';
import { type ChainPlan, planChains } from './plan';
import { type ChainDraws, runChain, SAMPLING_STAGE } from './run-chain';

export interface ChainThreadData {
  responses: Responses;
  plan: ChainPlan;
}

function runChains(responses: Responses, plan: ChainPlan, control: Control): Promise<ChainDraws[]> {
  return mapInParallel(
    {
      file: resolveThreadFile('chain'),
      workerData: { responses, plan } satisfies ChainThreadData,
      runTask: (chain, chainControl) => runChain(responses, plan, chain, chainControl),
      stage: SAMPLING_STAGE,
    },
    Array.from({ length: plan.chains }, (_, chain) => chain),
    control,
  );
}

/** Samples the posterior, preconditioned at the calibration `mode`. The draws do not depend on the thread count. */
export async function sampleCalibration(
  responses: Responses,
  mode: Calibration,
  control: Control = {},
): Promise<SampledCalibration> {
  const plan = planChains(mode);
  return summarizeChains(responses, plan, await runChains(responses, plan, control), control);
}
