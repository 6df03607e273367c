import { calibrate } from '@itemwise/estimation';
import {
  computeAgreementRates,
  ensureDomainModel,
  fitDiagnosis,
  runClassifiers,
  validateQMatrix,
} from '@itemwise/classification';
import { createRandom, mean, type Random, sum } from '@itemwise/numerics';
import type { Classifier, QMatrix } from '@itemwise/schemas';
import { type DiagnosisSimulationInput, simulateDiagnosis } from './simulate';

/** One data set of a study. It has its own random stream, so results are independent of thread scheduling. */
export interface Replication {
  data: DiagnosisSimulationInput;
  seed: number;
  stream: number;
}

export interface ClassifierResult {
  cpcr: number;
  aamr: number;
  /** The CPCR estimated by the latent class model, without the true profiles. */
  estimated: number;
}

export async function classifyReplication(
  task: Replication & { classifiers: Classifier[] },
): Promise<ClassifierResult[]> {
  const random = createRandom(task.seed, task.stream);
  const { responses, definition, levels } = simulateDiagnosis(task.data, random);
  const { calibration: overall } = await calibrate(responses, { standardErrors: false, threads: 1 });
  const calibration = task.classifiers.includes('gdd-domains')
    ? await ensureDomainModel(responses, overall, definition.qMatrix, { threads: 1 })
    : overall;
  const model = await fitDiagnosis(responses, definition, { compare: false, threads: 1 });
  const { classifications } = await runClassifiers(responses, { ...model, calibration }, task.classifiers, {
    random,
    threads: 1,
  });
  return classifications.map(({ classifier, lowest, probability = [] }) => {
    const { profile, attributes } = computeAgreementRates(lowest, levels);
    const optimism = classifier === 'likelihood' ? (model.optimism?.profile ?? 0) : 0;
    return { cpcr: profile, aamr: mean(attributes), estimated: mean(probability) - optimism };
  });
}

/** Changes `proportion` of the entries to another level, keeping every row nonzero and every attribute's top level. */
export function perturbQMatrix({ attributes, rows }: QMatrix, proportion: number, random: Random): QMatrix {
  const levels = rows.map((row) => [...row.levels]);
  const topLevels = attributes.map((_, k) => Math.max(...levels.map((row) => row[k])));
  let remainingCount = Math.round(proportion * rows.length * attributes.length);
  for (const entry of random.permutation(rows.length * attributes.length)) {
    if (remainingCount === 0) break;
    const j = Math.floor(entry / attributes.length);
    const k = entry % attributes.length;
    const level = levels[j][k];
    levels[j][k] = (level + 1 + random.integer(topLevels[k])) % (topLevels[k] + 1);
    if (sum(levels[j]) > 0 && levels.some((row) => row[k] === topLevels[k])) remainingCount--;
    else levels[j][k] = level;
  }
  return { attributes, rows: rows.map(({ item }, j) => ({ item, levels: levels[j] })) };
}

/** Counts of Q entries. */
export interface ValidationResult {
  falsified: number;
  found: number;
  /** Detected entries whose suggested value is the true value. */
  restored: number;
  sound: number;
  flagged: number;
}

export async function validateReplication(task: Replication & { falsified: number }): Promise<ValidationResult> {
  const random = createRandom(task.seed, task.stream);
  const { responses, definition } = simulateDiagnosis(task.data, random);
  const qMatrix = perturbQMatrix(definition.qMatrix, task.falsified, random);
  const { suggested } = await validateQMatrix(responses, { ...definition, qMatrix });
  const [truth, stated, result] = [definition.qMatrix, qMatrix, suggested].map(({ rows }) =>
    rows.flatMap((row) => row.levels),
  );
  const misspecifiedEntries = [...truth.keys()].filter((e) => stated[e] !== truth[e]);
  const found = misspecifiedEntries.filter((e) => result[e] !== stated[e]).length;
  return {
    falsified: misspecifiedEntries.length,
    found,
    restored: misspecifiedEntries.filter((e) => result[e] === truth[e]).length,
    sound: truth.length - misspecifiedEntries.length,
    flagged: result.filter((level, e) => level !== stated[e]).length - found,
  };
}
