import { calibrate } from '@itemwise/estimation';
import { readCalibration, readDefinition, readResponses, writeOutputs } from '@itemwise/io';
import { getCategoryLabels, OMITTED, tallyItems } from '@itemwise/responses';
import { mean, variance } from '@itemwise/numerics';
import { InputError } from '@itemwise/schemas';
import { ITEM_KINDS } from '../src/abilities/settings';
import { simulate } from '../src/abilities/simulate';
import { simulationOutputs } from '../src/abilities/outputs';
import { createTemporaryDirectory } from '@itemwise/testing';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';

const model = [...ITEM_KINDS];
const logistic = (x) => 1 / (1 + Math.exp(-x));

/** Category probabilities from the model equations, using only the reported parameter names. */
function computeProbabilities(item, theta) {
  const p = Object.fromEntries(item.parameters.map(({ name, estimate }) => [name, estimate]));
  const computeSoftmax = (logs) => logs.map((x) => Math.exp(x) / logs.reduce((total, y) => total + Math.exp(y), 0));
  if (item.format !== 'scored') {
    return computeSoftmax(
      getCategoryLabels(item).map((label) => {
        const marks = item.options.filter((option) => label.includes(option) !== (item.format === 'elimination'));
        const pairs = marks.flatMap((k) => marks.map((l) => p[`g_${k}_${l}`] ?? 0));
        return [...marks.map((k) => p[`a_${k}`] * theta + p[`d_${k}`]), ...pairs].reduce((x, y) => x + y, 0);
      }),
    );
  }
  if (item.model.endsWith('pcm')) return computeSoftmax(item.scores.map((c) => c * p.a * theta + (p[`d${c}`] ?? 0)));
  const guess = p.guess ?? 0;
  const computeCumulative = (c) =>
    c === 0 ? 1 : `d${c}` in p ? guess + (1 - guess) * logistic(p.a * theta + p[`d${c}`]) : 0;
  return item.scores.map((c) => computeCumulative(c) - computeCumulative(c + 1));
}

function expectProportion(count, total, probability) {
  expect(Math.abs(count - total * probability)).toBeLessThan(
    4 * Math.sqrt(total * probability * (1 - probability)) + 1,
  );
}

describe('simulate', () => {
  it('draws each model and format by its equation, with blanks at the stated rate', () => {
    const examinees = 40_000;
    const { responses, calibration } = simulate({ examinees, items: 9, model, mean: 0.7, sd: 0, blanks: 0.1 });
    tallyItems(responses).forEach(({ counts, blanks }, j) => {
      expectProportion(blanks, examinees, 0.1);
      computeProbabilities(calibration.items[j], 0.7).forEach((probability, c) =>
        expectProportion(counts[c], examinees, 0.9 * probability),
      );
    });
  });

  it('applies per-group ability distributions, and DIF only to the specified items', () => {
    const dif = [{ item: 'item1', shift: 0.8, stretch: 0.5 }];
    const groups = [
      { name: 'a', share: 3 },
      { name: 'b', mean: -0.5, sd: 1.3, dif },
    ];
    const { responses, abilities, calibration } = simulate({ examinees: 40_000, items: 2, categories: 2, groups });
    for (const [name, share, centre, sd] of [
      ['a', 0.75, 0, 1],
      ['b', 0.25, -0.5, 1.3],
    ]) {
      const members = [...abilities.keys()].filter((i) => responses.carried.get('group')[i] === name);
      const thetas = members.map((i) => abilities[i]);
      expectProportion(members.length, 40_000, share);
      expect(mean(thetas)).toBeCloseTo(centre, 1);
      expect(Math.sqrt(variance(thetas))).toBeCloseTo(sd, 1);
      calibration.items.forEach((item, j) => {
        const effectiveThetas = thetas.map((theta) => (name === 'b' && j === 0 ? 0.5 * theta - 0.8 : theta));
        const correctCount = members.filter((i) => responses.cells[2 * i + j] === 1).length;
        expectProportion(
          correctCount,
          members.length,
          mean(effectiveThetas.map((theta) => computeProbabilities(item, theta)[1])),
        );
      });
    }
  });

  it('is deterministic for a seed, with items independent of the examinee settings', () => {
    const first = simulate({ examinees: 50, model, seed: 5 });
    const getParameters = ({ calibration }) => calibration.items.map((item) => item.parameters);
    expect(simulate({ examinees: 50, model, seed: 5 })).toEqual(first);
    expect(simulate({ examinees: 50, model, seed: 6 }).responses.cells).not.toEqual(first.responses.cells);
    expect(getParameters(simulate({ examinees: 9, model, seed: 5, mean: 1 }))).toEqual(getParameters(first));
    expect(simulate({ examinees: 50, calibration: first.calibration, seed: 5 })).toEqual(first);
  });

  it('assigns forms with common items, and random item subsets uniformly', () => {
    const { definition } = simulate({ items: 8, forms: 3, commonItems: 2 });
    expect(definition.forms.map(({ items }) => items.map((name) => name.at(-1)).join(''))).toEqual([
      '1234',
      '1256',
      '1278',
    ]);
    const { responses } = simulate({ examinees: 5000, items: 6, itemsEach: 2 });
    expect(responses.forms).toHaveLength(15);
    expect(responses.cells).not.toContain(OMITTED);
    for (const { answers } of tallyItems(responses)) expectProportion(answers, 5000, 1 / 3);
  });

  it.each([{ blanks: 0.2 }, { forms: 3, blanks: 0.1, groups: [{ name: 'a' }, { name: 'b' }] }, { itemsEach: 7 }])(
    'writes files that read back unchanged: %j',
    async (design) => {
      const simulation = simulate({ examinees: 200, items: 18, model, options: [2, 5], categories: [3, 2], ...design });
      const directory = createTemporaryDirectory();
      await writeOutputs(directory, simulationOutputs(simulation));
      const files = {
        items: join(directory, 'items.csv'),
        ...(design.forms && { forms: join(directory, 'forms.csv') }),
      };
      const definition = await readDefinition(files, { blank: simulation.definition.blank });
      const { items, ids, cells, offsets, carried } = simulation.responses;
      expect(await readResponses(join(directory, 'responses.csv'), definition)).toMatchObject({
        items,
        ids,
        cells,
        offsets,
        carried,
      });
      expect(await readCalibration(join(directory, 'true-calibration.json'))).toEqual(simulation.calibration);
    },
  );

  it('reports true parameters on the scale and under the constraints of a calibration', async () => {
    const { responses, calibration: truth } = simulate({ examinees: 8000, items: 18, model });
    const { calibration } = await calibrate(responses, { priors: 'weak', threads: 1 });
    const errors = calibration.items.flatMap(({ parameters }, j) =>
      parameters.flatMap(({ estimate, se }, p) => (se ? (estimate - truth.items[j].parameters[p].estimate) / se : [])),
    );
    expect(errors.length).toBeGreaterThan(100);
    expect(Math.max(...errors.map(Math.abs))).toBeLessThan(4);
  });

  it.each([
    [{ model: 'subset', options: 11 }, 'invalid-value', { detail: expect.stringContaining('10') }],
    [{ examinees: 10_000_000, items: 500 }, 'simulation-too-large', { responseCount: 5e9, limit: 1e9 }],
    [{ items: 4, forms: 4 }, 'too-few-items-for-forms', { itemCount: 4, formCount: 4 }],
    [{ itemsEach: 21 }, 'too-many-items-per-examinee', { itemsPerExaminee: 21, itemCount: 20 }],
    [{ itemsEach: 5, blanks: 0.1 }, 'invalid-value', { path: 'blanks' }],
    [{ groups: [{ name: 'a', dif: [{ item: 'x' }] }] }, 'simulated-dif-on-unknown-item', { group: 'a', item: 'x' }],
    [{ examines: 5 }, 'invalid-value', { issue: 'unrecognized_keys', detail: expect.stringContaining('examines') }],
  ])('rejects %j', (settings, code, parameters) => {
    expect(() => simulate(settings)).toThrow(InputError);
    expect(() => simulate(settings)).toThrow(
      expect.objectContaining({
        faults: [expect.objectContaining({ code, parameters: expect.objectContaining(parameters) })],
      }),
    );
  });
});
