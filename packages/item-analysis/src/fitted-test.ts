import {
  type Abilities,
  type Answers,
  computeEapAbilities,
  createNormalPrior,
  createQuadratureGrid,
  estimatePopulation,
  forEachPosterior,
  type GridPosterior,
  joinResponses,
  type QuadratureGrid,
  selectLongestForms,
  TableLikelihoods,
  tabulateItem,
} from '@itemwise/estimation';
import type { FittedItem } from '@itemwise/model';
import type { Population } from '@itemwise/schemas';

export const STANDARD_NORMAL_POPULATION: Population = { mean: 0, sd: 1 };

/** Calibrated items on the standard scale, where the calibration's population is N(0, 1). */
export class FittedTest {
  readonly items: FittedItem[];
  readonly grid: QuadratureGrid;
  /** For each item, `[q·C + c]` is the probability of category c at node q. */
  readonly probabilities: Float64Array[];
  /** Each item's factor in the likelihood of θ: `probabilities` for a scored item, and all 1 for a pretest item. */
  readonly likelihoods: Float64Array[];

  /** `forms` determine the grid's resolution. If absent, the grid is sized for a form that contains every item. */
  constructor(reportedItems: readonly FittedItem[], { mean, sd }: Population, forms?: readonly Uint16Array[]) {
    this.items = reportedItems.map(({ model, values }) => ({ model, values: model.rescale(values, mean, sd) }));
    this.grid = createQuadratureGrid(this.items, forms && selectLongestForms(forms));
    this.probabilities = this.items.map((item) => tabulateItem(item, this.grid).probabilities);
    this.likelihoods = this.probabilities.map((table, j) => (this.isScoredItem(j) ? table : table.map(() => 1)));
  }

  isScoredItem(j: number): boolean {
    return this.items[j].model.item.status === 'scored';
  }
}

/** The ability posteriors of the examinees in `answers`. `OMITTED` and `INVALID` cells are ignored. */
export class ExamineePosteriors {
  private readonly likelihoods: TableLikelihoods;

  constructor(
    readonly test: FittedTest,
    readonly answers: Answers,
    limits?: readonly number[],
  ) {
    const joint = joinResponses(
      answers,
      test.items.map(({ model }) => model.categories),
      { limits },
    );
    this.likelihoods = new TableLikelihoods(joint, {
      probabilities: test.likelihoods,
      logConcave: test.items.every(({ model }) => model.logConcave),
    });
  }

  /** Calls `visit` for each examinee with a response, in unspecified order. The posterior buffer is reused between calls. */
  forEach(population: Population, visit: (i: number, posterior: GridPosterior, logLikelihood: number) => void): void {
    const { likelihoods } = this;
    forEachPosterior(likelihoods, createNormalPrior(this.test.grid, population), (i, posterior, scaledLogLikelihood) =>
      visit(i, posterior, scaledLogLikelihood + likelihoods.getLogScale(i)),
    );
    likelihoods.sortByMode();
  }

  /** EAP estimates and posterior SDs, which are NaN for examinees with no responses. */
  estimateAbilities(population: Population = STANDARD_NORMAL_POPULATION): Abilities {
    const abilities = computeEapAbilities(this.likelihoods, createNormalPrior(this.test.grid, population));
    this.likelihoods.sortByMode();
    return abilities;
  }

  /** The maximum-likelihood normal population. */
  estimatePopulation(): Population {
    return estimatePopulation(this.likelihoods, this.test.grid, this.answers.weights);
  }
}
