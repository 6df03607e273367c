import type { Answers } from '@itemwise/estimation';
import { chiSquareSurvival, sum } from '@itemwise/numerics';
import { countRespondents, getCategoryLabels } from '@itemwise/responses';
import type { DiagnosisModel, Item, Rates } from '@itemwise/schemas';
import {
  createDiagnosticTest,
  type DiagnosticItem,
  type DiagnosticTest,
  respecifyItem,
} from '../models/diagnostic-test';
import type { ProfileSpace } from '../q-matrix/profiles';
import type { LatentAnchor } from './latent-em';
import { fitLatentClasses, type LatentFit, type LatentFitOptions } from './latent-fit';
import { deserializeLatentValues } from './latent-values';

/** The significance level at which the examinees are taken to come from another distribution of profiles. */
const SHIFT_SIGNIFICANCE = 0.01;

export interface AnchoredTest {
  /** Anchored items have their earlier rules. */
  test: DiagnosticTest;
  anchor: LatentAnchor;
  /** For each anchored item, its entry in the earlier model. */
  sources: (NonNullable<DiagnosisModel['latentClasses']>['items'][number] | undefined)[];
  /** The earlier models' optimism, each weighted by the proportion of the items that it fixes. Their errors carry over. */
  optimism: Rates;
  /** The earlier models' temperature, weighted in the same way. */
  temperature: number;
}

/** Equal for two items with the same name, step, requirements and scoring of categories. */
function getItemSignature({ attributes }: ProfileSpace, { item, rule, row, scores }: DiagnosticItem): string {
  const requirements = row.flatMap((level, entry) =>
    level > 0 ? [[Math.floor(entry / attributes.length), attributes[entry % attributes.length].name, level]] : [],
  );
  const marking = item.format === 'scored' ? [] : [item.format, getCategoryLabels(item), item.key.toSorted()];
  return JSON.stringify([item.name, rule.step, rule.countsOptions, rule.optionPairs, requirements, scores, marking]);
}

/**
 * Gives each scored item the scores that it has in the first of `earlierModels`, if those include all of its own. A small
 * window may not show every score of an undeclared item, which would otherwise count as changed, or be left out.
 */
export function inheritScores(
  items: Item[],
  earlierModels: readonly DiagnosisModel[],
  declaredNames: ReadonlySet<string>,
): Item[] {
  const earlierItems = Map.groupBy(
    earlierModels.flatMap((model) => model.items),
    ({ name }) => name,
  );
  return items.map((item) => {
    const earlier = earlierItems.get(item.name)?.[0];
    if (item.format !== 'scored' || earlier?.format !== 'scored' || declaredNames.has(item.name)) return item;
    return item.scores.every((score) => earlier.scores.includes(score)) ? { ...item, scores: earlier.scores } : item;
  });
}

function haveSameProfiles(left: ProfileSpace, right: ProfileSpace): boolean {
  return (
    JSON.stringify(left.attributes) === JSON.stringify(right.attributes) &&
    left.count === right.count &&
    left.levels.every((level, n) => level === right.levels[n])
  );
}

/**
 * Fixes each item of `test`, except `unlinkedItems`, at its parameters in the first of `earlierModels` that has it unchanged.
 * Unless `choosesRules`, the item must also have the same rule. Returns undefined if no item is anchored.
 */
export function anchorTest(
  { space, items }: DiagnosticTest,
  earlierModels: readonly DiagnosisModel[],
  { choosesRules, triesCarelessness }: LatentFitOptions,
  unlinkedItems: readonly string[] = [],
): AnchoredTest | undefined {
  const test = { space, items: [...items] };
  const signatures = items.map((item) => getItemSignature(space, item));
  const sources: AnchoredTest['sources'] = items.map(() => undefined);
  const optimism = { profile: 0, attributes: space.attributes.map(() => 0) };
  let temperatureSum = items.length;
  let anchor: LatentAnchor | undefined;
  for (const model of earlierModels) {
    const { latentClasses } = model;
    if (!latentClasses || sources.every(Boolean)) continue;
    const earlier = createDiagnosticTest(model);
    const values = deserializeLatentValues(earlier, latentClasses);
    const hasSameProfiles = haveSameProfiles(space, earlier.space);
    earlier.items.forEach(({ rule: { rule }, partition }, n) => {
      const j = signatures.indexOf(getItemSignature(earlier.space, earlier.items[n]));
      if (j < 0 || sources[j] || unlinkedItems.includes(items[j].item.name)) return;
      const hasSameRule = rule === items[j].rule.rule;
      if (!hasSameRule && (!choosesRules || rule === 'table' || items[j].rule.rule === 'table')) return;
      const item = hasSameRule ? items[j] : respecifyItem(space, items[j], { rule });
      if (String(item.partition.keys) !== String(partition.keys)) return;
      anchor ??= {
        items: items.map(() => undefined),
        carelessness: triesCarelessness ? values.carelessness : [],
        proportions: hasSameProfiles ? values.proportions : undefined,
        fixesProportions: hasSameProfiles,
      };
      anchor.items[j] = values.items[n];
      test.items[j] = item;
      sources[j] = latentClasses.items[n];
      temperatureSum += (model.temperature ?? 1) - 1;
      optimism.profile += (model.optimism?.profile ?? 0) / items.length;
      space.attributes.forEach(({ name }, k) => {
        const earlierIndex = model.attributes.findIndex((attribute) => attribute.name === name);
        optimism.attributes[k] += (model.optimism?.attributes[earlierIndex] ?? 0) / items.length;
      });
    });
  }
  return anchor && { test, anchor, sources, optimism, temperature: temperatureSum / items.length };
}

/** A conservative score test of whether any attribute's mean level differs from that under the fixed proportions. */
function hasMeanLevelShifted({ test, values, counts }: LatentFit, examineeCount: number): boolean {
  const { attributes, levels } = test.space;
  return attributes.some((_, k) => {
    const getLevel = (t: number): number => levels[t * attributes.length + k];
    const mean = sum(values.proportions.map((proportion, t) => proportion * getLevel(t)));
    const variance = sum(values.proportions.map((proportion, t) => proportion * (getLevel(t) - mean) ** 2));
    // The prior's pseudo-counts are proportional to the fixed proportions, so they add nothing to the score.
    const score = sum(counts.proportions.map((count, t) => count * (getLevel(t) - mean)));
    return chiSquareSurvival(score ** 2 / (examineeCount * variance), 1) < SHIFT_SIGNIFICANCE / attributes.length;
  });
}

/**
 * Fits the items that are not anchored. The earlier profile proportions are kept unless the answers contradict them, so
 * that sampling error in a small window does not change the profile that a response pattern gets.
 */
export async function fitAnchoredClasses(
  { test, anchor }: AnchoredTest,
  answers: Answers,
  options: LatentFitOptions,
): Promise<{ fit: LatentFit; anchor: LatentAnchor }> {
  const freeAnchor = { ...anchor, fixesProportions: false };
  const free = await fitLatentClasses(test, answers, { ...options, anchor: freeAnchor });
  if (!anchor.fixesProportions) return { fit: free, anchor };
  const fixed = await fitLatentClasses(free.test, answers, { ...options, anchor, choosesRules: false });
  const likelihoodRatio = Math.max(0, 2 * (free.logLikelihood - fixed.logLikelihood));
  const hasShifted =
    chiSquareSurvival(likelihoodRatio, Math.max(1, free.freeParameters - fixed.freeParameters)) < SHIFT_SIGNIFICANCE ||
    hasMeanLevelShifted(fixed, countRespondents(answers));
  return hasShifted ? { fit: free, anchor: freeAnchor } : { fit: fixed, anchor };
}
