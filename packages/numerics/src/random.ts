import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64';
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus';

/** A seeded stream of random numbers. */
export interface Random {
  /** In [0, 1). */
  uniform(): number;
  normal(): number;
  /** An integer in [0, `count`). */
  integer(count: number): number;
  /** An index, drawn in proportion to the first `count` weights. */
  categorical(weights: ArrayLike<number>, count?: number): number;
  /** A uniform permutation of the integers in [0, `count`). */
  permutation(count: number): Uint32Array;
}

/** Streams of one seed lie 2⁶⁴ draws apart, so chains and replications never overlap. */
export function createRandom(seed: number, stream: number = 0): Random {
  const generator = xoroshiro128plus(seed);
  // One jump more than `stream`, because neighbouring seeds start from nearly the same state.
  for (let jump = 0; jump <= stream; jump++) generator.jump();
  const uniform = (): number => uniformFloat64(generator);
  const integer = (count: number): number => Math.floor(uniform() * count);
  return {
    uniform,
    integer,
    normal: () => Math.sqrt(-2 * Math.log(1 - uniform())) * Math.cos(2 * Math.PI * uniform()),
    categorical(weights, count = weights.length) {
      let total = 0;
      for (let k = 0; k < count; k++) total += weights[k];
      let remainder = uniform() * total;
      for (let k = 0; k < count - 1; k++) if ((remainder -= weights[k]) < 0) return k;
      return count - 1;
    },
    permutation(count) {
      const order = new Uint32Array(count);
      for (let k = 0; k < count; k++) {
        const swapIndex = integer(k + 1);
        order[k] = order[swapIndex];
        order[swapIndex] = k;
      }
      return order;
    },
  };
}
