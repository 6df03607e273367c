import { calibrate, score } from '@itemwise/estimation';
import { diagnose } from '@itemwise/classification';
import { readDefinition, readResponses } from '@itemwise/io';
import { readFileSync } from 'node:fs';

export const CUTS = [
  { level: 'Basic', score: 430 },
  { level: 'Proficient', score: 560 },
];

/** Calibrates, diagnoses and scores the example. `transformText` is applied to each input file. */
export async function analyseExample(transformText = (text) => text) {
  const readExampleFile = (name) => ({
    name,
    bytes: Buffer.from(transformText(readFileSync(new URL(`../../../examples/${name}`, import.meta.url), 'utf8'))),
  });
  const definition = await readDefinition({
    items: readExampleFile('items.csv'),
    qMatrix: readExampleFile('q-matrix.csv'),
    hierarchy: readExampleFile('hierarchy.csv'),
  });
  const responses = await readResponses(readExampleFile('responses.csv'), definition);
  const { calibration } = await calibrate(responses, { threads: 1 });
  const diagnosis = await diagnose(responses, definition, { calibration, threads: 1 });
  return { responses, calibration, diagnosis, scores: await score(responses, calibration, { estimator: 'wle' }) };
}
