import { classify, designTest, diagnose, validateQMatrix } from '@itemwise/classification';
import { checkResponses, readDefinition } from '@itemwise/io';
import { mean } from '@itemwise/numerics';
import { OMITTED } from '@itemwise/responses';
import { simulateDiagnosis, studyOptions } from '@itemwise/simulation';
import { mkdtempDisposableSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';

const DESIGN = { topLevels: [1, 1, 2], items: 14, population: 'uniform', slippage: 0.15, examinees: 600 };

async function readQMatrix(text) {
  using directory = mkdtempDisposableSync(join(tmpdir(), 'itemwise-test-'));
  const [items, qMatrix] = ['items.csv', 'q.csv'].map((name) => join(directory.path, name));
  writeFileSync(items, 'item,format,options,key\nx,single,A|B|C,A\ny,scored,,\n');
  writeFileSync(qMatrix, text);
  return (await readDefinition({ items, qMatrix })).qMatrix;
}

test('a Q-matrix file has rows for options and for steps', async () => {
  expect(
    await readQMatrix('Item,Option,Step,a,b,Misconception\nx,a,,1,1,\nx,B,,1,0,Adds the parts\ny,,1,1,0,\ny,,2,0,1,\n'),
  ).toEqual({
    attributes: ['a', 'b'],
    rows: [
      { item: 'x', option: 'A', levels: [1, 1] },
      { item: 'x', option: 'B', levels: [1, 0], misconception: 'Adds the parts' },
      { item: 'y', step: 1, levels: [1, 0] },
      { item: 'y', step: 2, levels: [0, 1] },
    ],
  });
  expect((await readQMatrix('item,step,option\nx,1,0\ny,0,1\n')).attributes).toEqual(['step', 'option']);
});

test.each([
  ['x,A,,1\nx,D,,0', 'q-matrix-unknown-option'],
  ['x,A,,1\nx,,,1', 'q-matrix-mixed-rows'],
  ['x,A,,1\nx,A,,0', 'definition-duplicate-item'],
  ['y,,1,1\ny,,3,1', 'q-matrix-missing-step'],
  ['y,,1,1\ny,,2,0', 'q-matrix-zero-row'],
  ['y,,0,1\ny,,1,1', 'q-matrix-invalid-step'],
])('the rows %j are rejected', async (rows, code) => {
  await expect(readQMatrix(`item,option,step,a\n${rows}\n`)).rejects.toMatchObject({ faults: [{ code }] });
});

test.each(['single-choice', 'multi-mark', 'step'])(
  '%s rows go through design, diagnosis and validation',
  async (qRows) => {
    const { responses, definition, levels } = simulateDiagnosis({ ...DESIGN, qRows });
    expect(designTest(definition).identifiable).toBe(true);
    const { profiles, summary } = await diagnose(responses, definition);
    const rate = mean(
      responses.ids.map((_, i) => Number(levels.every((values, k) => values[i] === profiles.lowest[k][i]))),
    );
    expect(rate).toBeGreaterThan(0.7);
    expect(Math.abs(summary.classifiers[0].accuracy.profile - rate)).toBeLessThan(0.04);
    expect(summary.classifiers.map(({ consistency }) => consistency.profile > 0.3)).toEqual([true, true]);

    const { attributes, rows } = definition.qMatrix;
    const index = rows.findLastIndex(({ levels, step = 1 }) => step === 1 && String(levels) === '1,0,0');
    const stated = rows.with(index, { ...rows[index], levels: [0, 1, 0] });
    const { suggested, findings } = await validateQMatrix(responses, {
      ...definition,
      qMatrix: { attributes, rows: stated },
    });
    expect(suggested).toEqual(definition.qMatrix);
    expect(findings.map(({ item, option, step }) => ({ item, option, step }))).toContainEqual({
      ...rows[index],
      levels: undefined,
    });
  },
);

test('an omitted item fails its first step only', async () => {
  const { responses, definition } = simulateDiagnosis({ ...DESIGN, qRows: 'step', examinees: 100 });
  const { model } = await diagnose(responses, definition, { compare: false });
  const replaceCells = (value) => ({
    ...responses,
    cells: responses.cells.map((cell, offset) => (offset % 3 === 0 ? value : cell)),
  });
  expect(await classify(replaceCells(OMITTED), model)).toEqual(await classify(replaceCells(0), model));
});

test('repeated choices of a distractor name its misconception, and a slip or an omission does not', async () => {
  const items = [...'uvwxyz'].map((name) => ({ name, format: 'single', options: [...'ABCD'], key: ['A'] }));
  const rows = items.flatMap(({ name }) => [
    { item: name, option: 'A', levels: [1, 1] },
    { item: name, option: 'B', levels: [1, 0], misconception: 'Adds denominators' },
    { item: name, option: 'C', levels: [0, 1] },
  ]);
  const definition = { items, qMatrix: { attributes: ['a', 'b'], rows } };
  const training = simulateDiagnosis({ qMatrix: definition.qMatrix, itemDefinitions: items, population: 'uniform' });
  const { model } = await diagnose(training.responses, definition, { compare: false });
  const sheets = ['uvwxyz', 'BBBBAD', 'CCCCCC', 'AAAAAB', 'D     '].map((sheet) =>
    [...sheet].map((cell) => cell.trim()),
  );
  const { misconceptions } = await classify(checkResponses(sheets, { ...definition, blank: 'omitted' }), model);
  expect(misconceptions).toEqual([
    { name: 'Adds denominators', choiceCounts: Float64Array.of(4, 0, 0, 0) },
    { name: 'Answering without a', choiceCounts: Float64Array.of(0, 6, 0, 0) },
  ]);
});

test('the option study finds that option rows save errors', async () => {
  const { conditions } = await studyOptions({ replications: 2, examinees: 150, wrongRows: [0], threads: 1 });
  expect(Math.min(...conditions.map(({ saved }) => saved))).toBeGreaterThan(0.15);
});
