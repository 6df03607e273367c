import { type CarelessnessLevel, InputError, type LatentClasses } from '@itemwise/schemas';
import { type DiagnosticTest, getClassLabels } from '../models/diagnostic-test';

/**
 * The latent class model's probabilities, or counts in the same layout. `proportions` and `items` are views of `flat`.
 */
export interface LatentValues {
  flat: Float64Array;
  proportions: Float64Array;
  /** `items[item][class][outcome]`, averaged over the levels of carelessness. */
  items: Float64Array[][];
  /** Empty if all examinees are equally careless. */
  carelessness: CarelessnessLevel[];
}

function countLatentValues({ space, items }: DiagnosticTest): number {
  return items.reduce((length, { scores, idealScores }) => length + scores.length * idealScores.length, space.count);
}

/** Creates views of `flat`, which is zero-filled by default. */
export function createLatentValues(
  test: DiagnosticTest,
  flat: Float64Array = new Float64Array(countLatentValues(test)),
  carelessness: CarelessnessLevel[] = [],
): LatentValues {
  let end = 0;
  const takeView = (length: number): Float64Array => {
    end += length;
    return flat.subarray(end - length, end);
  };
  return {
    flat,
    proportions: takeView(test.space.count),
    items: test.items.map(({ scores, idealScores }) => idealScores.map(() => takeView(scores.length))),
    carelessness,
  };
}

export function serializeLatentValues({ items }: DiagnosticTest, values: LatentValues): LatentClasses {
  return {
    shares: [...values.proportions],
    items: items.map((item, j) => ({
      item: item.rule.item,
      scores: item.scores,
      classes: getClassLabels(item),
      probabilities: values.items[j].map((row) => [...row]),
    })),
    ...(values.carelessness.length > 0 && { carelessness: values.carelessness }),
  };
}

export function deserializeLatentValues(
  test: DiagnosticTest,
  { shares, items, carelessness }: LatentClasses,
): LatentValues {
  const flat = Float64Array.from([shares, items.map((item) => item.probabilities)].flat(3));
  if (flat.length !== countLatentValues(test) || test.items.some(({ rule }, j) => items[j]?.item !== rule.item)) {
    throw new InputError({ code: 'latent-classes-mismatch' });
  }
  return createLatentValues(test, flat, carelessness);
}
