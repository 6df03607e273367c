import { sortIndicesByKey } from '@itemwise/numerics';
import type { Answers } from './answers';
import type { GridPosterior } from './grid-posterior';
import type { ItemTable } from './item-table';
import type { JointResponses } from './joint-responses';
import { sumOverAnswers } from './joint-sums';
import type { GridPrior } from './quadrature-grid';
import { NO_OMISSIONS, StatisticPosterior } from './statistic-posterior';
import { type LatentTables, TablePosterior } from './table-posterior';

/** The likelihood functions of a set of examinees on a grid, independent of any prior. See `forEachPosterior`. */
export interface ExamineeLikelihoods {
  readonly examineeCount: number;
  /** Indices of the examinees that have a posterior, in the order that is fastest to compute. */
  readonly examinees: Uint32Array;
  /** Selects the prior for `computePosterior`, and returns the object that each call of it overwrites. */
  loadPrior(prior: GridPrior): GridPosterior;
  /** Computes examinee i's posterior. Returns the log marginal likelihood, up to a term that is free of the prior. */
  computePosterior(i: number): number;
}

/** Likelihoods on log-linear items, which depend on an examinee only through the form and the sufficient statistic. */
export class StatisticLikelihoods implements ExamineeLikelihoods {
  readonly examineeCount: number;
  readonly examinees: Uint32Array;
  private posterior!: StatisticPosterior;
  private loadedForm = -1;

  /** `statistics[i]` is examinee i's sufficient statistic over the whole form, on the scale of `tables`. */
  constructor(
    private readonly answers: Pick<Answers, 'forms' | 'examineeForms'>,
    private readonly statistics: Float64Array,
    private readonly tables: readonly ItemTable[],
    private readonly truncationThreshold?: number,
  ) {
    this.examineeCount = answers.examineeForms.length;
    this.examinees = sortIndicesByKey(answers.examineeForms, answers.forms.length).order;
  }

  loadPrior(prior: GridPrior): GridPosterior {
    this.posterior = new StatisticPosterior(prior, this.tables, this.truncationThreshold);
    this.loadedForm = -1;
    return this.posterior;
  }

  computePosterior(i: number): number {
    const form = this.answers.examineeForms[i];
    if (form !== this.loadedForm) {
      this.posterior.loadForm(this.answers.forms[form]);
      this.loadedForm = form;
    }
    return this.posterior.computePosterior(this.statistics[i], NO_OMISSIONS);
  }
}

export interface TableLikelihoodOptions {
  /** Supplies the truncation threshold and reusable buffers. Only one set of likelihoods may use it at a time. */
  posterior?: TablePosterior;
  /** Whether examinees with no responses are included. Their posterior is the prior. */
  includeEmpty?: boolean;
}

/** Likelihoods on any item models, from a table of joint responses. */
export class TableLikelihoods implements ExamineeLikelihoods {
  readonly examineeCount: number;
  examinees: Uint32Array;
  private readonly posterior: TablePosterior;
  /** Each examinee's posterior mode, as a node index, when it was last computed. */
  private readonly modes: Uint32Array;
  private loadedPrior: GridPrior | undefined;
  private logScales: Float64Array | undefined;
  private isSorted = false;

  constructor(
    private readonly joint: JointResponses,
    private readonly tables: Omit<LatentTables, 'prior'>,
    { posterior = new TablePosterior(), includeEmpty = false }: TableLikelihoodOptions = {},
  ) {
    const { starts } = joint;
    this.examineeCount = starts.length - 1;
    this.posterior = posterior;
    this.modes = new Uint32Array(this.examineeCount);
    const examinees = new Uint32Array(this.examineeCount);
    let includedCount = 0;
    for (let i = 0; i < examinees.length; i++) {
      if (includeEmpty || starts[i] < starts[i + 1]) examinees[includedCount++] = i;
    }
    this.examinees = examinees.subarray(0, includedCount);
  }

  loadPrior(prior: GridPrior): GridPosterior {
    if (prior !== this.loadedPrior) this.posterior.load(this.joint, { ...this.tables, prior: prior.weights });
    this.loadedPrior = prior;
    return this.posterior;
  }

  computePosterior(i: number): number {
    const scaledLogLikelihood = this.posterior.computePosterior(i);
    this.modes[i] = this.posterior.mode;
    return scaledLogLikelihood;
  }

  /** Returns the term that `computePosterior(i)` leaves out of the log marginal likelihood. Needs a loaded prior. */
  getLogScale(i: number): number {
    this.logScales ??= sumOverAnswers(this.joint, this.posterior.table.logScales);
    return this.logScales[i];
  }

  /** Sorts `examinees` by the modes of a completed pass, for cache locality in later ones. Only the first call sorts. */
  sortByMode(): void {
    if (this.isSorted) return;
    const { examinees, modes } = this;
    const keys = examinees.map((i) => modes[i]);
    this.examinees = sortIndicesByKey(keys, this.posterior.weights.length).order.map((n) => examinees[n]);
    this.isSorted = true;
  }
}
