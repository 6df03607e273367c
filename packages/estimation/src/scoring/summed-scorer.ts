import { collapseKeyedItem } from '@itemwise/model';
import { clamp, sortIndicesByKey, sum } from '@itemwise/numerics';
import { getRawScores, type Responses } from '@itemwise/responses';
import {
  type CalibratedItem,
  type Calibration,
  type Control,
  type FormDeclaration,
  type IntervalAbilities,
  type ReportedAbilities,
  reportProgressAndYield,
} from '@itemwise/schemas';
import { contributesToAbility, createScoringScale } from './calibration-scale';
import { CharacteristicCurves } from './characteristic-curve';
import { AbilityPosteriors } from './eap';
import { ABILITY_COLUMNS, allocateAbilities } from './root-finder';
import { computeSummedScores, roundRawScore, type SummedScore } from './summed-scores';

/** Progress and cancellation are handled once per this many forms. */
const FORMS_PER_PROGRESS_REPORT = 200;

/** The named forms, or for a test without any, one unnamed form of all items. */
export function listForms({ forms, items }: Calibration): FormDeclaration[] {
  return forms ?? [{ name: '', items: items.map(({ name }) => name) }];
}

/** The scores that `item` can add to a raw score. */
export function listAttainableScores(item: CalibratedItem): number[] {
  const scores = [...new Set(getRawScores(item))];
  if (scores.length === 0 || item.status === 'pretest' || item.status === 'dropped') return [0];
  return item.status === 'credited' ? [Math.max(...scores)] : scores;
}

/** The score that an item without an effect on θ is taken to add to every raw score. */
function getConstantScore(item: CalibratedItem): number {
  if (contributesToAbility(item)) return 0;
  return (item.status === 'scored' ? item.modalScore : undefined) ?? Math.min(...listAttainableScores(item));
}

/** Interpolates linearly in `rows`, which ascend in raw score. Beyond their range, it returns the nearest row's values. */
function interpolateRows(rows: readonly SummedScore[], rawScore: number): Pick<SummedScore, 'theta' | 'se'> {
  const lowerIndex = Math.max(
    0,
    rows.findLastIndex((row) => row.rawScore <= rawScore),
  );
  const lower = rows[lowerIndex];
  const upper = rows.at(lowerIndex + 1);
  if (!upper) return lower;
  const fraction = clamp((rawScore - lower.rawScore) / (upper.rawScore - lower.rawScore), 0, 1);
  return {
    theta: lower.theta + fraction * (upper.theta - lower.theta),
    se: lower.se + fraction * (upper.se - lower.se),
  };
}

/** Converts raw scores to abilities. A form is a list of items of the calibration, of any status. */
export class SummedScorer {
  private readonly curves: CharacteristicCurves;
  private readonly posteriors: AbilityPosteriors;
  private readonly indexByName: Map<string, number>;

  constructor(private readonly calibration: Calibration) {
    const items = calibration.items.filter(contributesToAbility).map(collapseKeyedItem);
    const scale = createScoringScale(calibration, 'lowest', items);
    this.indexByName = new Map(items.map(({ name }, j) => [name, j]));
    this.curves = new CharacteristicCurves(scale);
    this.posteriors = new AbilityPosteriors(scale);
  }

  /** The items of a named form. */
  selectItems(form: FormDeclaration): CalibratedItem[] {
    const names = new Set(form.items);
    return this.calibration.items.filter(({ name }) => names.has(name));
  }

  /** The posterior and the expected proportion of each raw score that the model gives a probability. */
  listPosteriors(form: readonly CalibratedItem[]): SummedScore[] {
    const offset = sum(form.map(getConstantScore));
    return computeSummedScores(this.posteriors, this.listIndices(form)).map((row) => ({
      ...row,
      rawScore: roundRawScore(row.rawScore + offset),
    }));
  }

  invertCurve(form: readonly CalibratedItem[], rawScores: readonly number[]): IntervalAbilities {
    const offset = sum(form.map(getConstantScore));
    return this.curves.invert(
      this.listIndices(form),
      rawScores.map((rawScore) => rawScore - offset),
    );
  }

  convert(
    form: readonly CalibratedItem[],
    rawScores: readonly number[],
    rows: readonly SummedScore[] = this.listPosteriors(form),
  ): ReportedAbilities {
    const posteriors = rawScores.map((rawScore) => interpolateRows(rows, rawScore));
    return {
      reported: this.invertCurve(form, rawScores),
      posterior: {
        theta: Float64Array.from(posteriors, ({ theta }) => theta),
        se: Float64Array.from(posteriors, ({ se }) => se),
      },
    };
  }

  /** `responses` must be on the calibration's items. Each distinct raw score on each form is converted once. */
  async scoreExaminees(
    { forms, examineeForms }: Responses,
    rawScores: Float64Array,
    control: Control,
  ): Promise<ReportedAbilities> {
    const output = {
      reported: allocateAbilities(examineeForms.length, true),
      posterior: allocateAbilities(examineeForms.length, false),
    };
    const { order, starts } = sortIndicesByKey(examineeForms, forms.length);
    for (const [f, itemIndices] of forms.entries()) {
      if (f % FORMS_PER_PROGRESS_REPORT === 0) await reportProgressAndYield(control, 'Scoring', f / forms.length);
      const examinees = order.subarray(starts[f], starts[f + 1]);
      const form = Array.from(itemIndices, (j) => this.calibration.items[j]);
      if (examinees.length === 0 || !form.some(contributesToAbility)) continue;
      const rowByScore = new Map<number, number>();
      const rows = examinees.map((i) => rowByScore.getOrInsert(roundRawScore(rawScores[i]), rowByScore.size));
      const converted = this.convert(form, [...rowByScore.keys()]);
      for (const kind of ['reported', 'posterior'] as const) {
        for (const name of ABILITY_COLUMNS) {
          const source = converted[kind][name];
          const target = output[kind][name];
          if (source && target) examinees.forEach((i, n) => (target[i] = source[rows[n]]));
        }
      }
    }
    return output;
  }

  private listIndices(form: readonly CalibratedItem[]): number[] {
    return form.flatMap(({ name }) => this.indexByName.get(name) ?? []);
  }
}
