import { createRandom, dot, sum } from '@itemwise/numerics';
import { createRandomItems, createRandomResponses, ITEM_KINDS } from '@itemwise/testing';
import { expect, test } from 'vitest';
import { StatisticLikelihoods, TableLikelihoods } from '../src/e-step/examinee-likelihoods';
import { tabulateItem } from '../src/e-step/item-table';
import { joinResponses } from '../src/e-step/joint-responses';
import { sumOverAnswers } from '../src/e-step/joint-sums';
import { computeEapAbilities, forEachPosterior } from '../src/e-step/posterior-loop';
import { createNormalPrior, createQuadratureGrid } from '../src/e-step/quadrature-grid';
import { listAnswers, runReferenceEStep } from './reference-e-step';

const POPULATIONS = [
  { mean: 0, sd: 1 },
  { mean: 0.8, sd: 0.6 },
];

function simulateTest(kinds, design) {
  const random = createRandom(11);
  const items = createRandomItems(random, 9, kinds);
  const answers = createRandomResponses(random, items, 60, design);
  const grid = createQuadratureGrid(items);
  const tables = items.map((item) => tabulateItem(item, grid));
  const joint = joinResponses(
    answers,
    items.map(({ model }) => model.categories),
  );
  const latentTables = {
    probabilities: tables.map(({ probabilities }) => probabilities),
    logConcave: items.every(({ model }) => model.logConcave),
  };
  return { items, answers, grid, tables, joint, latentTables };
}

test.each(['statistic', 'table'])('%s likelihoods give the reference EAP under successive priors', (method) => {
  const { items, answers, grid, tables, joint, latentTables } = simulateTest(['gpcm', 'single', 'subset'], {
    given: (i, j) => j % 3 !== i % 3,
  });
  const slopes = tables.map((table) => table.slopes);
  const likelihoods =
    method === 'statistic'
      ? new StatisticLikelihoods(answers, sumOverAnswers(joint, slopes), tables)
      : new TableLikelihoods(joint, latentTables);
  for (const population of POPULATIONS) {
    const prior = createNormalPrior(grid, population);
    const { posteriors } = runReferenceEStep(answers, items, prior);
    const { theta } = computeEapAbilities(likelihoods, prior);
    expect([...theta]).toEqual(posteriors.map((posterior) => expect.closeTo(dot(posterior, grid.nodes), 5)));
  }
});

test('before and after sorting, each examinee with a response is visited once, with the reference log-likelihood', () => {
  const { items, answers, grid, joint, latentTables } = simulateTest(ITEM_KINDS, { omitted: 0.8 });
  const respondents = listAnswers(answers).flatMap((responses, i) => (responses.length > 0 ? [i] : []));
  expect(respondents.length).toBeLessThan(60);
  const likelihoods = new TableLikelihoods(joint, latentTables);
  for (const population of POPULATIONS) {
    const prior = createNormalPrior(grid, population);
    const logLikelihoods = [];
    const visited = [];
    forEachPosterior(likelihoods, prior, (i, _, scaledLogLikelihood) => {
      visited.push(i);
      logLikelihoods.push(scaledLogLikelihood + likelihoods.getLogScale(i));
    });
    likelihoods.sortByMode();
    expect(visited.toSorted((left, right) => left - right)).toEqual(respondents);
    expect(sum(logLikelihoods)).toBeCloseTo(runReferenceEStep(answers, items, prior).logLikelihood, 5);
  }
});
