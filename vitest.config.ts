import { defineConfig, type TestProjectInlineConfiguration } from 'vitest/config';

/** Suites that need more than Node, each named by its files' suffix. */
const suites = ['reference', 'servers', 'browser'];

/** These take a fifth of all the tests' time, which CI's limit of 20 minutes does not allow. `test:reference` runs them. */
const LONG_REFERENCE_TESTS = [
  'apps/cli/test/run.reference.test.ts',
  'packages/estimation/test/key.reference.test.ts',
  'packages/item-analysis/test/real-data.reference.test.ts',
];

const listTests = (suffix: string): string[] => [`{apps,packages}/*/test/**/*${suffix}`];

function defineSuite(name: string, include: string[], exclude: string[] = []): TestProjectInlineConfiguration {
  return {
    extends: true,
    test: { name, include, exclude, globalSetup: 'tools/test-setup.ts' },
  };
}

export default defineConfig({
  test: {
    testTimeout: 180_000,
    hookTimeout: 180_000,
    maxWorkers: 2,
    projects: [
      defineSuite(
        'unit',
        listTests('.test.ts'),
        suites.map((suite) => `**/*.${suite}.test.ts`),
      ),
      ...suites.map((suite) => defineSuite(suite, listTests(`.${suite}.test.ts`), LONG_REFERENCE_TESTS)),
      defineSuite('long-reference', LONG_REFERENCE_TESTS),
    ],
  },
});
