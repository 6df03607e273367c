import type { FittedItem } from '@itemwise/model';
import { clamp, dot, sortIndicesByKey } from '@itemwise/numerics';
import type { Estimator, IntervalAbilities } from '@itemwise/schemas';
import type { Answers } from '../e-step/answers';
import type { JointResponses } from '../e-step/joint-responses';
import { sumAtRows } from '../e-step/joint-sums';
import { forEachPosterior } from '../e-step/posterior-loop';
import { AbilityPosteriors } from './eap';
import { allocateAbilities, type EstimatingFunction, RootFinder } from './root-finder';
import { getOmissionWeights, joinResponsesForScoring, type ScoringScale, standardizeItems } from './scoring-scale';

/** Fields tabulated at each node: the log-likelihood's derivative, the estimate's precision, and Warm's J. */
const FIRST_DERIVATIVE = 0;
const PRECISION = 1;
const WARM_J = 2;
const FIELD_COUNT = 3;
/** Minimum bound on |θ| by estimator, in population SDs. The WLE is always finite, so its bound is wider. */
export const MIN_BOUND = { map: 6, ml: 6, wle: 10 };

/** Returns `[(c·Q + q)·FIELD_COUNT + field]`. With `omissionWeights`, the omission category comes last. */
function tabulateDerivatives(
  { model, values }: FittedItem,
  nodes: Float64Array,
  omissionWeights: Float64Array | undefined,
  estimator: Estimator,
): Float64Array {
  const { categories } = model;
  const rowCount = omissionWeights ? categories + 1 : categories;
  const table = new Float64Array(rowCount * nodes.length * FIELD_COUNT);
  const probabilities = new Float64Array(categories);
  const first = new Float64Array(categories);
  const second = new Float64Array(categories);
  nodes.forEach((theta, q) => {
    model.computeProbabilities(values, theta, probabilities);
    model.computeThetaDerivatives(values, theta, first, second);
    let information = 0;
    let warmJ = 0;
    for (let c = 0; c < categories; c++) {
      information += probabilities[c] * first[c] ** 2;
      warmJ += probabilities[c] * first[c] * (second[c] + first[c] ** 2);
    }
    for (let c = 0; c < rowCount; c++) {
      const offset = (c * nodes.length + q) * FIELD_COUNT;
      table[offset + FIRST_DERIVATIVE] = omissionWeights && c === categories ? dot(first, omissionWeights) : first[c];
      const secondDerivative = omissionWeights && c === categories ? dot(second, omissionWeights) : second[c];
      table[offset + PRECISION] = estimator === 'wle' ? information : -secondDerivative;
      table[offset + WARM_J] = warmJ;
    }
  });
  return table;
}

/** Sums one field of the items' tables over an examinee's responses. Each node caches its last sum. */
class FieldSums {
  /** For each node, the field's sum over each row of `joint`. A node is tabulated on first use. */
  private readonly rowTables: (Float64Array | undefined)[];
  private readonly cachedKeys: Int32Array;
  private readonly cachedSums: Float64Array;

  constructor(
    private readonly field: number,
    private readonly nodeCount: number,
    private readonly itemTables: readonly Float64Array[],
    private readonly joint: JointResponses,
  ) {
    this.rowTables = new Array(nodeCount).fill(undefined);
    this.cachedKeys = new Int32Array(nodeCount).fill(-1);
    this.cachedSums = new Float64Array(nodeCount);
  }

  /** Returns examinee i's sum at node q. Examinees with the same `cacheKey` must have the same sum. */
  computeSum(i: number, q: number, cacheKey: number): number {
    if (this.cachedKeys[q] !== cacheKey) {
      const { starts, rows } = this.joint;
      this.cachedSums[q] = sumAtRows(this.rowTables[q] ?? this.tabulateRows(q), rows, starts[i], starts[i + 1]);
      this.cachedKeys[q] = cacheKey;
    }
    return this.cachedSums[q];
  }

  private tabulateRows(q: number): Float64Array {
    const { field, nodeCount, itemTables } = this;
    const { parents, items, categories } = this.joint;
    const table = new Float64Array(parents.length);
    for (let r = 1; r < table.length; r++)
      table[r] = table[parents[r]] + itemTables[items[r]][(categories[r] * nodeCount + q) * FIELD_COUNT + field];
    this.rowTables[q] = table;
    return table;
  }
}

/** The estimating function of one examinee at a time. */
class PatternEstimatingFunction implements EstimatingFunction {
  precision = 0;
  /** Set this to select the examinee. */
  examinee = 0;

  /** `sums[field]` is on the examinees of `examineeForms`. */
  constructor(
    private readonly estimator: Exclude<Estimator, 'eap'>,
    private readonly nodes: Float64Array,
    private readonly sums: readonly FieldSums[],
    private readonly examineeForms: Uint32Array,
  ) {}

  evaluate(q: number): number {
    const { estimator, sums, examinee: i } = this;
    const first = sums[FIRST_DERIVATIVE].computeSum(i, q, i);
    if (estimator !== 'wle') {
      this.precision = Number(estimator === 'map') + sums[PRECISION].computeSum(i, q, i);
      return estimator === 'map' ? first - this.nodes[q] : first;
    }
    // Omissions are recoded to categories, so the information and Warm's J depend only on the form.
    const form = this.examineeForms[i];
    const information = sums[PRECISION].computeSum(i, q, form);
    this.precision = information;
    return information > 0 ? first + sums[WARM_J].computeSum(i, q, form) / (2 * information) : first;
  }
}

/**
 * MAP, ML and Warm's weighted likelihood, each the root of an estimating function. The function is a sum over items,
 * so it is tabulated by joint response like the likelihood, and only interpolated for each examinee.
 */
export class ModalAbilityEstimator {
  private readonly nodes: Float64Array;
  private readonly rootFinder: RootFinder;
  private readonly tables: Float64Array[];
  /** Set if the likelihood may be multimodal. The root search then starts from the posterior's global mode. */
  private readonly posteriors: AbilityPosteriors | undefined;

  constructor(
    private readonly scale: ScoringScale,
    private readonly estimator: Exclude<Estimator, 'eap'>,
  ) {
    const items = standardizeItems(scale);
    this.rootFinder = new RootFinder(items, MIN_BOUND[estimator], scale.population);
    this.nodes = this.rootFinder.nodes;
    this.tables = items.map((item) =>
      tabulateDerivatives(item, this.nodes, getOmissionWeights(item, scale), estimator),
    );
    this.posteriors = items.every(({ model }) => model.logConcave) ? undefined : new AbilityPosteriors(scale);
  }

  private findStartingNodes(answers: Answers): Uint32Array | undefined {
    const { posteriors } = this;
    const { nodes, spacing } = this.rootFinder;
    if (!posteriors) return undefined;
    const starts = new Uint32Array(answers.examineeForms.length);
    forEachPosterior(posteriors.createLikelihoods(answers), posteriors.grid, (i, { weights, first, end }) => {
      let mode = first;
      for (let q = first; q < end; q++) if (weights[q] > weights[mode]) mode = q;
      starts[i] = Math.min(
        nodes.length - 4,
        Math.max(2, Math.round((posteriors.grid.nodes[mode] - nodes[0]) / spacing)),
      );
    });
    return starts;
  }

  /** Sorts examinees by one Newton step from θ = 0, so that consecutive examinees read the same nodes' tables. */
  private orderByAbility(estimating: PatternEstimatingFunction, examineeCount: number): Uint32Array {
    const { nodes, spacing } = this.rootFinder;
    const centre = nodes.length >> 1;
    const keys = new Uint32Array(examineeCount);
    for (let i = 0; i < examineeCount; i++) {
      estimating.examinee = i;
      keys[i] = clamp(centre + estimating.evaluate(centre) / estimating.precision / spacing, 0, nodes.length - 1);
    }
    return sortIndicesByKey(keys, nodes.length).order;
  }

  estimateAbilities(answers: Answers, includeIntervals: boolean = false): IntervalAbilities {
    const joint = joinResponsesForScoring(answers, this.scale);
    const sums = Array.from(
      { length: FIELD_COUNT },
      (_, field) => new FieldSums(field, this.nodes.length, this.tables, joint),
    );
    const estimating = new PatternEstimatingFunction(this.estimator, this.nodes, sums, answers.examineeForms);
    const startingNodes = this.findStartingNodes(answers);
    const abilities = allocateAbilities(answers.examineeForms.length, includeIntervals);
    for (const i of this.orderByAbility(estimating, answers.examineeForms.length)) {
      estimating.examinee = i;
      this.rootFinder.solve(estimating, abilities, i, startingNodes?.[i]);
    }
    return abilities;
  }
}
