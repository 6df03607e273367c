import * as z from 'zod';
import { mapInParallel, resolveThreadFile } from '@itemwise/parallel';
import type { Control } from '@itemwise/schemas';
import type { StudyCondition } from './conditions';
import type { Replication } from './replication';
import { diagnosisSimulationSchema } from './simulate';

export const replicationSettingsSchema = z.object({
  replications: z.number().int().min(2).max(1000).default(30),
  /** Overrides each condition's sample size. */
  examinees: z.number().int().min(20).max(1_000_000).optional(),
  noise: diagnosisSimulationSchema.shape.noise,
  seed: diagnosisSimulationSchema.shape.seed,
});

/** Runs `job` on every replication of every condition, and returns `results[condition][replication]`. */
export async function runReplications<Extra, Result>(
  job: {
    name: 'classifyReplication' | 'validateReplication' | 'compareRulesReplication' | 'compareOptionsReplication';
    run: (task: Replication & Extra) => Promise<Result>;
    extra: Extra;
  },
  conditions: StudyCondition[],
  { replications, examinees, noise, seed }: z.output<typeof replicationSettingsSchema>,
  control: Control,
): Promise<Result[][]> {
  const tasks = Array.from({ length: conditions.length * replications }, (_, stream) => {
    const { data } = conditions[stream % conditions.length];
    return { data: { ...data, noise, examinees: examinees ?? data.examinees }, seed, stream, ...job.extra };
  });
  const results = await mapInParallel(
    { file: resolveThreadFile('diagnosis-study'), workerData: job.name, runTask: job.run, stage: 'Simulating' },
    tasks,
    control,
  );
  return conditions.map((_, c) => results.filter((_, stream) => stream % conditions.length === c));
}
