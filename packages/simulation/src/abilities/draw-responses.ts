import { OMITTED } from '@itemwise/responses';
import type { FittedItem } from '@itemwise/model';
import { type Random, sortIndicesByKey } from '@itemwise/numerics';
import { InputError } from '@itemwise/schemas';
import type { Administration } from './administration';
import type { SimulatedGroup } from './settings';

/** Abilities are multiples of 0.001, so examinees with equal abilities share exact category probabilities. */
export const STEPS_PER_UNIT = 1000;

export interface SimulatedExaminees {
  /** Each ability times `STEPS_PER_UNIT`. */
  steps: Int32Array;
  groups: SimulatedGroup[];
  groupByExaminee: Uint8Array;
}

/** For each item, the function that maps a group member's θ to the effective θ under DIF. */
function createDifTransforms({ name, dif }: SimulatedGroup, names: string[]): ((theta: number) => number)[] {
  const transforms = names.map(() => (theta: number) => theta);
  for (const { item, shift, stretch } of dif) {
    if (!names.includes(item))
      throw new InputError({ code: 'simulated-dif-on-unknown-item', parameters: { group: name, item } });
    transforms[names.indexOf(item)] = (theta) => stretch * theta - shift;
  }
  return transforms;
}

/** Draws the `cells` of `Responses`. An item without a model is always omitted. */
export function drawResponses(
  names: string[],
  items: (FittedItem | undefined)[],
  { steps, groups, groupByExaminee }: SimulatedExaminees,
  { forms, examineeForms, offsets }: Administration,
  blanks: number,
  random: Random,
): Uint16Array {
  const transforms = groups.map((group) => createDifTransforms(group, names));
  const minStep = steps.reduce((lowest, step) => Math.min(lowest, step));
  const stepRange = steps.reduce((highest, step) => Math.max(highest, step)) - minStep + 1;
  const keys = steps.map((step, i) => groupByExaminee[i] * stepRange + step - minStep);
  const { order } = sortIndicesByKey(keys, groups.length * stepRange);

  // From `starts[j]`, item j's cumulative probabilities: of a blank, and then through each category except the last.
  const starts = new Uint32Array(items.length + 1);
  items.forEach((item, j) => {
    starts[j + 1] = starts[j] + (item?.model.categories ?? 1);
  });
  const cumulativeProbabilities = new Float64Array(starts[items.length]).fill(1);
  const tabulatedKeys = new Int32Array(items.length).fill(-1);
  const probabilities = items.map((item) => new Float64Array(item?.model.categories ?? 0));

  function tabulateItem(j: number, i: number): void {
    const item = items[j];
    tabulatedKeys[j] = keys[i];
    if (!item) return;
    item.model.computeProbabilities(
      item.values,
      transforms[groupByExaminee[i]][j](steps[i] / STEPS_PER_UNIT),
      probabilities[j],
    );
    for (let c = 0, total = blanks; c < probabilities[j].length; total += (1 - blanks) * probabilities[j][c++])
      cumulativeProbabilities[starts[j] + c] = total;
  }

  const cells = new Uint16Array(offsets[examineeForms.length]);
  for (const i of order) {
    const form = forms[examineeForms[i]];
    const offset = offsets[i];
    const key = keys[i];
    for (let k = 0; k < form.length; k++) {
      const j = form[k];
      if (tabulatedKeys[j] !== key) tabulateItem(j, i);
      const draw = random.uniform();
      // Branch-free inverse-CDF sampling. If the draw is below every threshold, −1 is masked to `OMITTED`.
      let category = -1;
      for (let offset = starts[j], end = starts[j + 1]; offset < end; offset++)
        category += Number(draw >= cumulativeProbabilities[offset]);
      cells[offset + k] = category & OMITTED;
    }
  }
  return cells;
}
