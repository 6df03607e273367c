import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeOutputs } from '@itemwise/io';
import { simulate, simulationOutputs } from '@itemwise/simulation';
import { createTemporaryDirectory, readRecords, runItemwise } from '@itemwise/testing';
import { expect, it } from 'vitest';

async function writeSimulatedFiles() {
  const directory = createTemporaryDirectory();
  const groups = [
    { name: 'a', share: 1.2 },
    { name: 'b', dif: [{ item: 'item03', shift: 1.2 }] },
  ];
  const simulation = simulate({ examinees: 800, items: 12, model: ['graded', 'subset'], groups });
  await writeOutputs(directory, { ...simulationOutputs(simulation), 'saved.json': { json: simulation.calibration } });
  return (name: string) => join(directory, name);
}

it('reviews responses against a calibration', async () => {
  const resolvePath = await writeSimulatedFiles();
  const review = [
    'review',
    resolvePath('responses.csv'),
    '--calibration',
    resolvePath('saved.json'),
    '--out',
    resolvePath('out'),
  ];
  const { code, stderr } = await runItemwise([...review, '--group', 'group']);
  expect(stderr).toContain('item03: It is harder for group "b" than for group "a"');
  expect(code).toBe(0);
  expect(readRecords(resolvePath('out/dif.csv'))[2]).toMatchObject({ item: 'item03', reference: 'a', ets_class: 'C' });
  expect(readRecords(resolvePath('out/item-fit.csv')).every(({ infit }) => Number(infit) > 0.5)).toBe(true);
  expect(readRecords(resolvePath('out/person-fit.csv'))).toHaveLength(800);
  expect(JSON.parse(readFileSync(resolvePath('out/review.json'), 'utf8')).items).toHaveLength(12);
  expect(await runItemwise([...review, '--group', 'school'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('school'),
  });
});

it('compares the models that are named', async () => {
  const resolvePath = await writeSimulatedFiles();
  const compare = [
    'compare',
    resolvePath('responses.csv'),
    '--items',
    resolvePath('items.csv'),
    '--out',
    resolvePath('out'),
  ];
  expect((await runItemwise([...compare, '--folds', '2'])).code).toBe(0);
  const rows = readRecords(resolvePath('out/comparison.csv'));
  expect(rows.map(({ model }) => model).sort()).toEqual(['option', 'option, no pair terms']);
  expect(rows[0].held_out_gap).toBe('0');
  expect((await runItemwise([...compare, '--models', 'nominal'])).code).toBe(2);
});
