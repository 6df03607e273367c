/** A seeded uniform generator on [0, 1): a linear congruential one, with the constants of Numerical Recipes. */
export function createRandom(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  return () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}

/** Scores from 0 to each of `maxScores`, which rise with each examinee's ability. */
export function simulateScores(random, examineeCount, maxScores) {
  const difficulties = maxScores.map(() => 3 * random() - 1.5);
  return Array.from({ length: examineeCount }, () => {
    const ability = 2 * (random() + random() + random() - 1.5);
    return maxScores.map(
      (max, j) =>
        Array.from({ length: max }).filter(() => random() < 1 / (1 + Math.exp(difficulties[j] - ability))).length,
    );
  });
}
