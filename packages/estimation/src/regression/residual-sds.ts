import { clamp, dot, sum } from '@itemwise/numerics';

/** On the standard scale. Below the minimum, a prior is narrower than the grid resolves. */
const LOG_SD_RANGE = { min: Math.log(0.15), max: Math.log(4) };
/** Groups' log SDs differ from their common value with an SD of 0.25 a priori, which is worth 8 examinees. */
const GROUP_PRECISION = 16;
/** Of the common log SD about 0. */
const COMMON_PRECISION = 0.5;
const MAX_STEP = 0.5;

const clampLogSd = (logSd: number): number => clamp(logSd, LOG_SD_RANGE.min, LOG_SD_RANGE.max);

/** The residual SD of each group in a latent regression, with a hierarchical prior on the logarithms. */
export class ResidualSds {
  private logSds: Float64Array;
  private information: Float64Array;

  constructor(groupCount: number) {
    this.logSds = new Float64Array(groupCount).fill(Math.log(0.85));
    this.information = new Float64Array(groupCount);
  }

  getValues(): Float64Array {
    return this.logSds.map(Math.exp);
  }

  /** A scoring step, from the log-likelihood's gradient and information in each log SD. Returns the whole step's gain. */
  update(gradient: Float64Array, information: Float64Array, stepSize: number): number {
    const previous = this.logSds;
    this.information = information;
    const shifts = gradient.map((value, g) => value + information[g] * previous[g]);
    const common = dot(this.computePriorProportions(), shifts) / this.computeCommonPrecision();
    this.logSds = previous.map((logSd, g) => {
      const target = (shifts[g] + GROUP_PRECISION * common) / (information[g] + GROUP_PRECISION);
      return clampLogSd(logSd + stepSize * clamp(target - logSd, -MAX_STEP, MAX_STEP));
    });
    return sum(this.logSds.map((logSd, g) => information[g] * (logSd - previous[g]) ** 2)) / (2 * stepSize ** 2);
  }

  /** Draws SDs from their approximate posterior. `noise` has a standard normal value for each group, and one more. */
  drawValues(noise: Float64Array): Float64Array {
    const commonError = noise[this.logSds.length] / Math.sqrt(this.computeCommonPrecision());
    const proportions = this.computePriorProportions();
    return this.logSds.map((logSd, g) => {
      const error = proportions[g] * commonError + noise[g] / Math.sqrt(this.information[g] + GROUP_PRECISION);
      return Math.exp(clampLogSd(logSd + error));
    });
  }

  private computePriorProportions(): Float64Array {
    return this.information.map((value) => GROUP_PRECISION / (value + GROUP_PRECISION));
  }

  private computeCommonPrecision(): number {
    return COMMON_PRECISION + dot(this.computePriorProportions(), this.information);
  }
}
