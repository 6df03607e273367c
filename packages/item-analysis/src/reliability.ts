import {
  type Abilities,
  type Answers,
  contributesToAbility,
  createUniformGrid,
  estimateAbilities,
} from '@itemwise/estimation';
import { computeItemInformation, type FittedItem } from '@itemwise/model';
import { addInto, dot, sum } from '@itemwise/numerics';
import { listSpeededExaminees, recodeResponses, type Responses, selectExaminees } from '@itemwise/responses';
import type { Calibration, FormDeclaration, Population, TestInformation } from '@itemwise/schemas';
import { roundCurveValue } from './fit/curves';
import { STANDARD_NORMAL_POPULATION } from './fitted-test';
import { computeWeightedMoments } from './moments';

/** The Fisher information of each item at each value of `theta`. It is 0 for pretest items. */
function tabulateItemInformation(items: readonly FittedItem[], theta: ArrayLike<number>): Float64Array[] {
  return items.map((item) =>
    Float64Array.from(theta, (ability) =>
      item.model.item.status === 'scored' ? computeItemInformation(item, ability) : 0,
    ),
  );
}

function sumFormInformation(tables: readonly Float64Array[], form: Iterable<number>): Float64Array {
  const total = new Float64Array(tables[0].length);
  for (const j of form) addInto(total, tables[j]);
  return total;
}

/** The weighted proportion of examinees who took each form. */
function computeFormProportions({ forms, examineeForms, weights }: Answers): Float64Array {
  const formWeights = new Float64Array(forms.length);
  for (let i = 0; i < examineeForms.length; i++) formWeights[examineeForms[i]] += weights ? weights[i] : 1;
  const total = sum(formWeights);
  return formWeights.map((formWeight) => formWeight / total);
}

/** For each form, the mean and SD of its examinees' pooled posteriors. NaN if none of them has a posterior. */
function computeFormPopulations({ forms, examineeForms }: Answers, { theta, se }: Abilities): Population[] {
  const sums = forms.map(() => ({ count: 0, first: 0, second: 0 }));
  theta.forEach((ability, i) => {
    if (Number.isNaN(ability)) return;
    sums[examineeForms[i]].count++;
    sums[examineeForms[i]].first += ability;
    sums[examineeForms[i]].second += ability ** 2 + se[i] ** 2;
  });
  return sums.map(({ count, first, second }) => ({
    mean: first / count,
    sd: Math.sqrt(second / count - (first / count) ** 2),
  }));
}

/**
 * The mean of I / (I + 1) over the population and the forms. The items are on the standard scale. Each of several forms
 * has its own examinees' distribution, because a form may be chosen to suit them.
 */
export function computeMarginalReliability(
  items: readonly FittedItem[],
  answers: Answers,
  abilities: Abilities,
): number {
  const { nodes } = createUniformGrid(0.2, 5);
  const populations = answers.forms.length > 1 ? computeFormPopulations(answers, abilities) : [];
  const tables = tabulateItemInformation(items, nodes);
  const computeFormReliability = (f: number): number => {
    const { mean, sd } = populations[f]?.sd > 0 ? populations[f] : STANDARD_NORMAL_POPULATION;
    const densities = nodes.map((node) => Math.exp(-0.5 * ((node - mean) / sd) ** 2));
    const reliabilities = sumFormInformation(tables, answers.forms[f]).map(
      (information) => information / (information + 1),
    );
    return dot(densities, reliabilities) / sum(densities);
  };
  return sum(
    computeFormProportions(answers).map((proportion, f) => proportion && proportion * computeFormReliability(f)),
  );
}

/** var(θ̂) / (var(θ̂) + mean(SE²)), for EAP estimates θ̂. */
export function computeEmpiricalReliability({ theta, se }: Abilities, weights?: Float64Array): number {
  const hasAbility = (_: number, i: number): boolean => !Number.isNaN(theta[i]);
  const examineeWeights = (weights ?? theta.map(() => 1)).filter(hasAbility);
  const abilityVariance =
    (computeWeightedMoments(theta.filter(hasAbility), examineeWeights).variance * examineeWeights.length) /
    (examineeWeights.length - 1);
  const errorVariances = se.filter(hasAbility).map((error) => error * error);
  return abilityVariance / (abilityVariance + computeWeightedMoments(errorVariances, examineeWeights).mean);
}

/**
 * The factor by which reliability falls because scoring counts unreached items as omitted. `reached` holds the EAPs on
 * the standard scale without those items. Given them, the scored EAPs say nothing more about ability, so the factor is
 * the squared correlation of the two.
 */
export async function computeSpeedDiscount(
  responses: Responses,
  calibration: Calibration,
  reached: Abilities,
  weights?: Float64Array,
): Promise<number> {
  const { settings, population, items } = calibration;
  const indices = settings.notReached === 'not-administered' ? [] : listSpeededExaminees(responses);
  if (indices.length === 0) return 1;
  const answers = recodeResponses(selectExaminees(responses, indices), items.filter(contributesToAbility));
  const { theta } = await estimateAbilities(answers, calibration, { ...settings, estimator: 'eap' }, {});
  const scored = reached.theta.slice();
  indices.forEach((i, n) => (scored[i] = (theta[n] - population.mean) / population.sd));

  const hasAbility = (_: number, i: number): boolean => !Number.isNaN(reached.theta[i] + scored[i]);
  const examineeWeights = (weights ?? scored.map(() => 1)).filter(hasAbility);
  const [reachedVariance, scoredVariance, differenceVariance] = [
    reached.theta,
    scored,
    scored.map((value, i) => value - reached.theta[i]),
  ].map((values) => computeWeightedMoments(values.filter(hasAbility), examineeWeights).variance);
  const covariance = (reachedVariance + scoredVariance - differenceVariance) / 2;
  return covariance ** 2 / (reachedVariance * scoredVariance);
}

/** Test information and standard errors at each value of `theta`. `items` and `theta` are on the reporting scale. */
export function computeTestInformation(
  items: readonly FittedItem[],
  answers: Answers,
  theta: readonly number[],
  namedForms: readonly FormDeclaration[] = [],
): TestInformation {
  const tables = tabulateItemInformation(items, theta);
  const exposures = new Float64Array(items.length);
  for (const [f, proportion] of computeFormProportions(answers).entries())
    for (const j of answers.forms[f]) exposures[j] += proportion;
  const mean = new Float64Array(theta.length);
  tables.forEach((table, j) => addInto(mean, table, exposures[j]));
  const indexByName = new Map(items.map(({ model }, j) => [model.item.name, j]));
  return {
    information: Array.from(mean, roundCurveValue),
    se: Array.from(mean, (information) => roundCurveValue(1 / Math.sqrt(Math.max(information, 1e-8)))),
    forms: namedForms.map(({ name, items: names }) => ({
      form: name,
      information: Array.from(
        sumFormInformation(
          tables,
          names.flatMap((item) => indexByName.get(item) ?? []),
        ),
        roundCurveValue,
      ),
    })),
  };
}
