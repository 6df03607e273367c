import { sum } from '@itemwise/numerics';
import {
  type DomainFigures,
  estimateMastery,
  getWeightedTotals,
  MIN_GROUP_SIZE,
  type Figures,
  type GroupSummary,
  type ThresholdTotals,
} from '@itemwise/schemas';

/** The half-width of a 95% normal interval, in standard errors. */
export const Z_95 = 1.96;

export type ReportableGroup = GroupSummary & { figures: Figures };

/** Whether `group` is large enough that its statistics do not disclose an individual's result. */
export function isReportableGroup(group: GroupSummary): group is ReportableGroup {
  return group.figures !== null && group.scored >= MIN_GROUP_SIZE;
}

/** A group's mastery of attribute `k`. A figure is NaN if it depends on fewer than `MIN_GROUP_SIZE` examinees. */
export function estimateGroupMastery(
  { figures, scored }: ReportableGroup,
  k: number,
): ReturnType<typeof estimateMastery> {
  const counts = figures.attributes[k];
  const { levels, thresholds } = getWeightedTotals(figures, scored).attributes[k];
  const assessedCounts = counts.thresholds?.assessed;
  if (!thresholds || !assessedCounts)
    return estimateMastery({ levels: sum(counts.levels) < MIN_GROUP_SIZE ? levels.map(() => 0) : levels });
  const assessed = thresholds.assessed.map((weight, n) => (assessedCounts[n] < MIN_GROUP_SIZE ? 0 : weight));
  return estimateMastery({ levels, thresholds: { ...thresholds, assessed } });
}

type LevelTotals = Pick<Figures, 'levels' | 'attributes'>;

function sumLevelTotals(groups: readonly LevelTotals[]): LevelTotals {
  const sumOverGroups = (getTerm: (totals: LevelTotals) => number): number => sum(groups.map(getTerm));
  const sumThresholds = (k: number, field: keyof ThresholdTotals): number[] =>
    groups[0].attributes[k].levels
      .slice(1)
      .map((_, n) => sumOverGroups((group) => group.attributes[k].thresholds?.[field][n] ?? 0));
  return {
    levels: groups[0].levels.map((_, level) => sumOverGroups((group) => group.levels[level])),
    attributes: groups[0].attributes.map(({ attribute, levels, thresholds }, k) => ({
      attribute,
      levels: levels.map((_, level) => sumOverGroups((group) => group.attributes[k].levels[level])),
      undetermined: sumOverGroups((group) => group.attributes[k].undetermined),
      ...(thresholds && {
        thresholds: { assessed: sumThresholds(k, 'assessed'), reached: sumThresholds(k, 'reached') },
      }),
    })),
  };
}

/** The groups are independent strata. One whose statistics are hidden is left out, so that no subtraction gives them. */
function poolDomainFigures(parts: DomainFigures[]): DomainFigures {
  const shown = parts.filter(({ meanScaleScore }) => meanScaleScore !== null);
  const totalWeight = sum(shown.map((part) => part.totalWeight));
  const listTerms = (field: 'meanScaleScore' | 'meanSe' | 'meanRawScore'): number[] =>
    shown.map((part) => ((part[field] ?? 0) * part.totalWeight) / totalWeight);
  const isEmpty = shown.length === 0;
  return {
    domain: parts[0].domain,
    scored: sum(shown.map(({ scored }) => scored)),
    totalWeight,
    meanScaleScore: isEmpty ? null : sum(listTerms('meanScaleScore')),
    meanSe: isEmpty ? null : Math.hypot(...listTerms('meanSe')),
    meanRawScore: isEmpty ? null : sum(listTerms('meanRawScore')),
  };
}

/** Combines the statistics of one or more `groups` into a single group labelled `value`. */
export function poolGroups(value: string, groups: readonly ReportableGroup[]): ReportableGroup {
  const totals = groups.map(({ figures, scored }) => getWeightedTotals(figures, scored));
  const sumWeighted = (getTerm: (figures: Figures, effectiveCount: number, weight: number) => number): number =>
    sum(
      totals.map(
        ({ totalWeight, effectiveCount }, g) => totalWeight * getTerm(groups[g].figures, effectiveCount, totalWeight),
      ),
    );
  const totalWeight = sumWeighted(() => 1);
  const effectiveCount = totalWeight ** 2 / sumWeighted((_, count, weight) => weight / count);
  const mean = sumWeighted(({ meanScaleScore }) => meanScaleScore) / totalWeight;
  const sumOfSquares = sumWeighted(
    ({ meanScaleScore, sdScaleScore }, count) =>
      (1 - 1 / count) * (sdScaleScore ?? 0) ** 2 + (meanScaleScore - mean) ** 2,
  );
  const figures = {
    meanScaleScore: mean,
    sdScaleScore: Math.sqrt(sumOfSquares / (totalWeight * (1 - 1 / effectiveCount))),
    meanRawScore: sumWeighted(({ meanRawScore }) => meanRawScore) / totalWeight,
    ...sumLevelTotals(groups.map((group) => group.figures)),
    ...(groups[0].figures.weighted && { weighted: { totalWeight, effectiveCount, ...sumLevelTotals(totals) } }),
    domains: groups[0].figures.domains?.map((_, d) =>
      poolDomainFigures(groups.flatMap(({ figures }) => figures.domains?.[d] ?? [])),
    ),
  };
  const [examinees, scored] = (['examinees', 'scored'] as const).map((field) =>
    sum(groups.map((group) => group[field])),
  );
  return { value, examinees, scored, figures };
}

export function findMaxIndex(values: readonly number[]): number {
  return values.indexOf(Math.max(...values));
}
