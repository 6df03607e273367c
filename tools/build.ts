// Builds `dist`. The arguments name the steps to run, all by default. A step whose inputs are unchanged is skipped.
import { execFileSync } from 'node:child_process';
import { existsSync, globSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { hashFiles } from './source-hash.ts';

interface BuildStep {
  inputs: string[];
  output: string;
  run(): void | Promise<void>;
}

const STAMP_DIRECTORY = '.cache/build';
const TOOLCHAIN = ['package.json', 'package-lock.json', 'tsconfig*.json', 'tools/build.ts'];
const NODE_SOURCES = ['{packages/*,apps/{api,cli,worker}}/src/**/*.*', 'prisma/schema.prisma'];

const LIBRARY_ENTRIES = { index: 'packages/library/src/index.ts', router: 'apps/api/src/router-type.ts' };
const PROGRAM_ENTRIES = { cli: 'apps/cli/src/main.ts', api: 'apps/api/src/main.ts', worker: 'apps/worker/src/main.ts' };
const BUNDLER_OPTIONS = {
  config: false,
  fixedExtension: false,
  logLevel: 'warn',
  tsconfig: 'tsconfig.json',
  deps: { onlyBundle: false },
} as const;

function runScript(script: string, ...args: string[]): void {
  const env = {
    ...process.env,
    // Vitest sets `test`, under which Vite would bundle React's development build.
    NODE_ENV: 'production',
    // `prisma generate` never runs the native schema engine, but downloads it unless this names an existing file.
    PRISMA_SCHEMA_ENGINE_BINARY: process.execPath,
    CHECKPOINT_DISABLE: '1',
  };
  execFileSync(process.execPath, [script, ...args], { env, stdio: ['ignore', 'ignore', 'inherit'] });
}

async function bundlePrograms(): Promise<void> {
  const { build } = await import('tsdown');
  // Every `NAME.thread.ts` becomes `dist/NAME.thread.js`, which a worker thread can load.
  const threadEntries = globSync('{apps,packages}/*/src/**/*.thread.ts').map((path) => [basename(path, '.ts'), path]);
  await build({
    ...BUNDLER_OPTIONS,
    entry: { ...LIBRARY_ENTRIES, ...PROGRAM_ENTRIES, ...Object.fromEntries(threadEntries) },
    dts: false,
    // As one bundled file, zod loads in a fraction of the time. It stays a dependency for the sake of its types.
    deps: { ...BUNDLER_OPTIONS.deps, alwaysBundle: ['zod'] },
    define: { 'process.env.NODE_ENV': '"production"' },
    outputOptions: { comments: { legal: false, jsdoc: false, annotation: false } },
    clean: ['dist/*.js'],
  });
}

async function bundleDeclarations(): Promise<void> {
  const { build } = await import('tsdown');
  await build({
    ...BUNDLER_OPTIONS,
    entry: LIBRARY_ENTRIES,
    dts: { tsc: { eager: true }, dtsOnly: true },
    clean: ['dist/*.d.ts'],
  });
}

const STEPS: Record<string, BuildStep> = {
  client: {
    inputs: ['prisma/schema.prisma'],
    output: 'packages/database/src/generated/client.ts',
    run: () => runScript('node_modules/prisma/build/index.js', 'generate'),
  },
  programs: { inputs: [...TOOLCHAIN, ...NODE_SOURCES], output: 'dist/cli.js', run: bundlePrograms },
  template: {
    inputs: ['node_modules/@electric-sql/pglite/package.json', 'packages/database/make-template.ts'],
    output: 'dist/postgres.tar.gz',
    run: () => runScript('packages/database/make-template.ts'),
  },
  portal: {
    inputs: [...TOOLCHAIN, 'apps/portal/*.*', '{packages/*,apps/portal}/src/**/*.*'],
    output: 'dist/portal/index.html',
    run: () => runScript('node_modules/vite/bin/vite.js', 'build', 'apps/portal'),
  },
  declarations: { inputs: [...TOOLCHAIN, ...NODE_SOURCES], output: 'dist/index.d.ts', run: bundleDeclarations },
};

const stepNames = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(STEPS);
mkdirSync(STAMP_DIRECTORY, { recursive: true });
for (const name of stepNames) {
  const { inputs, output, run } = STEPS[name];
  const stampPath = `${STAMP_DIRECTORY}/${name}`;
  const inputHash = hashFiles(inputs);
  if (existsSync(output) && existsSync(stampPath) && readFileSync(stampPath, 'utf8') === inputHash) continue;
  rmSync(stampPath, { force: true });
  await run();
  writeFileSync(stampPath, inputHash);
}
