import type { ProfileCosts } from '../classifiers/profile-search';
import { computeProfilePosterior } from '../latent/likelihood';

const MIN_POSTERIOR_MASS = 1e-7;

/** One examinee's posterior over the states `component·profileCount + profile`, without those of negligible mass. */
export class SparsePosterior {
  readonly states: Uint32Array;
  readonly masses: Float64Array;
  /** The number of entries in use. */
  length = 0;

  constructor(stateCount: number) {
    this.states = new Uint32Array(stateCount);
    this.masses = new Float64Array(stateCount);
  }

  setFromCosts({ profiles, costs }: ProfileCosts): void {
    const { states, masses } = this;
    computeProfilePosterior(costs, masses);
    let length = 0;
    for (let n = 0; n < costs.length; n++) {
      if (masses[n] < MIN_POSTERIOR_MASS) continue;
      states[length] = profiles[n];
      masses[length++] = masses[n];
    }
    this.length = length;
  }
}
