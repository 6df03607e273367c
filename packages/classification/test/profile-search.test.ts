import { createBlueprint, createDiagnosticTest, recodeToScoreIndices } from '@itemwise/classification';
import { createRandom, sum } from '@itemwise/numerics';
import { createResponses } from '@itemwise/testing';
import { describe, expect, test } from 'vitest';
import { assignProfiles } from '../src/classifiers/assign';
import { createHammingCostFunction } from '../src/classifiers/cost-function';
import { createLatentPass } from '../src/e-step/latent-pass';
import { createLatentValues } from '../src/latent/latent-values';
import { createLikelihoodCostFunction } from '../src/latent/likelihood';

/** Over 4,096 profiles, with a hierarchy and a three-level attribute. Every fifth examinee has a short form. */
function createCase(rule) {
  const random = createRandom(3);
  const attributes = [...'abcdefghijkl'];
  const rows = Array.from({ length: 60 }, (_, j) => ({
    item: `i${j}`,
    levels: attributes.map((_, k) =>
      k === j % 12 ? (j % 24 === 0 ? 2 : 1) : Number(j >= 24 && random.uniform() < 0.1),
    ),
  }));
  const items = rows.map(({ item, levels }) => ({
    name: item,
    format: 'scored',
    status: 'scored',
    scores: [...Array(sum(levels) + 1).keys()],
  }));
  const hierarchy = [{ prerequisite: 'l', attribute: 'c' }];
  const design = createDiagnosticTest(createBlueprint(items, { qMatrix: { attributes, rows }, hierarchy }, { rule }));
  const createValues = (totalProportion, idealWeight) => {
    const values = createLatentValues(design);
    // Some proportions are far below the pruning threshold.
    const weights = values.proportions.map(() => (random.uniform() < 0.3 ? 1e-12 : 0.1 + random.uniform()));
    const total = sum(weights);
    values.proportions.set(weights.map((weight) => (totalProportion * weight) / total));
    design.items.forEach(({ idealScores }, j) =>
      values.items[j].forEach((row, c) => {
        const drawn = row.map((_, s) => (s === idealScores[c] ? idealWeight : 1) + random.uniform());
        row.set(drawn.map((weight) => weight / sum(drawn)));
      }),
    );
    return values;
  };
  const values = createValues(1, 30);
  const table = Array.from({ length: 40 }, (_, i) => {
    const profile = random.categorical(values.proportions);
    return design.items.map(({ partition, row }, j) => {
      if (i % 5 === 0 && (i % 10 === 0 ? j > 2 : row[4] > 0)) return undefined;
      return random.uniform() < 0.03 ? null : random.categorical(values.items[j][partition.profileClasses[profile]]);
    });
  });
  const weights = Float64Array.from(table, () => 0.5 + random.uniform());
  const answers = { ...recodeToScoreIndices(design, createResponses(items, table)), weights };
  return { design, values, answers, mixture: [createValues(0.7, 40), createValues(0.3, 15)] };
}

describe.each(['additive', 'conjunctive'])('pruning under the %s rule', (rule) => {
  const { design, values, answers, mixture } = createCase(rule);
  const examinees = [...answers.examineeForms.keys()];
  const computeCosts = createLikelihoodCostFunction(design, answers, values);

  test('a search returns exactly the profiles within the margin, or is abandoned', () => {
    const completed = examinees.filter((i) => {
      const costs = computeCosts(i).slice();
      const ceiling = Math.min(...costs) + 10;
      const found = computeCosts.search(i, 10);
      if (!found) return false;
      expect([...found.profiles]).toEqual([...costs.keys()].filter((t) => costs[t] <= ceiling));
      found.profiles.forEach((t, n) => expect(found.costs[n]).toBeCloseTo(costs[t], 10));
      return true;
    });
    expect(completed.length).toBeGreaterThan(25);
    expect(completed.length).toBeLessThan(examinees.length);
  });

  test.each([1, 2])('the E-step of %i components matches the unpruned one', (componentCount) => {
    const components = componentCount === 1 ? [values] : mixture;
    const pass = createLatentPass(design, answers);
    const runEStep = (pruning) => {
      const counts = components.map(() => createLatentValues(design));
      pass.start(components, pruning);
      const logLikelihood = pass.add(0, examinees.length);
      pass.finish(counts);
      return [logLikelihood, ...counts.flatMap(({ flat }) => [...flat])];
    };
    const expected = runEStep({ minPosteriorRatio: 0 });
    for (const reusesProfiles of [false, true]) {
      const actual = runEStep({ minPosteriorRatio: 1e-6, reusesProfiles });
      const error = Math.max(...actual.map((value, n) => Math.abs(value - expected[n])));
      expect(error).toBeGreaterThan(1e-9);
      expect(error).toBeLessThan(1e-5 * examinees.length);
    }
  });

  test('levels and ties equal those without a search, and probabilities nearly', async () => {
    const classifyWith = (likelihood, hamming) =>
      assignProfiles(
        design,
        answers,
        [
          { classifier: 'likelihood', computeCosts: likelihood },
          { classifier: 'hamming', computeCosts: hamming },
        ],
        { likelihood: { computeCosts: likelihood, proportions: values.proportions }, verdicts: 'assessed' },
      );
    const hamming = createHammingCostFunction(design, answers);
    const expected = await classifyWith(
      (i) => computeCosts(i),
      (i) => hamming(i),
    );
    const actual = await classifyWith(computeCosts, hamming);
    actual.classifications.forEach(({ lowest, highest, tied, distance, probability }, m) => {
      expect(expected.classifications[m]).toMatchObject({ lowest, highest, tied, ...(distance && { distance }) });
      for (const i of examinees) expect(probability[i]).toBeCloseTo(expected.classifications[m].probability[i], 5);
    });
    expect(actual.classifications[0].tied[5]).toBeGreaterThan(1);
  });
});
