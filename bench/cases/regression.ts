// Latent regression with plausible values beside TAM, with the items estimated on both sides.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createRandom, logistic, sum } from '@itemwise/numerics';
import { createOutputDirectory, timeCommand, timeLibrary, timePeer, type Timing } from '../measure';
import { recordResult } from '../record';

const EXAMINEE_COUNT = 20_000;
const ITEM_COUNT = 40;
const COVARIATES = Array.from({ length: 20 }, (_, k) => `x${k + 1}`);

/** Half of the covariates are normal, and half are binary. */
function simulateResponses(): string {
  const random = createRandom(1);
  const coefficients = COVARIATES.map(() => 0.15 * random.normal());
  const items = Array.from({ length: ITEM_COUNT }, () => ({
    a: Math.exp(0.2 + 0.3 * random.normal()),
    b: random.normal(),
  }));
  const rows = Array.from({ length: EXAMINEE_COUNT }, (_, i) => {
    const values = COVARIATES.map((_, k) => (k % 2 === 0 ? Number(random.normal().toFixed(3)) : random.integer(2)));
    const theta = sum(values.map((value, k) => coefficients[k] * value)) + 0.8 * random.normal();
    return [i + 1, ...values, ...items.map(({ a, b }) => Number(random.uniform() < logistic(a * (theta - b))))];
  });
  return [['id', ...COVARIATES, ...items.map((_, j) => `q${j + 1}`)], ...rows].join('\n');
}

export default async function runSuite(): Promise<void> {
  const path = join(createOutputDirectory('regression'), 'responses.csv');
  writeFileSync(path, simulateResponses());
  const workload = '2PL with 20 covariates and 10 plausible values, 20,000 × 40';
  const { coefficients = [], ...timing } = await timeLibrary(
    { path, covariates: COVARIATES },
    async (itemwise, timed, { path: file, covariates }) => {
      const responses = await itemwise.readResponses(file, { covariates });
      const { estimates } = await timed(() =>
        itemwise.estimate(responses, { model: '2pl', covariates, standardErrors: false }),
      );
      return { coefficients: estimates.regression.slice(1).map(({ estimate }) => estimate) };
    },
  );
  const peer = await timePeer<Timing & { coefficients: number[] }>('regression.R', path);
  const maxDifference = Math.max(...coefficients.map((value, k) => Math.abs(value - peer.coefficients[k])));
  recordResult({
    workload,
    interfaceName: 'library',
    ...timing,
    peer: { name: 'TAM', seconds: peer.seconds, target: 40 },
    note: `The coefficients differ by at most ${maxDifference.toFixed(4)}`,
  });
  const args = [
    'estimate',
    path,
    '--model',
    '2pl',
    '--covariates',
    COVARIATES.join(),
    '--out',
    createOutputDirectory(),
  ];
  recordResult({ workload, interfaceName: 'command', ...(await timeCommand(args)) });
}
