import { enumerateProfiles, getProfile } from '@itemwise/classification';
import type { DiagnosisSimulationInput } from './simulate';
import { createAttributeNames, createQMatrix, type Structure, STRUCTURES } from './structures';

export interface StudyCondition {
  study: string;
  structure: Structure | 'higher-order';
  slippage: number;
  data: DiagnosisSimulationInput;
  /** GDD-P's mean CPCR and AAMR in the paper. */
  published?: { cpcr: number; aamr?: number };
}

const SLIPPAGES = [0.1, 0.2, 0.3, 0.4];
const SEVEN_ATTRIBUTES = [1, 1, 1, 1, 1, 1, 1];
const FIVE_ATTRIBUTE_DESIGN: DiagnosisSimulationInput = {
  topLevels: [1, 1, 1, 1, 1],
  mostNeeds: 3,
  population: 'higher-order',
};

// Sun, Xin, Zhang and de la Torre (2013), by slippage. Table 8's AAMR is left out: it is impossible for three attributes.
const TABLE_6_CPCR = {
  linear: [0.9986, 0.9921, 0.9751, 0.9288],
  convergent: [0.9916, 0.9739, 0.9188, 0.7724],
  divergent: [0.9956, 0.9797, 0.9319, 0.823],
  independent: [0.9989, 0.9816, 0.8943, 0.6886],
};
const TABLE_6_AAMR = {
  linear: [0.9998, 0.9987, 0.9956, 0.9868],
  convergent: [0.9987, 0.9951, 0.9821, 0.9449],
  divergent: [0.9993, 0.9965, 0.9878, 0.9657],
  independent: [0.9998, 0.9955, 0.9708, 0.9062],
};
const TABLE_8_CPCR = {
  linear: [0.9918, 0.9696, 0.9163, 0.836],
  convergent: [0.9922, 0.9672, 0.8913, 0.7753],
  divergent: [0.9856, 0.9501, 0.8688, 0.7336],
  independent: [0.9886, 0.9437, 0.8222, 0.6083],
};
const TABLE_9_CPCR = [0.9994, 0.9952, 0.9669, 0.84];
const TABLE_9_AAMR = [0.9998, 0.9988, 0.9919, 0.9579];

function crossConditions(
  study: string,
  data: DiagnosisSimulationInput,
  slippages: number[],
  getPublished?: (structure: Structure, n: number) => StudyCondition['published'],
): StudyCondition[] {
  return STRUCTURES.flatMap((structure) =>
    slippages.map((slippage, n) => ({
      study,
      structure,
      slippage,
      data: { ...data, structure, slippage },
      published: getPublished?.(structure, n),
    })),
  );
}

/** The 36 conditions of the paper's Studies 1, 2 and 3. */
export function createPaperConditions(): StudyCondition[] {
  const attributes = createAttributeNames(5).map((name) => ({ name, topLevel: 1 }));
  const space = enumerateProfiles(
    attributes,
    attributes.map(() => []),
  );
  const qMatrix = createQMatrix(Array.from({ length: space.count - 1 }, (_, t) => getProfile(space, t + 1)));
  return [
    ...crossConditions('1', { topLevels: SEVEN_ATTRIBUTES }, SLIPPAGES, (structure, n) => ({
      cpcr: TABLE_6_CPCR[structure][n],
      aamr: TABLE_6_AAMR[structure][n],
    })),
    ...crossConditions('2', { topLevels: [1, 2, 4] }, SLIPPAGES, (structure, n) => ({
      cpcr: TABLE_8_CPCR[structure][n],
    })),
    ...SLIPPAGES.map((slippage, n): StudyCondition => ({
      study: '3',
      structure: 'higher-order',
      slippage,
      data: { examinees: 5000, qMatrix, population: 'higher-order', slippage },
      published: { cpcr: TABLE_9_CPCR[n], aamr: TABLE_9_AAMR[n] },
    })),
  ];
}

/** The dichotomous comparison that the paper cites. It gives no details, so these are Study 1's tests as DINA items. */
export function createDinaConditions(slippages: number[] = [0.05, 0.1, 0.15, 0.2]): StudyCondition[] {
  return crossConditions('DINA', { topLevels: SEVEN_ATTRIBUTES, rule: 'conjunctive' }, slippages);
}

/** Dichotomous items that require up to three of five correlated attributes, under each rule and a mixture of them. */
export function createRuleConditions(): StudyCondition[] {
  return (['conjunctive', 'disjunctive', 'main-effects', 'saturated', 'mixed'] as const).flatMap((rule) =>
    [0.1, 0.2, 0.3].map((slippage) => ({
      study: rule,
      structure: 'higher-order',
      slippage,
      data: { ...FIVE_ATTRIBUTE_DESIGN, items: 30, rule, slippage },
    })),
  );
}

/** 20 items of four options, which require up to three of five correlated attributes. */
export function createOptionConditions(): StudyCondition[] {
  return (['single-choice', 'multi-mark'] as const).flatMap((qRows) =>
    [0.1, 0.2].map((slippage) => ({
      study: qRows,
      structure: 'higher-order',
      slippage,
      data: { ...FIVE_ATTRIBUTE_DESIGN, items: 20, qRows, slippage },
    })),
  );
}
