import type { CalibrateOptions } from '@itemwise/library';
import type { ScoredModel } from '@itemwise/schemas';
import { getDataset, timeLibrary, timePeer, type Timing } from './measure';
import { recordResult } from './record';

export const createShapeArgs = (
  examineeCount: number,
  itemCount: number,
  ...extraArgs: (string | number)[]
): (string | number)[] => ['--examinees', examineeCount, '--items', itemCount, ...extraArgs];
export const FIVE_CATEGORIES = createShapeArgs(100_000, 40, '--categories', 5);

/** The model that the peers fit. */
export const PEER_MODEL_OPTIONS: CalibrateOptions = {
  priors: 'none',
  slopes: 'free',
  omitCalibration: 'ignore',
  standardErrors: false,
};

const PEER_NAMES = { openmx: 'OpenMx', mirt: 'mirt', tam: 'TAM' };
export type Peer = keyof typeof PEER_NAMES;

const peerTimings = new Map<string, Timing>();

/** Times a peer's fit. Memoized by its arguments within one benchmark run. */
export async function timePeerFit(
  peer: Peer,
  model: string,
  directory: string,
  ...extraArgs: string[]
): Promise<Timing & { name: string }> {
  const args = [peer, model === 'single' ? 'nominal' : model, directory, ...extraArgs];
  const timing = peerTimings.get(args.join()) ?? (await timePeer('irt.R', ...args));
  peerTimings.set(args.join(), timing);
  return { name: PEER_NAMES[peer], ...timing };
}

/** `calibrate` on responses in memory, its item analysis included, after `warmUpCount` untimed calls. */
export function timeFit(directory: string, options: CalibrateOptions, warmUpCount: number = 0): Promise<Timing> {
  return timeLibrary({ directory, options, warmUpCount }, async (itemwise, timed, input) => {
    const definition = await itemwise.readDefinition({ items: `${input.directory}/items.csv` });
    const responses = await itemwise.readResponses(`${input.directory}/responses.csv`, definition);
    for (let n = 0; n < input.warmUpCount; n++) await itemwise.calibrate(responses, input.options);
    const { calibration } = await timed(() => itemwise.calibrate(responses, input.options));
    return { logLikelihood: calibration.logLikelihood };
  });
}

/** Records a fit's duration against each peer's, and against a fit with the default priors and keyed slopes. */
export async function compareFit(
  workload: string,
  model: ScoredModel | 'single',
  datasetArgs: (string | number)[],
  targets: Partial<Record<Peer, number>>,
): Promise<void> {
  const directory = await getDataset('--model', model, ...datasetArgs);
  const modelOptions = model === 'single' ? {} : { model };
  const timing = await timeFit(directory, { ...modelOptions, ...PEER_MODEL_OPTIONS });
  const defaultTiming = await timeFit(directory, { ...modelOptions, standardErrors: false });
  const note = `${(defaultTiming.seconds / timing.seconds).toFixed(2)} times as long under the defaults`;
  for (const [peer, target] of Object.entries(targets)) {
    recordResult({
      workload,
      interfaceName: 'library',
      ...timing,
      peer: { ...(await timePeerFit(peer as Peer, model, directory)), target },
      note,
    });
  }
}
