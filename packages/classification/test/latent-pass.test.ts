import { expect, test } from 'vitest';
import { createBlueprint, createDiagnosticTest, recodeToScoreIndices } from '@itemwise/classification';
import { createLatentValues } from '../src/latent/latent-values';
import { createRandom, sum } from '@itemwise/numerics';
import type { Item, Rule } from '@itemwise/schemas';
import { createResponses } from '@itemwise/testing';
import { createLatentPass } from '../src/e-step/latent-pass';

test.each<[string, Rule, number, number]>([
  ['one item', 'additive', 1, 30],
  ['streamed blocks', 'additive', 12, 40],
  ['tabulated blocks', 'conjunctive', 9, 1500],
  ['saturated items', 'saturated', 8, 400],
  ['a test long enough to underflow', 'additive', 1500, 5],
])('the E-step matches a brute-force implementation: %s', (_, rule, itemCount, examinees) => {
  const random = createRandom(itemCount);
  const rows = Array.from({ length: itemCount }, (_, j) => ({
    item: `i${j}`,
    levels: j === 0 ? [1, 2, 1] : [random.integer(2), random.integer(3), 0].with(random.integer(3), 1),
  }));
  const items = rows.map(({ item, levels }): Item => ({
    name: item,
    format: 'scored',
    status: 'scored',
    scores: [...Array(sum(levels) + 1).keys()],
  }));
  const hierarchy = [{ prerequisite: 'c', attribute: 'a' }];
  const design = createDiagnosticTest(
    createBlueprint(items, { qMatrix: { attributes: ['a', 'b', 'c'], rows }, hierarchy }, { rule }),
  );
  const table = Array.from({ length: examinees }, () =>
    design.items.map(({ scores }) =>
      random.uniform() < 0.1 ? [null, undefined][random.integer(2)] : random.integer(scores.length),
    ),
  );
  const weights = Float64Array.from(table, () => 2 * random.uniform());
  const values = createLatentValues(design);
  for (const row of [values.proportions, ...values.items.flat()]) {
    const drawn = row.map(() => 0.05 + random.uniform());
    row.set(drawn.map((weight) => weight / sum(drawn)));
  }

  const expected = createLatentValues(design);
  let logLikelihood = 0;
  table.forEach((row, i) => {
    const answered = row.flatMap((score, j) =>
      typeof score === 'number' ? { j, score, profileClasses: design.items[j].partition.profileClasses } : [],
    );
    if (answered.length === 0) return;
    const logs = values.proportions.map(
      (proportion, t) =>
        Math.log(proportion) +
        sum(answered.map(({ j, score, profileClasses }) => Math.log(values.items[j][profileClasses[t]][score]))),
    );
    const maxLog = Math.max(...logs);
    const total = maxLog + Math.log(sum(logs.map((log) => Math.exp(log - maxLog))));
    logLikelihood += weights[i] * total;
    logs.forEach((log, t) => {
      const count = weights[i] * Math.exp(log - total);
      expected.proportions[t] += count;
      for (const { j, score, profileClasses } of answered) expected.items[j][profileClasses[t]][score] += count;
    });
  });

  const pass = createLatentPass(design, { ...recodeToScoreIndices(design, createResponses(items, table)), weights });
  const counts = createLatentValues(design);
  for (let repeat = 0; repeat < 2; repeat++) {
    pass.start([values]);
    expect(pass.add(0, 4) + pass.add(4, examinees)).toBeCloseTo(logLikelihood, 7);
    pass.finish([counts]);
    expect(Math.max(...counts.flat.map((count, n) => Math.abs(count - expected.flat[n])))).toBeLessThan(1e-8);
  }
});
