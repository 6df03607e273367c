import { mean, sum } from '@itemwise/numerics';
import { type Estimate, LIMITS, type MarkedItem, type ModelSettings } from '@itemwise/schemas';
import type { ItemModel, LogLinearDesign, ParameterKind } from '../item-model';
import { encodeMarks, listPermittedResponses } from '@itemwise/responses';
import { createLogLinearModel, createSparseDesign, type Term } from './log-linear';
import { createInterceptParameter, createPairParameter, createSlopeParameter, reportSlope } from './parameters';

type Pair = [first: number, second: number];

/** The names of the slope and the intercept for matching the key exactly, which are an item's last parameters. */
export const EXACT_MATCH_SLOPE = 'exact_a';
const EXACT_MATCH_INTERCEPT = 'exact_d';

/** The option pairs that get an interaction term: none if the intercepts already saturate the permitted responses. */
function listOptionPairs(item: MarkedItem, responses: number[], enabled: boolean): Pair[] {
  if (!enabled || responses.length <= item.options.length + 1) return [];
  return item.options.flatMap((_, k) => item.options.slice(k + 1).map((__, gap): Pair => [k, k + 1 + gap]));
}

/** Large designs are expensive to build, and items of the same format and size share one. */
const designCache = new Map<string, LogLinearDesign>();

/**
 * A response has a term for each set of options that it marks in full. If `exactResponse` is given, that response has
 * one more term, after those of the sets, among both the slopes and the intercepts.
 */
function createOptionDesign(
  responses: number[],
  slopeSets: number[],
  interceptSets: number[],
  exactResponse?: number,
): LogLinearDesign {
  const createDesign = (sets: number[], first: number): LogLinearDesign['slopes'] =>
    createSparseDesign(
      responses.map((response) => {
        const terms = sets.flatMap((set, e): Term[] => ((response & set) === set ? [[first + e, 1]] : []));
        return response === exactResponse ? [...terms, [first + sets.length, 1]] : terms;
      }),
    );
  const signature = [responses.length, responses[0], slopeSets, interceptSets, exactResponse].join(';');
  const createDesigns = (): LogLinearDesign => ({
    slopes: createDesign(slopeSets, 0),
    intercepts: createDesign(interceptSets, slopeSets.length + Number(exactResponse !== undefined)),
  });
  if (responses.length <= LIMITS.singleChoiceOptions) return createDesigns();
  return designCache.getOrInsertComputed(signature, createDesigns);
}

/**
 * In `choose`, every response has the same number of marks, so the parameters are not identified. Returns the
 * equivalent values whose intercepts sum to 0, whose pair terms sum to 0 for each option, and whose lowest keyed slope
 * is the negative of the highest distractor slope. The result is invariant to the order of the options.
 */
function centerChooseParameters(
  item: MarkedItem,
  pairs: Pair[],
  values: Float64Array,
  firstInterceptIndex: number,
): Float64Array {
  const size = item.options.length;
  const slopes = values.slice(0, size);
  const intercepts = values.slice(firstInterceptIndex, firstInterceptIndex + size);
  const terms = values.slice(firstInterceptIndex + size, firstInterceptIndex + size + pairs.length);
  const selectSlopes = (inKey: boolean): Float64Array =>
    slopes.filter((_, k) => item.key.includes(item.options[k]) === inKey);
  const origin = (Math.min(...selectSlopes(true)) + Math.max(...selectSlopes(false))) / 2;
  // Least-squares main effects u of the pair terms: g_kl = u_k + u_l + residual.
  const totals = intercepts.map((_, k) => sum(terms.filter((__, e) => pairs[e].includes(k))));
  const mainEffects = totals.map((total) => (pairs.length > 0 ? (total - sum(terms) / (size - 1)) / (size - 2) : 0));
  const adjustedIntercepts = intercepts.map((intercept, k) => intercept + (item.key.length - 1) * mainEffects[k]);
  const centered = values.slice();
  centered.set(slopes.map((slope) => slope - origin));
  centered.set(
    [
      ...adjustedIntercepts.map((intercept) => intercept - mean(adjustedIntercepts)),
      ...terms.map((term, e) => term - mainEffects[pairs[e][0]] - mainEffects[pairs[e][1]]),
    ],
    firstInterceptIndex,
  );
  return centered;
}

/**
 * The option-based partial credit model (Bo, Lewis & Budescu 2015), with our pair terms:
 * P(r | θ) ∝ exp(Σ_k r_k·(a_k·θ + d_k) + Σ_(k<l) r_k·r_l·g_kl), over the format's permitted responses r.
 * In `single`, every accepted option's slope is 0, and so is the first one's intercept. Under hierarchical priors, an
 * item with pair terms adds exact_a·θ + exact_d to the key's exponent, so that the model nests all-or-nothing scoring.
 */
export function createOptionModel(item: MarkedItem, settings: ModelSettings): ItemModel {
  const { options, key, format } = item;
  const responses = listPermittedResponses(item);
  const isKeyed = (k: number): boolean => key.includes(options[k]);
  const slopeOptions = [...options.keys()].filter((k) => format !== 'single' || !isKeyed(k));
  const interceptOptions = [...options.keys()].filter((k) => format !== 'single' || options[k] !== key[0]);
  const pairs = listOptionPairs(item, responses, settings.optionPairs);
  const hasExactMatchTerms = settings.priors === 'hierarchical' && pairs.length > 0;
  const ifExactMatch = <Value>(...values: Value[]): Value[] => (hasExactMatchTerms ? values : []);
  const slopeMagnitude = format === 'single' ? 1 : 0.6;
  const getTypicalSlope = (k: number): number => (isKeyed(k) ? slopeMagnitude : -slopeMagnitude);
  const getClassName = (k: number): string => `${format} ${isKeyed(k) ? 'keyed' : 'unkeyed'}`;
  const parameters = [
    ...slopeOptions.map((k) => createSlopeParameter(settings, getClassName(k), getTypicalSlope(k))),
    // The option slopes already make the key earn strictly more, so the exact-match slope may be 0.
    ...ifExactMatch({ ...createSlopeParameter(settings, `${format} exact`, slopeMagnitude), minMagnitude: 0 }),
    ...interceptOptions.map((k) =>
      createInterceptParameter(getClassName(k), slopeOptions.includes(k) ? getTypicalSlope(k) : 0),
    ),
    ...pairs.map((pair) => createPairParameter(`${format} ${pair.filter(isKeyed).length}-keyed`)),
    ...ifExactMatch(createInterceptParameter(`${format} exact`, 0)),
  ];
  const exactSlopeIndex = slopeOptions.length;
  const exactInterceptIndex = parameters.length - 1;
  const firstInterceptIndex = slopeOptions.length + Number(hasExactMatchTerms);
  const firstPairIndex = firstInterceptIndex + interceptOptions.length;
  // Unidentified in `choose`: one slope, one intercept and, with pair terms, one pair term for each option.
  const redundantInterceptCount = format === 'choose' ? 1 + (pairs.length > 0 ? options.length : 0) : 0;
  const isSaturated = interceptOptions.length + pairs.length - redundantInterceptCount >= responses.length - 1;

  const slopeSets = slopeOptions.map((k) => 1 << k);
  const interceptSets = [...interceptOptions.map((k) => 1 << k), ...pairs.map(([k, l]) => (1 << k) | (1 << l))];
  const createReferenceEstimate = (name: string): Estimate => ({ name, estimate: 0, held: 'reference' });

  return createLogLinearModel({
    name: 'option',
    item,
    settings,
    parameters,
    reportedKinds: [
      ...options.map(() => 'slope' as const),
      ...options.map(() => 'intercept' as const),
      ...pairs.map(() => 'pair' as const),
      ...ifExactMatch<ParameterKind>('slope', 'intercept'),
    ],
    design: createOptionDesign(responses, slopeSets, interceptSets, ...ifExactMatch(encodeMarks(item, key))),
    absorbedBy: new Map([
      ...slopeOptions.map((k, p): [number, Term[]] => [p, [[firstInterceptIndex + interceptOptions.indexOf(k), 1]]]),
      ...ifExactMatch<[number, Term[]]>([exactSlopeIndex, [[exactInterceptIndex, 1]]]),
    ]),
    computeStartingValues(counts) {
      const marked = options.map((_, k) => sum(counts.filter((__, c) => (responses[c] >> k) & 1)) + 0.5);
      const getReferenceCount = (k: number): number =>
        format === 'single' ? marked[options.indexOf(key[0])] : sum(counts) + 1 - marked[k];
      return Float64Array.of(
        ...slopeOptions.map(getTypicalSlope),
        ...ifExactMatch(0),
        ...interceptOptions.map((k) => Math.log(marked[k] / getReferenceCount(k))),
        ...pairs.map(() => 0),
        ...ifExactMatch(0),
      );
    },
    reportEstimates(fitted) {
      const values = format === 'choose' ? centerChooseParameters(item, pairs, fitted, firstInterceptIndex) : fitted;
      return [
        ...options.map((option, k) => {
          const p = slopeOptions.indexOf(k);
          return p < 0 ? createReferenceEstimate(`a_${option}`) : reportSlope(`a_${option}`, values[p], parameters[p]);
        }),
        ...options.map((option, k) => {
          const p = interceptOptions.indexOf(k);
          return p < 0
            ? createReferenceEstimate(`d_${option}`)
            : { name: `d_${option}`, estimate: values[firstInterceptIndex + p] };
        }),
        ...pairs.map(([k, l], e) => ({
          name: `g_${options[k]}_${options[l]}`,
          estimate: values[firstPairIndex + e],
        })),
        ...(hasExactMatchTerms
          ? [
              reportSlope(EXACT_MATCH_SLOPE, values[exactSlopeIndex], parameters[exactSlopeIndex]),
              { name: EXACT_MATCH_INTERCEPT, estimate: values[exactInterceptIndex] },
            ]
          : []),
      ];
    },
    restoreValues: (estimates) =>
      Float64Array.of(
        ...slopeOptions.map((k) => estimates[k]),
        ...ifExactMatch(estimates[estimates.length - 2]),
        ...interceptOptions.map((k) => estimates[options.length + k]),
        ...pairs.map((_, e) => estimates[2 * options.length + e]),
        ...ifExactMatch(estimates[estimates.length - 1]),
      ),
    redundant: Number(format === 'choose') + redundantInterceptCount + Number(hasExactMatchTerms && isSaturated),
  });
}
