import { existsSync, globSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { resolvePackagePath } from '@itemwise/package-paths';
import { expect, test } from 'vitest';
import { runGuide } from './run-guide';

const GUIDE_NAMES = readdirSync(resolvePackagePath('docs/guides')).filter((name) => name !== 'deployment.md');

test.each(GUIDE_NAMES)('the commands in %s do what it says', (name) => runGuide(name));

test('every link between the pages has a target', () => {
  const listAnchors = (path) =>
    [...readFileSync(path, 'utf8').matchAll(/^#+ (.+)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\p{L}\d _-]/gu, '')
        .replaceAll(' ', '-'),
    );
  const root = resolvePackagePath('.');
  const brokenLinks = globSync(['*.md', '{docs,examples}/**/*.md'], { cwd: root }).flatMap((page) =>
    [...readFileSync(resolve(root, page), 'utf8').matchAll(/\]\((?!https?:)([^)#\s]*)(?:#([^)]+))?\)/g)]
      .filter(([, file, anchor]) => {
        const target = resolve(root, file ? dirname(page) : page, file);
        return !existsSync(target) || (anchor && !listAnchors(target).includes(anchor));
      })
      .map(([link]) => `${page}: ${link}`),
  );
  expect(brokenLinks).toEqual([]);
});
