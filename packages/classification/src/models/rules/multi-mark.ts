import { type Derivatives, maximizeNewton, sum } from '@itemwise/numerics';
import { decodeMarks, listPermittedResponses } from '@itemwise/responses';
import { InputError } from '@itemwise/schemas';
import type { DiagnosticItem } from '../diagnostic-test';
import type { DiagnosticItemModel, ItemSpecification } from '../item-model';
import { listSingleEntryChanges } from './categorical';
import {
  getOptionRows,
  maskOptions,
  meetsRow,
  OPTION_ROW_DEFAULTS,
  partitionByOptionRows,
  requireMarkedItem,
} from './option-rows';

/** The prior probability of judging an option correctly. */
const PRIOR_ACCURACY = { met: 0.85, unmet: 0.45, zeroRow: 0.75 };
/** Limit on classes × permitted responses. */
const MAX_TABLE_SIZE = 2 ** 15;
const MAX_ABSOLUTE_PARAMETER = 20;
const MAX_NEWTON_RUNS = 10;

/** The parameters are an intercept for each option, the pair terms, and an effect for each option with a nonzero row. */
interface MultiMarkDesign {
  parameterCount: number;
  /** The option index of each effect. */
  effectOptions: number[];
  pairCount: number;
  /** `terms[class][response]`: the indices of the parameters that sum to its log weight. */
  terms: number[][][];
}

function maskNonzeroRows(specification: ItemSpecification): number {
  return maskOptions(getOptionRows(specification), () => true);
}

function createDesign(diagnosticItem: DiagnosticItem): MultiMarkDesign {
  const item = requireMarkedItem(diagnosticItem.item);
  const responses = listPermittedResponses(item);
  const optionIndices = [...item.options.keys()];
  // As in the option model, there are no pair terms if the intercepts already saturate the permitted responses.
  const hasPairs = diagnosticItem.rule.optionPairs !== false && responses.length > optionIndices.length + 1;
  const pairs = hasPairs
    ? optionIndices.flatMap((n) => optionIndices.slice(n + 1).map((m) => (1 << n) | (1 << m)))
    : [];
  const interceptSets = [...optionIndices.map((n) => 1 << n), ...pairs];
  const effectOptions = optionIndices.filter((n) => (maskNonzeroRows(diagnosticItem) >> n) & 1);
  const interceptTerms = responses.map((response) =>
    [...interceptSets.keys()].filter((p) => (response & interceptSets[p]) === interceptSets[p]),
  );
  return {
    parameterCount: interceptSets.length + effectOptions.length,
    effectOptions,
    pairCount: pairs.length,
    terms: diagnosticItem.partition.keys.map((metMask) =>
      responses.map((response, r) => [
        ...interceptTerms[r],
        ...effectOptions.flatMap((n, e) => (((response & metMask) >> n) & 1 ? interceptSets.length + e : [])),
      ]),
    ),
  };
}

/** Writes one class's response probabilities to `out`. */
function computeProbabilities(terms: number[][], point: Float64Array, out: Float64Array): void {
  let maxLogWeight = -Infinity;
  for (let r = 0; r < terms.length; r++) {
    out[r] = 0;
    for (const p of terms[r]) out[r] += point[p];
    maxLogWeight = Math.max(maxLogWeight, out[r]);
  }
  for (let r = 0; r < terms.length; r++) out[r] = Math.exp(out[r] - maxLogWeight);
  for (let r = 0, total = sum(out); r < terms.length; r++) out[r] /= total;
}

/** For each parameter, the total of `weights` over the responses that have it as a term. */
function sumByTerm(terms: number[][], weights: Float64Array, parameterCount: number): Float64Array {
  const totals = new Float64Array(parameterCount);
  for (let r = 0; r < terms.length; r++) for (const p of terms[r]) totals[p] += weights[r];
  return totals;
}

function computeLogLikelihood(
  { terms, parameterCount: size }: MultiMarkDesign,
  rows: Float64Array[],
  point: Float64Array,
  derivatives?: Derivatives,
): number {
  const probabilities = new Float64Array(rows[0].length);
  let logLikelihood = 0;
  rows.forEach((counts, c) => {
    computeProbabilities(terms[c], point, probabilities);
    for (let r = 0; r < counts.length; r++) logLikelihood += counts[r] * Math.log(probabilities[r]);
    if (!derivatives?.curvature) return;
    const { gradient, curvature } = derivatives;
    const total = sum(counts);
    const observed = sumByTerm(terms[c], counts, size);
    const means = sumByTerm(terms[c], probabilities, size);
    for (let p = 0; p < size; p++) {
      gradient[p] += observed[p] - total * means[p];
      for (let q = 0; q < size; q++) curvature[p * size + q] -= total * means[p] * means[q];
      // The ridge keeps the curvature positive definite where parameters are not identified, as in `choose`.
      curvature[p * size + p] += 1e-9 * total;
    }
    terms[c].forEach((indices, r) => {
      const weight = total * probabilities[r];
      for (const p of indices) for (const q of indices) curvature[p * size + q] += weight;
    });
  });
  return logLikelihood;
}

function createMStep(diagnosticItem: DiagnosticItem, isMonotone: boolean): (rows: Float64Array[]) => void {
  const { options, key } = requireMarkedItem(diagnosticItem.item);
  const design = createDesign(diagnosticItem);
  const { parameterCount, effectOptions } = design;
  const lower = new Float64Array(parameterCount).fill(-MAX_ABSOLUTE_PARAMETER);
  const upper = new Float64Array(parameterCount).fill(MAX_ABSOLUTE_PARAMETER);
  if (isMonotone) {
    effectOptions.forEach((n, e) => {
      (key.includes(options[n]) ? lower : upper)[parameterCount - effectOptions.length + e] = 0;
    });
  }
  // Each M-step starts from the previous solution.
  let point: Float64Array = new Float64Array(parameterCount);
  return (rows) => {
    for (let run = 0, gain = Infinity; run < MAX_NEWTON_RUNS && gain > 1e-4; run++) {
      ({ point, gain } = maximizeNewton(
        (trial, derivatives) => computeLogLikelihood(design, rows, trial, derivatives),
        point,
        { lower, upper },
      ));
    }
    rows.forEach((row, c) => computeProbabilities(design.terms[c], point, row));
  };
}

/**
 * P(r | profile) ∝ exp(Σ_n r_n·(d_n + a_n·met_n) + Σ_(n<m) r_n·r_m·g_nm), over the format's permitted responses r. It is
 * the option model with θ replaced by met_n, which is 1 if the profile meets option n's row. The class key is the mask
 * of the options whose row is nonzero and met.
 */
export const MULTI_MARK_MODEL: DiagnosticItemModel = {
  ...OPTION_ROW_DEFAULTS,
  partitionProfiles(space, specification) {
    const optionRows = getOptionRows(specification);
    const partition = partitionByOptionRows(space, specification, (profile) =>
      maskOptions(optionRows, (row) => meetsRow(profile, row)),
    );
    const limit = Math.floor(MAX_TABLE_SIZE / 2 ** optionRows.length);
    if (partition.keys.length <= limit) return partition;
    throw new InputError({
      code: 'too-many-item-classes',
      parameters: { item: specification.item.name, classCount: partition.keys.length, limit },
    });
  },
  computeIdealScore: (_, row, key, item) => Number(key === maskNonzeroRows({ item, row })),
  describeClass: ({ item }, key) => `${decodeMarks(requireMarkedItem(item), key).join(', ') || 'none'} met`,
  countParameters(diagnosticItem) {
    const { format, options } = requireMarkedItem(diagnosticItem.item);
    const { parameterCount, pairCount, effectOptions } = createDesign(diagnosticItem);
    if (format !== 'choose') return parameterCount;
    // With a fixed number of marks, these are not identified: one intercept, a pair term for each option, and one
    // effect if all options have the same row.
    const hasCommonRow = effectOptions.length === options.length && diagnosticItem.partition.keys.length === 2;
    return parameterCount - 1 - (pairCount > 0 ? options.length : 0) - Number(hasCommonRow);
  },
  computePriorWeights(diagnosticItem) {
    const item = requireMarkedItem(diagnosticItem.item);
    const nonzeroMask = maskNonzeroRows(diagnosticItem);
    return diagnosticItem.partition.keys.map((metMask) =>
      Float64Array.from(listPermittedResponses(item), (response) =>
        item.options.reduce((weight, option, n) => {
          const accuracy = PRIOR_ACCURACY[(metMask >> n) & 1 ? 'met' : (nonzeroMask >> n) & 1 ? 'unmet' : 'zeroRow'];
          return weight * (Boolean((response >> n) & 1) === item.key.includes(option) ? accuracy : 1 - accuracy);
        }, 1),
      ),
    );
  },
  createMStep,
  computeJacobian(item, rows) {
    const { terms, parameterCount } = createDesign(item);
    const means = rows.map((row, c) => sumByTerm(terms[c], row, parameterCount));
    return Array.from({ length: parameterCount }, (_, p) =>
      Float64Array.from(
        rows.flatMap((row, c) =>
          Array.from(row, (probability, r) => probability * (Number(terms[c][r].includes(p)) - means[c][p])),
        ),
      ),
    );
  },
  // One changed entry at most doubles the class count.
  listCandidateRows: (space, item) =>
    2 * item.partition.keys.length * 2 ** getOptionRows(item).length > MAX_TABLE_SIZE
      ? []
      : listSingleEntryChanges(space, item),
};
