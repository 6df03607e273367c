import {
  createTable,
  type ItemAnalysis,
  type ItemStatistics,
  type ModelComparison,
  type Outputs,
  type OutputTable,
  type PersonFit,
  type TestReview,
} from '@itemwise/schemas';
import { formatItemKey } from './flags';

/** The worst ETS class over the groups. */
function getWorstEtsClass({ dif = [] }: ItemStatistics): string | undefined {
  return dif
    .flatMap(({ mantelHaenszel }) => mantelHaenszel?.etsClass ?? [])
    .sort()
    .at(-1);
}

function createItemTable({ items, dif }: ItemAnalysis): OutputTable {
  return createTable(items, {
    item: (row) => row.item,
    format: (row) => row.format,
    status: (row) => row.status,
    key: (row) => row.key && formatItemKey(row, row.key),
    answers: (row) => row.answers,
    omitted: (row) => row.omitted,
    invalid: (row) => row.invalid,
    mean_score: (row) => row.meanScore,
    sd: (row) => row.sd,
    difficulty: (row) => row.difficulty,
    item_rest: (row) => row.itemRest,
    ...(dif && { ets_class: getWorstEtsClass }),
    flags: (row) => [...new Set(row.flags.map(({ code }) => code))].join('|'),
    suggested_key: (row) => row.suggestedKey && formatItemKey(row, row.suggestedKey),
    explanation: (row) => row.flags.map(({ message }) => message).join(' '),
  });
}

function createOptionTable({ items }: ItemAnalysis): OutputTable {
  return createTable(
    items.flatMap(({ item, options }) => options.map((option) => ({ item, ...option }))),
    {
      item: (row) => row.item,
      option: (row) => row.label,
      keyed: (row) => row.keyed,
      count: (row) => row.count,
      share: (row) => row.share,
      item_rest: (row) => row.itemRest,
      mean_rest: (row) => row.meanRest,
    },
  );
}

function createDifTable({ items, dif: groups }: ItemAnalysis): OutputTable {
  return createTable(
    items.flatMap(({ item, dif = [] }) => dif.map((group) => ({ item, ...group }))),
    {
      item: (row) => row.item,
      group: (row) => row.group,
      reference: () => groups?.reference,
      ets_class: (row) => row.mantelHaenszel?.etsClass,
      mh_chi_square: (row) => row.mantelHaenszel?.chiSquare,
      mh_p: (row) => row.mantelHaenszel?.p,
      odds_ratio: (row) => row.mantelHaenszel?.oddsRatio,
      delta: (row) => row.mantelHaenszel?.delta,
      delta_se: (row) => row.mantelHaenszel?.deltaSe,
      mh_effect_size: (row) => row.mantelHaenszel?.effectSize,
      model_chi_square: (row) => row.model?.chiSquare,
      model_df: (row) => row.model?.df,
      model_p: (row) => row.model?.p,
      model_difference: (row) => row.model?.difference,
      model_effect_size: (row) => row.model?.effectSize,
    },
  );
}

export function itemAnalysisOutputs(analysis: ItemAnalysis): Outputs {
  return {
    'item-analysis.csv': { table: createItemTable(analysis) },
    'options.csv': { table: createOptionTable(analysis) },
    ...(analysis.dif && { 'dif.csv': { table: createDifTable(analysis) } }),
  };
}

/** The files of `itemAnalysisOutputs`, plus item fit, model fit, local dependence and `review.json`. */
export function reviewOutputs(review: TestReview): Outputs {
  const fit = createTable(review.items, {
    item: (row) => row.item,
    shape_chi_square: (row) => row.fit?.shape?.chiSquare,
    shape_df: (row) => row.fit?.shape?.df,
    shape_p: (row) => row.fit?.shape?.p,
    rmsd: (row) => row.fit?.rmsd,
    s_x2: (row) => row.fit?.sX2?.chiSquare,
    s_x2_df: (row) => row.fit?.sX2?.df,
    s_x2_p: (row) => row.fit?.sX2?.p,
    s_x2_rmsea: (row) => row.fit?.sX2?.rmsea,
    infit: (row) => row.fit?.infit,
    outfit: (row) => row.fit?.outfit,
  });
  const dependence = createTable(review.localDependence.highest, {
    first: (row) => row.first,
    second: (row) => row.second,
    q3: (row) => row.q3,
    examinees: (row) => row.examinees,
    flagged: (row) => row.flagged,
  });
  const modelFit = createTable(review.modelFit ? [review.modelFit] : [], {
    statistic: (row) => row.statistic,
    chi_square: (row) => row.chiSquare,
    df: (row) => row.df,
    p: (row) => row.p,
    rmsea: (row) => row.rmsea,
    srmsr: (row) => row.srmsr,
    examinees: (row) => row.examinees,
    items: (row) => row.items,
    strata: (row) => row.strata,
    imputed: (row) => row.imputed,
  });
  return {
    ...itemAnalysisOutputs(review),
    'item-fit.csv': { table: fit },
    'model-fit.csv': { table: modelFit },
    'local-dependence.csv': { table: dependence },
    'review.json': { json: review },
  };
}

export function personFitOutputs({ ids, answers, zh, infit, outfit }: PersonFit): Outputs {
  const columns = { id: ids, answers, zh, infit, outfit };
  return { 'person-fit.csv': { table: Object.entries(columns).map(([name, values]) => ({ name, values })) } };
}

export function comparisonOutputs(comparison: ModelComparison): Outputs {
  const table = createTable(comparison.models, {
    model: (row) => row.name,
    converged: (row) => row.converged,
    log_likelihood: (row) => row.logLikelihood,
    parameters: (row) => row.freeParameters,
    aic: (row) => row.aic,
    bic: (row) => row.bic,
    held_out: (row) => row.heldOut?.logLikelihood,
    held_out_gap: (row) => row.heldOut?.gap,
    held_out_gap_se: (row) => row.heldOut?.gapSe,
  });
  return { 'comparison.csv': { table }, 'comparison.json': { json: comparison } };
}
