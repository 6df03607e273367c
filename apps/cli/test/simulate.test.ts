import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createTemporaryDirectory, readRecords, runItemwise } from '@itemwise/testing';
import { describe, expect, it } from 'vitest';

describe('itemwise simulate', () => {
  it.each([
    [['--items', '12', '--model', 'gpcm,true-false', '--forms', '2', '--blanks', '0.1'], 'parameters.csv'],
    [['--attributes', '1,2', '--items', '10', '--structure', 'linear'], 'profiles.csv'],
  ])('writes data that the command it suggests can use: %j', async (flags, result) => {
    const out = createTemporaryDirectory();
    const simulation = await runItemwise(['simulate', '--examinees', '300', '--out', out, ...flags]);
    const suggested = /Try: itemwise (.*)/.exec(simulation.stderr)[1].split(' ');
    expect((await runItemwise([...suggested, '--out', join(out, 'results')])).code).toBe(0);
    expect(existsSync(join(out, 'results', result))).toBe(true);
  });

  it('takes groups from a settings file, and writes one header above many pages', async () => {
    const out = createTemporaryDirectory();
    writeFileSync(
      join(out, 'settings.json'),
      JSON.stringify({ examinees: 5, items: 1000, groups: [{ name: 'north' }] }),
    );
    await runItemwise(['simulate', '--settings', join(out, 'settings.json'), '--examinees', '600', '--out', out]);
    const rows = readRecords(join(out, 'responses.csv'));
    expect(rows.map(({ id, group }) => `${id} ${group}`)).toEqual(
      Array.from({ length: 600 }, (_, i) => `${i + 1} north`),
    );
  });

  it.each([[['--model', 'rasch']], [['--slippage', '0.1', '--forms', '2']]])(
    'rejects %j and writes no files',
    async (flags) => {
      const out = join(createTemporaryDirectory(), 'out');
      expect((await runItemwise(['simulate', '--out', out, ...flags])).code).toBe(2);
      expect(existsSync(out)).toBe(false);
    },
  );
});
