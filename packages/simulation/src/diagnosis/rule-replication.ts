import {
  collapseOptionRows,
  computeAgreementRates,
  createDiagnosticTest,
  fitDiagnosis,
  fitLatentClasses,
  recodeToScoreIndices,
  runClassifiers,
  serializeLatentValues,
} from '@itemwise/classification';
import { calibrate } from '@itemwise/estimation';
import { createRandom, mean, type Random } from '@itemwise/numerics';
import { getRawScores, type Responses } from '@itemwise/responses';
import { type Classifier, type DiagnosisModel, MIN_VERY_LIKELY_PROBABILITY, type QMatrix } from '@itemwise/schemas';
import { classifyByGenerator } from './bayes-classifier';
import type { Replication } from './replication';
import { generateData, type GeneratedData } from './simulate';

const FIT_OPTIONS = { compare: false, threads: 1 };

/** Rates of right profiles, unless stated. */
export interface RuleResult {
  byDefault: number;
  trueRules: number;
  /** GDD-P, given each item's true rule if that has ideal scores. */
  gdd: number;
  bayes: number;
  /** The default's own estimate of its rate. */
  claimed: number;
  /** The number of the default's verdicts on attributes that are worded "Very likely", and of those that are right. */
  veryLikely: number;
  veryLikelyRight: number;
}

async function computeProfileRate(
  { responses, levels }: Pick<GeneratedData, 'responses' | 'levels'>,
  model: DiagnosisModel,
  classifier: Classifier,
  random: Random,
): Promise<number> {
  const { classifications } = await runClassifiers(responses, model, [classifier], { random, threads: 1 });
  return computeAgreementRates(classifications[0].lowest, levels).profile;
}

/** Refits `model` with the rules that generated the data. */
async function fitTrueRules({ responses, test }: GeneratedData, model: DiagnosisModel): Promise<DiagnosisModel> {
  const rules = model.rules.map((rule, j) => ({ ...rule, rule: test.items[j].rule.rule }));
  const trueTest = createDiagnosticTest({ ...model, rules });
  const { values } = await fitLatentClasses(trueTest, recodeToScoreIndices(trueTest, responses), {
    ...model.settings,
    triesCarelessness: true,
    threads: 1,
  });
  const settings = { ...model.settings, rule: 'by-scores' as const };
  return { ...model, settings, rules, latentClasses: serializeLatentValues(trueTest, values) };
}

export async function compareRulesReplication(task: Replication): Promise<RuleResult> {
  const random = createRandom(task.seed, task.stream);
  const data = generateData(task.data, random);
  const { responses, definition, levels, profiles } = data;
  const model = await fitDiagnosis(responses, definition, FIT_OPTIONS);
  const { calibration } = await calibrate(responses, { standardErrors: false, threads: 1 });
  const trueModel = { ...(await fitTrueRules(data, model)), calibration };
  const { classifications, levelProbabilities = [] } = await runClassifiers(responses, model, ['likelihood'], {
    random,
  });
  const [{ lowest, probability = [] }] = classifications;
  const veryLikelyOutcomes = lowest.flatMap((reported, k) =>
    [...reported].flatMap((level, i) =>
      levelProbabilities[k][level][i] >= MIN_VERY_LIKELY_PROBABILITY ? level === levels[k][i] : [],
    ),
  );
  return {
    byDefault: computeAgreementRates(lowest, levels).profile,
    trueRules: await computeProfileRate(data, trueModel, 'likelihood', random),
    gdd: await computeProfileRate(data, trueModel, 'gdd', random),
    bayes: mean(classifyByGenerator(data).map((t, i) => Number(t === profiles[i]))),
    claimed: mean(probability) - (model.optimism?.profile ?? 0),
    veryLikely: veryLikelyOutcomes.length,
    veryLikelyRight: veryLikelyOutcomes.filter(Boolean).length,
  };
}

/** Rates of wrong profiles. */
export interface OptionResult {
  rightWrong: number;
  /** For each proportion of wrong option rows. */
  byOption: number[];
}

/** Replaces `proportion` of the option rows, other than those of `single` items' keys, with another option's different row. */
function perturbOptionRows({ responses, definition }: GeneratedData, proportion: number, random: Random): QMatrix {
  const { attributes, rows } = definition.qMatrix;
  const isSingleKey = ({ item: name, option = '' }: QMatrix['rows'][number]): boolean =>
    responses.items.some((item) => item.name === name && item.format === 'single' && item.key.includes(option));
  const eligible = [...random.permutation(rows.length)].filter((r) => !isSingleKey(rows[r]));
  const perturbed = [...rows];
  for (const r of eligible.slice(0, Math.round(proportion * eligible.length))) {
    const alternatives = rows.filter(({ levels }) => String(levels) !== String(rows[r].levels));
    perturbed[r] = { ...rows[r], levels: alternatives[random.integer(alternatives.length)].levels };
  }
  return { attributes, rows: perturbed };
}

function scoreRightOrWrong(responses: Responses): Responses {
  const rawScores = responses.items.map(getRawScores);
  return {
    ...responses,
    items: responses.items.map(({ name, status }) => ({ name, status, format: 'scored', scores: [0, 1] })),
    cells: responses.cells.map((category, offset) => rawScores[offset % rawScores.length][category]),
  };
}

/** Right/wrong scoring always has the true Q row of each item. */
export async function compareOptionsReplication(task: Replication & { wrongRows: number[] }): Promise<OptionResult> {
  const random = createRandom(task.seed, task.stream);
  const data = generateData(task.data, random);
  const computeErrorRate = async (responses: Responses, qMatrix: QMatrix): Promise<number> => {
    const model = await fitDiagnosis(responses, { qMatrix }, FIT_OPTIONS);
    return 1 - (await computeProfileRate({ responses, levels: data.levels }, model, 'likelihood', random));
  };
  const itemRows = collapseOptionRows(data.definition.qMatrix, data.responses.items);
  const result: OptionResult = {
    rightWrong: await computeErrorRate(scoreRightOrWrong(data.responses), itemRows),
    byOption: [],
  };
  for (const proportion of task.wrongRows)
    result.byOption.push(await computeErrorRate(data.responses, perturbOptionRows(data, proportion, random)));
  return result;
}
