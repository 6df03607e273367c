import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { resolvePackagePath } from '@itemwise/package-paths';
import { expect, test } from 'vitest';

test('the migrations give the schema', async () => {
  const check = ['--import', 'tsx', 'prisma/schema-tool.ts', 'check'];
  const { stdout } = await promisify(execFile)(process.execPath, check, { cwd: resolvePackagePath('.') });
  expect(stdout).toContain('The migrations give the schema.');
});
