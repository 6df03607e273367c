import { getItemsAtPoint } from './posterior-target';
import { runPredictiveChecks } from './predictive-checks';
import { clamp, createRandom, type DrawSummary, sum, summarizeDraws } from '@itemwise/numerics';
import { recodeResponses, type Responses, tallyItems } from '@itemwise/responses';
import {
  type Calibration,
  type Control,
  createWarningFields,
  type Estimate,
  listWarnings,
  type OutputTable,
  type Posterior,
  type PredictiveCheck,
  reportProgressAndYield,
} from '@itemwise/schemas';
import { computeLinkErrors } from '../linking/anchors';
import { computeLogLikelihood } from '../calibration/log-likelihood';
import { assessConvergence, type NamedSummary } from './convergence';
import { type ChainPlan, createSampledStages, type SampledStage } from './plan';
import { computeReportedDraws, listStagePoints, selectMeanMatchedPoints, selectThinnedIndices } from './reported-draws';
import type { ChainDraws } from './run-chain';

export interface SampledCalibration {
  calibration: Calibration;
  /** A row for each draw, and a column for each parameter, as R's `posterior` package reads them. */
  draws: OutputTable;
}

const REPLICATION_COUNT = 200;
/** A calibration stores as many draws for scoring as fit in `values` numbers, clamped to [`minDraws`, `maxDraws`]. */
const SCORING_DRAW_LIMITS = { values: 150_000, minDraws: 20, maxDraws: 50 };
/** A parameter with a smaller SD is constant up to rounding, like the slope that `pcm` items share with anchors. */
const MAX_CONSTANT_SD = 1e-12;

function toEstimate(name: string, { mean, sd, lower, upper, ...diagnostics }: DrawSummary): Estimate {
  const finiteDiagnostics = Object.entries(diagnostics).filter(
    ([, value]) => sd > MAX_CONSTANT_SD && Number.isFinite(value),
  );
  return { name, estimate: mean, se: sd, lower, upper, ...Object.fromEntries(finiteDiagnostics) };
}

function selectScoringDraws(
  stage: SampledStage,
  points: readonly Float64Array[],
): Pick<Posterior, 'populations' | 'items'> {
  const { space, retainedItems } = stage;
  const selected = selectMeanMatchedPoints(
    stage,
    points,
    clamp(
      Math.floor(SCORING_DRAW_LIMITS.values / space.size),
      SCORING_DRAW_LIMITS.minDraws,
      SCORING_DRAW_LIMITS.maxDraws,
    ),
  );
  return {
    populations: selected.map((point) => space.getPopulation(point)),
    items: retainedItems.map((k) => {
      const columns = computeReportedDraws(stage, selected, k);
      const draws = selected.map((_, n) => columns.map((column) => Number(column[n].toPrecision(7))));
      return { name: space.items[k].model.item.name, draws };
    }),
  };
}

/** Runs the predictive checks of each item in the first stage that includes it, and the test-level checks in stage 0. */
async function checkStages(
  stages: readonly SampledStage[],
  points: readonly Float64Array[][],
  { settings, items }: Calibration,
  control: Control,
): Promise<PredictiveCheck[]> {
  const random = createRandom(settings.seed);
  const pretest = new Set(items.filter(({ status }) => status === 'pretest').map(({ name }) => name));
  const checks: PredictiveCheck[] = [];
  for (const [s, { answers, space }] of stages.entries()) {
    const draws = selectThinnedIndices(points[s].length, REPLICATION_COUNT).map((n) =>
      getItemsAtPoint(space, points[s][n]),
    );
    const stageChecks = await runPredictiveChecks(answers, draws, random, control);
    checks.push(...stageChecks.filter(({ item }) => s === 0 || (item !== undefined && pretest.has(item))));
  }
  return checks;
}

/** The `.chain`, `.iteration` and `.draw` columns. */
function createIndexColumns(chains: readonly ChainDraws[], draws: number): OutputTable {
  const createColumn = (name: string, value: (n: number) => number): OutputTable[number] => ({
    name,
    values: Uint32Array.from({ length: chains.length * draws }, (_, n) => value(n)),
  });
  return [
    createColumn('.chain', (n) => Math.floor(n / draws) + 1),
    createColumn('.iteration', (n) => (n % draws) + 1),
    createColumn('.draw', (n) => n + 1),
  ];
}

/** Step 3 of 3: computes the posterior's summaries and checks from all chains of the plan, in any order. */
export async function summarizeChains(
  responses: Responses,
  { mode }: ChainPlan,
  unorderedChains: readonly ChainDraws[],
  control: Control = {},
): Promise<SampledCalibration> {
  const { settings } = mode;
  const chains = unorderedChains.toSorted((left, right) => left.chain - right.chain);
  if (chains.length !== settings.chains || chains.some(({ chain }, c) => chain !== c)) {
    throw new Error(
      `Expected chain indices 0 to ${settings.chains - 1} once each; received [${chains.map(({ chain }) => chain).join(', ')}].`,
    );
  }
  const stages = createSampledStages(responses, mode);
  const points = stages.map((stage, s) =>
    listStagePoints(
      stage,
      chains.map((chain) => chain.stages[s]),
    ),
  );
  const [{ space }] = stages;

  const draws = createIndexColumns(chains, settings.draws);
  const summaries: NamedSummary[] = [];
  const recordParameter = (name: string, values: Float64Array): DrawSummary => {
    const summary = summarizeDraws(values, chains.length);
    draws.push({ name, values });
    if (summary.sd > MAX_CONSTANT_SD) summaries.push({ name, ...summary });
    return summary;
  };

  let { population, link } = mode;
  if (space.linked) {
    const [mean, sd] = (['mean', 'sd'] as const).map((name) =>
      recordParameter(
        `population_${name}`,
        Float64Array.from(points[0], (point) => space.getPopulation(point)[name]),
      ),
    );
    population = { mean: mean.mean, sd: sd.mean };
    const tallies = tallyItems(recodeResponses(responses, mode.items));
    link &&= { ...link, ...computeLinkErrors(mode.items, tallies, { mean: mean.sd, sd: sd.sd }) };
  }

  const items = [...mode.items];
  for (const [s, stage] of stages.entries()) {
    for (const k of stage.retainedItems) {
      await reportProgressAndYield(control, 'Summarising draws', stage.indices[k] / items.length);
      const item = items[stage.indices[k]];
      const columns = computeReportedDraws(stage, points[s], k);
      const parameters = item.parameters.map((parameter, p) =>
        parameter.held === 'reference'
          ? parameter
          : toEstimate(parameter.name, recordParameter(`${parameter.name}[${item.name}]`, columns[p])),
      );
      items[stage.indices[k]] = { ...item, parameters };
    }
  }

  const sampler = chains.map(({ stages: chainStages }) => ({
    stepSize: chainStages[0].stepSize,
    meanSteps: chainStages[0].steps / settings.draws,
    divergences: sum(chainStages.map((stage) => stage.divergences)),
  }));
  const divergences = sum(sampler.map((chain) => chain.divergences));
  const convergence = assessConvergence(summaries, divergences, stages.length * points[0].length);
  const posterior: Posterior = {
    divergences,
    ...convergence.worst,
    chains: sampler,
    checks: await checkStages(stages, points, mode, control),
    ...selectScoringDraws(stages[0], points[0]),
  };
  const calibration: Calibration = {
    ...mode,
    converged: mode.converged && convergence.mixed,
    logLikelihood: computeLogLikelihood(responses, { ...mode, items, population }),
    population,
    ...(link && { link }),
    items,
    ...createWarningFields([...listWarnings(mode), ...convergence.warnings]),
    posterior,
  };
  return { calibration, draws };
}
