import { INVALID } from '@itemwise/responses';
import { type Control, reportProgressAndYield } from '@itemwise/schemas';
import { type Answers, getChunkPriorIndex, listPopulations } from '../e-step/answers';
import { appendOmissionCategories } from '../e-step/omission-category';
import { createNormalPrior } from '../e-step/quadrature-grid';
import { splitIntoChunks } from '../e-step/e-step';
import { joinResponses } from '../e-step/joint-responses';
import { TableLikelihoods } from '../e-step/examinee-likelihoods';
import { forEachPosterior, type PosteriorVisitor } from '../e-step/posterior-loop';
import { TablePosterior } from '../e-step/table-posterior';
import type { EmFit } from '../calibration/fit-by-em';
import { tabulateItem } from '../e-step/item-table';
import { ClusterInformation, clusterPosteriors } from './posterior-clusters';
import { allocateProjections, type ScoreProjections, ScoreProjector } from './score-projection';

/** On smaller data clusters save little, and on a shorter test the shapes of their posteriors differ too much. */
const MIN_SIZE_TO_CLUSTER = { examinees: 5000, itemsPerExaminee: 20 };
const EXAMINEES_PER_YIELD = 2048;

function isLargeEnoughToCluster({ examineeForms: { length: examineeCount }, cells }: Answers): boolean {
  return (
    examineeCount >= MIN_SIZE_TO_CLUSTER.examinees &&
    cells.length >= MIN_SIZE_TO_CLUSTER.itemsPerExaminee * examineeCount
  );
}

/** Returns each item's offset in the concatenation of all items' values. The last entry is the total length. */
export function computeValueOffsets({ space }: EmFit): Uint32Array {
  const starts = new Uint32Array(space.items.length + 1);
  for (const [j, { offsets }] of space.items.entries()) starts[j + 1] = starts[j] + offsets.length;
  return starts;
}

/** Subtracts `weight` times the outer products from the lower triangle of `matrix`, within the [start, end) pairs of `runs`. */
function subtractOuterProducts(
  matrix: Float64Array,
  [u1, u2, u3]: ScoreProjections,
  runs: readonly number[],
  weight: number,
): void {
  for (let run = 0; run < runs.length; run += 2) {
    for (let a = runs[run]; a < runs[run + 1]; a++) {
      const row = a * u1.length;
      const a1 = weight * u1[a];
      const a2 = weight * u2[a];
      const a3 = weight * u3[a];
      for (let otherRun = 0; otherRun <= run; otherRun += 2) {
        const end = otherRun < run ? runs[otherRun + 1] : a + 1;
        for (let b = runs[otherRun]; b < end; b++) matrix[(row + b) | 0] -= a1 * u1[b] + a2 * u2[b] + a3 * u3[b];
      }
    }
  }
}

/** Returns a visitor that subtracts one examinee's missing information from the lower triangle of `matrix`. */
function createExamineeSubtractor(
  matrix: Float64Array,
  { forms, examineeForms, offsets, cells, weights }: Answers,
  projector: ScoreProjector,
  starts: Uint32Array,
): PosteriorVisitor {
  const projections = allocateProjections(starts[starts.length - 1]);
  return (i, posterior) => {
    const form = forms[examineeForms[i]];
    const maxDegree = projector.loadPosterior(posterior);
    for (let degree = 1; degree < maxDegree; degree += 3) {
      // The values of consecutive answered items form one run.
      const runs: number[] = [];
      for (let k = 0; k < form.length; k++) {
        const j = form[k];
        const c = cells[offsets[i] + k];
        if (c >= INVALID) continue;
        projector.projectScore(j, c, degree, projections, starts[j]);
        if (runs.at(-1) === starts[j]) runs[runs.length - 1] = starts[j + 1];
        else runs.push(starts[j], starts[j + 1]);
      }
      subtractOuterProducts(matrix, projections, runs, weights ? weights[i] : 1);
    }
  };
}

/**
 * Subtracts the missing information, the posterior covariance of the complete-data score summed over examinees, from the
 * lower triangle of `matrix`. Its rows and columns are the items' values, at `computeValueOffsets(fit)`.
 */
export async function subtractMissingInformation(
  matrix: Float64Array,
  fit: EmFit,
  control: Control,
  useClusters: boolean = isLargeEnoughToCluster(fit.answers),
): Promise<void> {
  const { space, grid, answers } = fit;
  const items = space.getItemValues(fit.point).map((values, j) => ({ model: space.items[j].model, values }));
  const tables = items.map((item) => tabulateItem(item, grid));
  const probabilities = appendOmissionCategories(tables, answers.omissionWeights, grid).map(
    (table) => table.probabilities,
  );
  const categoryCounts = probabilities.map((table) => table.length / grid.nodes.length);
  const logConcave = items.every(({ model }) => model.logConcave);
  const starts = computeValueOffsets(fit);
  const projector = new ScoreProjector(items, grid.nodes, answers.omissionWeights);
  const clusterInformation = new ClusterInformation(projector, grid.nodes, categoryCounts, starts);
  const posterior = new TablePosterior(1e-9);

  let processedCount = 0;
  const reportProgress = (examineeCount: number): Promise<void> => {
    processedCount += examineeCount;
    return reportProgressAndYield(control, 'Standard errors', processedCount / answers.examineeForms.length);
  };
  for (const chunk of splitIntoChunks(answers)) {
    const prior = createNormalPrior(grid, listPopulations(chunk)[getChunkPriorIndex(chunk)]);
    const likelihoods = new TableLikelihoods(
      joinResponses(chunk, categoryCounts),
      { probabilities, logConcave },
      { posterior },
    );
    const minClusterSize = useClusters ? clusterInformation.computeMinClusterSize(chunk) : Infinity;
    let { examinees } = likelihoods;
    if (minClusterSize * chunk.forms.length < examinees.length) {
      const clusters = clusterPosteriors(chunk, likelihoods, prior);
      for (const cluster of clusters.filter(({ examinees }) => examinees.length >= minClusterSize)) {
        clusterInformation.subtractCluster(matrix, chunk, cluster);
        await reportProgress(cluster.examinees.length);
      }
      examinees = Uint32Array.from(
        clusters.flatMap(({ examinees }) => (examinees.length < minClusterSize ? examinees : [])),
      );
    }
    const subtractExaminee = createExamineeSubtractor(matrix, chunk, projector, starts);
    for (let start = 0; start < examinees.length; start += EXAMINEES_PER_YIELD) {
      const batch = examinees.subarray(start, start + EXAMINEES_PER_YIELD);
      forEachPosterior(likelihoods, prior, subtractExaminee, batch);
      await reportProgress(batch.length);
    }
  }
}
