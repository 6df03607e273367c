import { scoreDomains } from '@itemwise/estimation';
import { logistic, sum } from '@itemwise/numerics';
import { simulateDiagnosis } from '@itemwise/simulation';
import { expect, test } from 'vitest';
import { assignItemsToAttributes } from '../src/diagnosis/attribute-domains';
import { diagnose } from '../src/diagnosis/fit';

const { responses, definition } = simulateDiagnosis({ examinees: 200, items: 12, topLevels: [1, 1], slippage: 0.3 });
const settings = { classifier: 'gdd-domains', compare: false, rule: 'additive', verdicts: 'profile' };

test('an item goes to the attribute that it needs most, and a tie to the one with fewer items', () => {
  const rows = [
    [1, 1],
    [2, 1],
    [1, 0],
    [0, 1],
  ].map((levels, j) => ({ item: `i${j}`, levels }));
  const assigned = assignItemsToAttributes({ attributes: ['a', 'b'], rows }, []);
  expect(Object.fromEntries(assigned)).toEqual({ i0: 'b', i1: 'a', i2: 'a', i3: 'b' });
});

test("the distance takes each item's probability from its domain", async () => {
  const { model, profiles } = await diagnose(responses, definition, settings);
  const { domains } = model.calibration.domainModel;
  expect(domains.map(({ name }) => name).sort()).toEqual(definition.qMatrix.attributes);
  const abilities = await scoreDomains(responses, model.calibration);
  for (let i = 0; i < 200; i++) {
    const terms = domains.flatMap(({ items }, d) =>
      items.map(({ name, parameters: [slope, ...intercepts] }) => {
        const { levels } = definition.qMatrix.rows.find(({ item }) => item === name);
        const ideal = sum(levels.map((level, k) => level * profiles.lowest[k][i]));
        const observed = responses.cells[12 * i + responses.items.findIndex((item) => item.name === name)];
        const cumulative = [
          1,
          ...intercepts.map(({ estimate }) => logistic(slope.estimate * abilities[d].theta[i] + estimate)),
          0,
        ];
        return Math.abs(observed - ideal) * (1 - cumulative[ideal] + cumulative[ideal + 1]);
      }),
    );
    expect(profiles.distance[i]).toBeCloseTo(sum(terms), 5);
  }
});

test("the items' own domains take precedence over the attributes", async () => {
  const items = responses.items.map((item, j) => ({ ...item, domain: j < 6 ? 'First' : 'Second' }));
  const { model } = await diagnose({ ...responses, items }, definition, settings);
  expect(model.calibration.domainModel.domains.map(({ name }) => name)).toEqual(['First', 'Second']);
});
