// Simulates two-parameter tests on several forms, without the product's models.
import { checkResponses } from '@itemwise/library';
import { createRandom, logistic, sum } from '@itemwise/numerics';

export const createRange = (start, end) => Array.from({ length: end - start }, (_, k) => start + k);

/** `administer(answer, i, random)` returns examinee i's form and θ, and calls `answer(items, theta)` for each stage. */
export function simulateDesign(seed, difficulties, examineeCount, administer) {
  const random = createRandom(seed);
  const items = difficulties.map((centre) => ({
    a: Math.exp(0.15 + 0.2 * random.normal()),
    b: centre + 0.7 * random.normal(),
  }));
  const forms = new Map();
  const thetas = [];
  const rows = createRange(0, examineeCount).map((i) => {
    const row = items.map(() => '');
    const answer = (indices, theta) =>
      sum(indices.map((j) => (row[j] = Number(random.uniform() < logistic(items[j].a * (theta - items[j].b))))));
    const { form, theta } = administer(answer, i, random, items);
    forms.set(
      form,
      [...row.keys()].filter((j) => row[j] !== '').map((j) => `q${j}`),
    );
    thetas.push(theta);
    return [form, ...row];
  });
  const names = items.map((_, j) => `q${j}`);
  const definition = { items: names.map((name) => ({ name, format: 'scored' })) };
  const table = [['form', ...names], ...rows];
  return {
    items,
    thetas,
    table,
    readWithForms: () =>
      checkResponses(table, {
        ...definition,
        forms: [...forms].map(([name, formItems]) => ({ name, items: formItems })),
      }),
    readWithoutForms: (rowsToRead = table) => checkResponses(rowsToRead, { ...definition, blank: 'not-administered' }),
  };
}

/** Each group takes 30 items that suit its mean, and shares `commonCount` of them with the next group. */
export function simulateGroups(seed, means, groupSize, { sds = means.map(() => 1), commonCount = 10 } = {}) {
  const stride = 30 - commonCount;
  const difficulties = createRange(0, stride * means.length + commonCount).map(
    (j) => means[Math.min(means.length - 1, Math.max(0, Math.floor((j - commonCount / 2) / stride)))],
  );
  return simulateDesign(seed, difficulties, groupSize * means.length, (answer, i, random) => {
    const g = i % means.length;
    const theta = means[g] + sds[g] * random.normal();
    answer(createRange(g * stride, g * stride + 30), theta);
    return { form: `G${g}`, theta };
  });
}

/** A routing module, then `stageCount − 1` stages with a module per level, chosen by the proportion correct so far. */
export function simulateMultistage(
  seed,
  examineeCount,
  { levels = [-1, 0, 1], stageCount = 2, moduleSize = 10, noise = 0 } = {},
) {
  const centres = [0, ...createRange(1, stageCount).flatMap(() => levels)];
  const difficulties = centres.flatMap((centre) => new Array(moduleSize).fill(centre));
  const getModule = (index) => createRange(index * moduleSize, (index + 1) * moduleSize);
  return simulateDesign(seed, difficulties, examineeCount, (answer, _, random) => {
    const theta = random.normal();
    let total = answer(getModule(0), theta);
    let form = 'R';
    for (let stage = 1; stage < stageCount; stage++) {
      const position = 0.5 + 1.4 * (total / (stage * moduleSize) - 0.51);
      const routed = Math.max(0, Math.min(levels.length - 1, Math.floor(position * levels.length)));
      const level = random.uniform() < noise ? random.integer(levels.length) : routed;
      total += answer(getModule(1 + (stage - 1) * levels.length + level), theta);
      form += level;
    }
    return { form, theta };
  });
}

/** Each item is the unused one whose difficulty is nearest to an up-and-down estimate of θ. */
export function simulateAdaptive(seed, examineeCount, bankSize, testLength) {
  const difficulties = createRange(0, bankSize).map((j) => (3 * j) / bankSize - 1.5);
  return simulateDesign(seed, difficulties, examineeCount, (answer, i, random, items) => {
    const theta = random.normal();
    const unused = new Set(items.keys());
    for (let step = 0, estimate = 0; step < testLength; step++) {
      const [j] = [...unused].sort((k, l) => Math.abs(items[k].b - estimate) - Math.abs(items[l].b - estimate));
      unused.delete(j);
      estimate += (answer([j], theta) - 0.5) * (3 / (step + 2));
    }
    return { form: `E${i}`, theta };
  });
}
