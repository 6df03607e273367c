import { copyFileSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { createTemporaryDirectory, runItemwise } from '@itemwise/testing';
import { expect, test } from 'vitest';
import { getExportPath, readExpectedRows, readRows } from '../../../packages/io/test/export-helpers';

test('run gives unmapped versions their own raw scores, and claims no common scale', async () => {
  const directory = createTemporaryDirectory();
  const { stderr } = await runItemwise(['run', getExportPath('zipgrade-two-versions'), '--out', directory]);
  expect(stderr).toContain('Read as ZipGrade');
  const [header, ...rows] = readRows(join(directory, 'scores.csv'));
  expect(rows.map((row) => [row[0], row[header.indexOf('raw_score')]])).toEqual(
    readExpectedRows('zipgrade-two-versions', 'raw-scores').slice(1),
  );
  const { codedWarnings } = JSON.parse(readFileSync(join(directory, 'calibration.json'), 'utf8'));
  expect(codedWarnings[0].code).toBe('calibration-unmapped-versions');
});

test('import does not replace its input through a symbolic link', async () => {
  const directory = createTemporaryDirectory();
  const input = join(directory, 'responses.csv');
  const link = join(createTemporaryDirectory(), 'link');
  copyFileSync(getExportPath('moodle-responses'), input);
  symlinkSync(directory, link);
  await runItemwise(['import', input, '--out', link]);
  expect(readFileSync(input)).toEqual(readFileSync(getExportPath('moodle-responses')));
  await runItemwise(['import', input, '--out', join(link, 'clean')]);
  expect(readRows(join(directory, 'clean/items.csv'))[1].slice(0, 4)).toEqual(
    readExpectedRows('moodle-responses', 'items')[1],
  );
});
