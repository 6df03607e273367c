import type { FittedItem } from '@itemwise/model';
import type { Answers } from '../e-step/answers';
import { sumOverAnswers } from '../e-step/joint-sums';
import { type ExamineeLikelihoods, StatisticLikelihoods, TableLikelihoods } from '../e-step/examinee-likelihoods';
import { appendOmissionCategories } from '../e-step/omission-category';
import { computeEapAbilities } from '../e-step/posterior-loop';
import { TablePosterior } from '../e-step/table-posterior';
import { createQuadratureGrid, type QuadratureGrid } from '../e-step/quadrature-grid';
import { type ItemTable, tabulateItem } from '../e-step/item-table';
import {
  type Abilities,
  computeScoringSlopes,
  getOmissionWeights,
  joinResponsesForScoring,
  type ScoringScale,
  standardizeItems,
} from './scoring-scale';

/** Scoring uses a lower truncation threshold and a finer grid than calibration. Quadrature errors stay below 10⁻⁹. */
const SCORING_TRUNCATION_THRESHOLD = 1e-12;
const SCORING_GRID_DENSITY = 1.2;

/** EAP scoring (Bock & Mislevy, 1982). The grid depends only on the calibration, so scores are batch-independent. */
export class AbilityPosteriors {
  /** On the standard scale: θ = mean + sd·node. */
  readonly grid: QuadratureGrid;
  readonly tables: ItemTable[];
  private readonly items: FittedItem[];
  private readonly tablePosterior = new TablePosterior(SCORING_TRUNCATION_THRESHOLD);

  constructor(readonly scale: ScoringScale) {
    this.items = standardizeItems(scale);
    this.grid = createQuadratureGrid(this.items, scale.forms, SCORING_GRID_DENSITY);
    this.tables = this.items.map((item) => tabulateItem(item, this.grid));
  }

  /**
   * Returns the examinees' likelihoods on `grid`, valid until the next call. On log-linear items, `statisticOverrides`
   * replace the sufficient statistics of `answers`.
   */
  createLikelihoods(answers: Answers, statisticOverrides?: Float64Array): ExamineeLikelihoods {
    const { scale, items, tables } = this;
    if (statisticOverrides || (!scale.hasIndividualForms && items.every(({ model }) => model.logLinear))) {
      const statistics =
        statisticOverrides?.slice() ??
        sumOverAnswers(
          joinResponsesForScoring(answers, scale),
          scale.items.map((item) => computeScoringSlopes(item, scale)),
        );
      const { sd } = scale.population;
      for (let i = 0; i < statistics.length; i++) statistics[i] *= sd;
      return new StatisticLikelihoods(answers, statistics, tables, SCORING_TRUNCATION_THRESHOLD);
    }
    const omissionWeights = items.map((item) => getOmissionWeights(item, scale));
    const probabilities = appendOmissionCategories(tables, omissionWeights, this.grid).map(
      (table) => table.probabilities,
    );
    return new TableLikelihoods(
      joinResponsesForScoring(answers, scale),
      { probabilities, logConcave: items.every(({ model }) => model.logConcave) },
      { posterior: this.tablePosterior, includeEmpty: true },
    );
  }

  /** Returns each examinee's posterior mean and SD, on the reporting scale. */
  estimateEap(answers: Answers, statisticOverrides?: Float64Array): Abilities {
    return computeEapAbilities(this.createLikelihoods(answers, statisticOverrides), this.grid, this.scale.population);
  }
}
