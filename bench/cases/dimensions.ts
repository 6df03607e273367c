// Correlated domains and several populations, beside OpenMx and TAM. The peers take about five minutes.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { CalibrateOptions } from '@itemwise/library';
import type { DomainModel } from '@itemwise/schemas';
import { simulateDomains } from '../../packages/estimation/test/domain-designs';
import {
  compareExactModels,
  computeExactLogLikelihood,
  convertToExactModel,
} from '../../packages/estimation/test/domain-quadrature';
import { getDomainDataset } from '../domain-dataset';
import { PEER_MODEL_OPTIONS } from '../fitting';
import { SIZE_FACTOR, timeLibrary, timePeer, type Timing } from '../measure';
import { recordResult } from '../record';

/** Both fits' log-likelihoods are computed again with this many nodes per dimension. */
const EXACT_NODE_COUNT = 41;

/** `calibrate` on responses in memory. With domains, that includes the overall fit. */
function timeCalibration(
  directory: string,
  options: CalibrateOptions,
): Promise<Timing & { domainModel?: DomainModel }> {
  const forms = join(directory, 'forms.csv');
  const files = { items: join(directory, 'items.csv'), ...(existsSync(forms) && { forms }) };
  return timeLibrary({ directory, files, options }, async (itemwise, timed, input) => {
    const definition = await itemwise.readDefinition(input.files);
    const responses = await itemwise.readResponses(`${input.directory}/responses.csv`, definition);
    const { calibration } = await timed(() => itemwise.calibrate(responses, input.options));
    return { logLikelihood: calibration.logLikelihood, domainModel: calibration.domainModel };
  });
}

const formatSize = (examineeCount: number): string => (examineeCount * SIZE_FACTOR).toLocaleString('en');

async function compareThreeDomains(): Promise<void> {
  const data = simulateDomains(1, 10_000 * SIZE_FACTOR, { itemCount: 45 });
  const directory = await getDomainDataset('three-domains', () => data);
  const { domainModel, ...timing } = await timeCalibration(directory, PEER_MODEL_OPTIONS);
  if (!domainModel) throw new Error('Expected a domain model from items with three domains; received none.');
  const peer = await timePeer<Timing & Record<'slopes' | 'intercepts' | 'correlations', number[]>>(
    'dimensions.R',
    'openmx-domains',
    directory,
  );
  const fit = convertToExactModel(domainModel, data.responses, 'graded');
  const peerItems = fit.items.map(({ domain }, j) => ({ domain, values: [peer.slopes[j], peer.intercepts[j]] }));
  const peerFit = { ...fit, items: peerItems, correlations: peer.correlations };
  const [logLikelihood, peerLogLikelihood] = [fit, peerFit].map((model) =>
    computeExactLogLikelihood(data.responses, model, EXACT_NODE_COUNT),
  );
  const { correlation, slope } = compareExactModels(fit, peerFit);
  recordResult({
    workload: `2PL in 3 dimensions, ${formatSize(10_000)} × 45`,
    interfaceName: 'library',
    ...timing,
    logLikelihood,
    peer: { name: 'OpenMx', seconds: peer.seconds, logLikelihood: peerLogLikelihood, target: 200 },
    note: `correlations differ by at most ${correlation.toFixed(4)}, and slopes by ${slope.toFixed(4)}`,
  });
}

async function compareFivePopulations(): Promise<void> {
  const groups = [-1, -0.5, 0, 0.5, 1].map((mean, g) => ({
    means: [mean],
    includes: (j: number): boolean => j >= 20 * g && j < 20 * g + 30,
  }));
  const directory = await getDomainDataset('five-populations', () =>
    simulateDomains(1, 50_000 * SIZE_FACTOR, { domainCount: 1, itemCount: 110, groups }),
  );
  const timing = await timeCalibration(directory, PEER_MODEL_OPTIONS);
  const defaultTiming = await timeCalibration(directory, { standardErrors: false });
  for (const [name, work, target] of [
    ['TAM', 'tam-populations', 100],
    ['OpenMx', 'openmx-populations', 20],
  ] as const) {
    recordResult({
      workload: `2PL with 5 populations, ${formatSize(50_000)} × 30 of 110`,
      interfaceName: 'library',
      ...timing,
      peer: { name, target, ...(await timePeer<Timing>('dimensions.R', work, directory)) },
      note: `${(defaultTiming.seconds / timing.seconds).toFixed(2)} times as long under the defaults`,
    });
  }
}

async function timeTenDomains(): Promise<void> {
  const directory = await getDomainDataset('ten-domains', () =>
    simulateDomains(1, 1_000_000 * SIZE_FACTOR, { domainCount: 10 }),
  );
  recordResult({
    workload: `2PL in 10 dimensions, ${formatSize(1_000_000)} × 100`,
    interfaceName: 'library',
    ...(await timeCalibration(directory, {})),
    note: 'with the defaults; the targets are 120 seconds and 1,500 MB',
  });
}

export default async function runSuite(): Promise<void> {
  await compareThreeDomains();
  await compareFivePopulations();
  await timeTenDomains();
}
