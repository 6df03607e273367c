const DEFAULT_TARGET_ACCEPTANCE = 0.8;
/** On a normal density every step is exact, so the acceptance does not limit the step size. */
const MAX_STEP_SIZE = 1;

/** Adapts the log step size by Robbins–Monro stochastic approximation, with iterate averaging. */
export class StepSizeAdapter {
  private logStep: number;
  private average: number;
  private count = 0;

  constructor(
    initialStepSize: number,
    private readonly target: number = DEFAULT_TARGET_ACCEPTANCE,
  ) {
    this.logStep = Math.log(initialStepSize);
    this.average = this.logStep;
  }

  /** The step size to try next. */
  get currentStepSize(): number {
    return Math.exp(this.logStep);
  }

  /** The step size after adaptation: an average that weights later iterates more. */
  get averagedStepSize(): number {
    return Math.exp(this.average);
  }

  observe(acceptance: number): void {
    this.count++;
    const increment = (acceptance - this.target) / Math.sqrt(this.count + 1);
    this.logStep = Math.min(this.logStep + increment, Math.log(MAX_STEP_SIZE));
    this.average += (3 * (this.logStep - this.average)) / (this.count + 2);
  }
}
