// Standard errors from each item's block of the cross-product information (de la Torre 2011). They allow for the
// uncertainty of the examinees' classes, but not for that of the other items' parameters.
import type { Answers } from '@itemwise/estimation';
import { addOuterProduct, dot, factorCholeskyInPlace, solveLower } from '@itemwise/numerics';
import { INVALID } from '@itemwise/responses';
import { createLatentItem, type LatentSettings } from '../latent/latent-item';
import type { LatentValues } from '../latent/latent-values';
import type { DiagnosticTest } from '../models/diagnostic-test';
import { MAX_CLASSES } from '../models/partition';
import { getDiagnosticItemModel } from '../models/registry';
import type { SparsePosterior } from './sparse-posterior';

/** An item with more parameters gets no standard errors, because their cost is cubic. */
const MAX_PARAMETERS = 256;
/** States and classes with less posterior mass add a negligible amount to the information. */
const MIN_POSTERIOR_MASS = 1e-4;

export class InformationAccumulator {
  /** `[item][outcome]`: the lower triangle of Σ weight·π·πᵀ, where π is the posterior over the item's classes. */
  private readonly products: (Float64Array[] | undefined)[];
  private readonly classMasses = new Float64Array(MAX_CLASSES);
  private readonly profiles: Uint16Array;
  private readonly profileMasses: Float64Array;

  constructor(
    private readonly test: DiagnosticTest,
    private readonly answers: Answers,
  ) {
    this.products = test.items.map((item) =>
      getDiagnosticItemModel(item.rule).countParameters(item) > MAX_PARAMETERS
        ? undefined
        : item.scores.map(() => new Float64Array(item.idealScores.length ** 2)),
    );
    this.profiles = new Uint16Array(1 / MIN_POSTERIOR_MASS);
    this.profileMasses = new Float64Array(this.profiles.length);
  }

  add(examinee: number, weight: number, { states, masses, length }: SparsePosterior): void {
    const { test, classMasses, profiles, profileMasses } = this;
    const { forms, examineeForms, offsets, cells } = this.answers;
    let profileCount = 0;
    for (let e = 0; e < length; e++) {
      if (masses[e] < MIN_POSTERIOR_MASS) continue;
      profiles[profileCount] = states[e] % test.space.count;
      profileMasses[profileCount++] = masses[e];
    }
    const form = forms[examineeForms[examinee]];
    for (let n = 0; n < form.length; n++) {
      const cell = cells[offsets[examinee] + n];
      const matrix = cell < INVALID ? this.products[form[n]]?.[cell] : undefined;
      if (!matrix) continue;
      const { profileClasses, keys } = test.items[form[n]].partition;
      for (let c = 0; c < keys.length; c++) classMasses[c] = 0;
      for (let e = 0; e < profileCount; e++) classMasses[profileClasses[profiles[e]]] += profileMasses[e];
      for (let c = 0; c < keys.length; c++) {
        const factor = weight * classMasses[c];
        if (factor > 0) for (let d = 0; d <= c; d++) matrix[c * keys.length + d] += factor * classMasses[d];
      }
    }
  }

  /**
   * The standard errors `[class][outcome]` of item `j`, or undefined if they are not available. `expansionFactor` is the
   * number of examinees in the fit for each one that was added.
   */
  computeStandardErrors(
    j: number,
    values: LatentValues,
    settings: LatentSettings,
    expansionFactor: number,
  ): number[][] | undefined {
    const products = this.products[j];
    if (!products) return undefined;
    const item = this.test.items[j];
    const rows = values.items[j];
    const jacobian = getDiagnosticItemModel(item.rule).computeJacobian(item, rows);
    const { prior } = createLatentItem(item, settings);
    const size = jacobian.length;
    const getDerivatives = (c: number, s: number): Float64Array =>
      new Float64Array(size).map((_, p) => jacobian[p][c * item.scores.length + s]);
    const information = new Float64Array(size * size);
    products.forEach((matrix, s) => {
      const logDerivatives = rows.map((row, c) => getDerivatives(c, s).map((derivative) => derivative / row[s]));
      logDerivatives.forEach((left, c) => {
        addOuterProduct(information, size, left, 0, prior[c][s]);
        for (let p = 0; p < size; p++) {
          if (left[p] === 0) continue;
          logDerivatives.forEach((right, d) => {
            const factor = expansionFactor * left[p] * matrix[Math.max(c, d) * rows.length + Math.min(c, d)];
            if (factor !== 0) for (let q = 0; q <= p; q++) information[p * size + q] += factor * right[q];
          });
        }
      });
    });
    // A relative ridge fixes directions that do not change the probabilities, as in `choose`.
    for (let p = 0; p < size; p++) information[p * size + p] *= 1 + 1e-12;
    if (!factorCholeskyInPlace(information, size)) return undefined;
    return rows.map((_, c) =>
      item.scores.map((__, s) => {
        const whitened = getDerivatives(c, s);
        solveLower(information, size, whitened);
        // No distribution on [0, 1] has a larger standard deviation.
        return Math.min(0.5, Math.sqrt(dot(whitened, whitened)));
      }),
    );
  }
}
