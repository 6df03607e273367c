import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import typescript from 'typescript-eslint';

/** Packages that know nothing of files, databases or queues. */
const COMPUTING_PACKAGES =
  'numerics,parallel,schemas,responses,model,estimation,classification,item-analysis,pipeline,simulation';

export default defineConfig(
  { ignores: ['dist', '.nx', '.cache', 'packages/database/src/generated'] },
  js.configs.recommended,
  typescript.configs.strict,
  {
    rules: {
      eqeqeq: 'error',
      '@typescript-eslint/consistent-type-imports': ['error', { fixStyle: 'inline-type-imports' }],
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
    },
  },
  {
    files: ['**/*.ts', '**/*.tsx'],
    ignores: ['**/test/**'],
    // One program for all workspaces: one each would exhaust the heap.
    languageOptions: { parserOptions: { project: 'tsconfig.json', tsconfigRootDir: import.meta.dirname } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-floating-promises': 'error',
      '@typescript-eslint/no-misused-promises': 'error',
      '@typescript-eslint/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
    },
  },
  {
    files: [`packages/{${COMPUTING_PACKAGES}}/src/**`],
    rules: {
      'no-restricted-imports': [
        'error',
        { patterns: ['node:fs*', 'node:net', 'node:http*', 'pg', 'bullmq', '@prisma/*'] },
      ],
    },
  },
  {
    // `nx affected` knows only of these two projects' dependency on the built command.
    files: ['{apps,packages}/*/test/**'],
    ignores: ['apps/{cli,portal}/**'],
    rules: {
      'no-restricted-imports': ['error', { name: '@itemwise/testing', importNames: ['CLI_PATH', 'runItemwise'] }],
    },
  },
);
