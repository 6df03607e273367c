import { collapseKeyedItem, collapseKeyedResponses, type FittedItem } from '@itemwise/model';
import { hasAnyAnswer, INVALID, OMITTED, recodeResponses, type Responses } from '@itemwise/responses';
import type { CalibratedItem, Calibration, DomainModel, OmitCredit } from '@itemwise/schemas';
import type { Answers } from '../e-step/answers';
import { recodeOmissions } from '../e-step/omission-category';
import { createScoringScale } from '../scoring/calibration-scale';
import { getScoringBlockLimits } from '../scoring/scoring-scale';
import { type DomainAnswers, splitByDomain } from './domain-answers';
import {
  computeGridHalfWidth,
  createDomainGrid,
  createDomainLikelihoods,
  type DomainDesign,
  tabulateItems,
} from './domain-tables';
import { type DomainPosterior, ExpectationPropagation } from './expectation-propagation';

export interface DomainScoringSettings {
  /** By default, the calibration's. */
  omitCredit?: OmitCredit;
}

export function requireDomainModel({ domainModel }: Calibration): DomainModel {
  if (!domainModel) throw new Error('Expected a calibration with a domainModel; received one without.');
  return domainModel;
}

/** The calibration's items that have a domain, in its order and with their parameters in the domain model. */
export function listDomainItems(calibration: Calibration): { item: CalibratedItem; domainIndex: number }[] {
  const entryByName = new Map(
    requireDomainModel(calibration).domains.flatMap(({ items }, domainIndex) =>
      items.map(({ name, parameters }) => [name, { parameters, domainIndex }]),
    ),
  );
  return calibration.items.flatMap((item) => {
    const entry = item.status === 'scored' ? entryByName.get(item.name) : undefined;
    return entry ? { item: { ...item, parameters: entry.parameters }, domainIndex: entry.domainIndex } : [];
  });
}

/** Recodes `responses` to `items`. Every blank counts under `omitCredit`, unless the examinee has no answers at all. */
function recodeForScoring(responses: Responses, items: CalibratedItem[], omitCredit: OmitCredit): Answers {
  const answers = collapseKeyedResponses(recodeResponses(responses, items));
  const { offsets } = answers;
  if (!answers.cells.includes(OMITTED) && !answers.cells.includes(INVALID)) return answers;
  const cells = answers.cells.map((cell) => Math.min(cell, INVALID));
  for (let i = 0; i < offsets.length - 1; i++)
    if (!hasAnyAnswer(responses, i)) cells.fill(OMITTED, offsets[i], offsets[i + 1]);
  return recodeOmissions({ ...answers, cells }, items, omitCredit);
}

/** Examinees' posteriors under a calibration's domain model, on the reporting scale, for any normal prior. */
export class DomainPosteriors {
  private readonly items: readonly FittedItem[];
  private readonly design: DomainDesign;
  private readonly domains: DomainAnswers[];
  private readonly omissionWeights: Answers['omissionWeights'];
  private readonly halfWidth: number;
  private propagation!: ExpectationPropagation;

  constructor(
    responses: Responses,
    calibration: Calibration,
    { omitCredit = calibration.settings.omitCredit }: DomainScoringSettings = {},
  ) {
    const { means, covariance } = requireDomainModel(calibration);
    const entries = listDomainItems(calibration);
    const items = entries.map(({ item }) => item);
    const scale = createScoringScale(calibration, omitCredit, items.map(collapseKeyedItem));
    const domainItems = means.map((_, d) => [...items.keys()].filter((j) => entries[j].domainIndex === d));
    const answers = recodeForScoring(responses, items, omitCredit);
    const models = scale.items.map(({ model }) => model);
    this.items = scale.items;
    this.design = { domainItems, forms: scale.forms ?? [[...items.keys()]] };
    this.domains = splitByDomain(answers, models, domainItems, getScoringBlockLimits(scale)[0]);
    this.omissionWeights = answers.omissionWeights;
    this.halfWidth = computeGridHalfWidth(
      means,
      covariance.map((row, d) => Math.sqrt(row[d])),
    );
    this.setCovariance(Float64Array.from(covariance.flat()));
  }

  /** Replaces the prior's covariance, which starts as the domain model's. It must be row-major and positive definite. */
  setCovariance(covariance: Float64Array): void {
    const grid = createDomainGrid(this.items, this.design, covariance, this.halfWidth);
    const likelihoods = createDomainLikelihoods(
      this.domains,
      tabulateItems(this.items, this.omissionWeights, grid),
      grid,
    );
    this.propagation = new ExpectationPropagation(likelihoods, covariance.slice(), grid.spacing);
  }

  /** Returns examinee i's posterior, which the next call overwrites. Without answers, it is the prior. */
  computePosterior(i: number, priorMean: ArrayLike<number>): DomainPosterior {
    const { propagation } = this;
    propagation.selectExaminee(i, priorMean);
    propagation.converge();
    return propagation;
  }
}
