import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { resolvePackagePath } from '@itemwise/package-paths';
import { CLI_PATH, createTemporaryDirectory } from '@itemwise/testing';
import { expect, onTestFinished } from 'vitest';

/**
 * Runs a guide's `sh` blocks as one script, in an empty directory that has the examples. The output must contain each line
 * of its `text` blocks, and each file in a table headed "In `DIRECTORY`" must exist.
 */
export async function runGuide(name, environment = {}) {
  const guide = readFileSync(resolvePackagePath(`docs/guides/${name}`), 'utf8');
  const listBlocks = (language) =>
    [...guide.matchAll(new RegExp(`^\`\`\`${language}\n([^]*?)^\`\`\``, 'gm'))].map(([, text]) => text);
  const directory = createTemporaryDirectory();
  mkdirSync(join(directory, 'bin'));
  symlinkSync(CLI_PATH, join(directory, 'bin/itemwise'));
  symlinkSync(resolvePackagePath('examples'), join(directory, 'examples'));
  const script = ['exec 2>&1', "trap 'for id in $(jobs -p); do kill $id; done; wait' EXIT", ...listBlocks('sh')].join(
    '\n',
  );
  const shell = spawn('bash', ['-euo', 'pipefail', '-c', script], {
    cwd: directory,
    env: { PATH: join(directory, 'bin') + delimiter + process.env.PATH, ...environment },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  onTestFinished(() => void shell.kill());
  const [chunks, [code]] = await Promise.all([shell.stdout.toArray(), once(shell, 'exit')]);
  const output = Buffer.concat(chunks).toString();
  expect(code, output).toBe(0);
  for (const line of listBlocks('text').join('').split('\n')) expect(output).toContain(line);
  const paths = [...guide.matchAll(/^\| In `(.+?)` .*\n((?:\|.*\n)+)/gm)].flatMap(([, outputDirectory, rows]) =>
    [...rows.matchAll(/^\| `(.+?)`/gm)].map(([, file]) => join(outputDirectory, file)),
  );
  expect(paths.filter((path) => !existsSync(join(directory, path)))).toEqual([]);
}
