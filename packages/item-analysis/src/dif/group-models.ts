import { type Abilities, type Answers, getCalibrationPriors } from '@itemwise/estimation';
import type { Responses } from '@itemwise/responses';
import type { CalibratedItem, Calibration, GroupDif, Population, ReviewSettings } from '@itemwise/schemas';
import { ExamineePosteriors, FittedTest } from '../fitted-test';
import { computeRestBins, type RestBin } from '../rest-bins';
import {
  getDefaultSampleSize,
  getModelledItems,
  restoreModelledItems,
  sampleExamineeIndices,
  selectCalibratedAnswers,
} from '../sample';
import { computeModelDif } from './model-dif';

/** The maximum number of examinees per group in the model-based test, unless `sample` is set. */
const DEFAULT_GROUP_SAMPLE_SIZE = 20_000;
/** The parts of a group that are too small for their own mean and SD are pooled. */
const MIN_PART_SIZE = 20;

/** Splits `examinees` by their population in the calibration. */
function splitByPopulation(examinees: Uint32Array, examineePriors: ArrayLike<number>): Uint32Array[] {
  const sizes = new Map<number, number>();
  for (const i of examinees) sizes.set(examineePriors[i], (sizes.get(examineePriors[i]) ?? 0) + 1);
  const parts = Map.groupBy(examinees, (i) =>
    (sizes.get(examineePriors[i]) ?? 0) < MIN_PART_SIZE ? -1 : examineePriors[i],
  );
  return Array.from(parts.values(), (part) => Uint32Array.from(part));
}

/** The ability distribution of each DIF group under a calibration, and the model-based tests. Group 0 is the reference. */
export class GroupModels {
  private readonly items: CalibratedItem[];
  /** A sample of each group. */
  private readonly answers: Answers[];
  /** The same, split by population. One distribution per group would be wrong for those who took a given form. */
  private readonly parts: Answers[][];
  /** Keyed by the indices of the excluded items. */
  private readonly tests = new Map<string, FittedTest>();
  private readonly referenceBins = new Map<FittedTest, RestBin[][]>();

  constructor(
    private readonly responses: Responses,
    private readonly calibration: Calibration,
    groups: readonly Uint32Array[],
    weights: Float64Array | undefined,
    { sample, seed }: ReviewSettings,
  ) {
    const sampleSize = sample ?? Math.min(DEFAULT_GROUP_SAMPLE_SIZE, getDefaultSampleSize(responses));
    this.items = getModelledItems(calibration);
    const samples = groups.map((members) => sampleExamineeIndices(members, sampleSize, seed));
    const selectAnswers = (examinees: Uint32Array): Answers =>
      selectCalibratedAnswers(responses, examinees, this.items, calibration.settings, weights);
    const examineePriors = getCalibrationPriors(responses, calibration)?.examineePriors;
    this.answers = samples.map(selectAnswers);
    this.parts = samples.map((examinees, g) =>
      examineePriors ? splitByPopulation(examinees, examineePriors).map(selectAnswers) : [this.answers[g]],
    );
  }

  /** The mean and SD of group `g` on the reporting scale, from all scored items. Undefined if no item has parameters. */
  estimatePopulation(g: number): Population | undefined {
    if (this.items.length === 0) return undefined;
    const { mean, sd } = new ExamineePosteriors(this.getTest([]), this.answers[g]).estimatePopulation();
    const scale = this.calibration.population;
    return { mean: scale.mean + scale.sd * mean, sd: scale.sd * sd };
  }

  /** EAP estimates on the standard scale, under one prior for all groups, from the items that have a 1 in `isScored`. */
  estimateAbilities(examinees: Uint32Array, isScored: Uint8Array): Abilities {
    const excludedItems = [...isScored.keys()].filter(
      (j) => !isScored[j] && this.calibration.items[j].status === 'scored',
    );
    const answers = selectCalibratedAnswers(this.responses, examinees, this.items, this.calibration.settings);
    return new ExamineePosteriors(this.getTest(excludedItems), answers).estimateAbilities();
  }

  /** The test of each modelled item, by name. `excludedItems` index the calibration's items, and do not inform ability. */
  compareWithReference(g: number, excludedItems: readonly number[]): Map<string, GroupDif['model']> {
    if (this.items.length === 0) return new Map();
    const test = this.getTest(excludedItems);
    const referenceBins = this.referenceBins.getOrInsertComputed(test, () => this.computeBins(test, 0));
    const bins = this.computeBins(test, g);
    return new Map(
      this.items.map((item, k) => [item.name, computeModelDif(test.items[k].model.item, referenceBins[k], bins[k])]),
    );
  }

  private getTest(excludedItems: readonly number[]): FittedTest {
    const { calibration } = this;
    return this.tests.getOrInsertComputed(excludedItems.join(), () => {
      const excluded = new Set(excludedItems.map((j) => calibration.items[j]));
      // A pretest item is tested, but is no factor of the likelihood of θ.
      const items = this.items.map((item) => (excluded.has(item) ? { ...item, status: 'pretest' as const } : item));
      return new FittedTest(restoreModelledItems(items, calibration), calibration.population, this.answers[0].forms);
    });
  }

  private computeBins(test: FittedTest, g: number): RestBin[][] {
    const binsByPart = this.parts[g].map((answers) => {
      const posteriors = new ExamineePosteriors(test, answers);
      return computeRestBins(posteriors, posteriors.estimatePopulation());
    });
    return this.items.map((_, k) => binsByPart.flatMap((bins) => bins[k]));
  }
}
