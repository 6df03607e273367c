import type { Timing } from './measure';

export interface Comparison extends Timing {
  name: string;
  /** The target speed-up: the peer's duration divided by Itemwise's. */
  target?: number;
}

export interface BenchmarkResult extends Timing {
  workload: string;
  interfaceName: 'library' | 'command' | 'API' | 'portal';
  peer?: Comparison;
  note?: string;
}

const formatFigure = (value: number): string => String(Number(value.toPrecision(value >= 100 ? 4 : 3)));

export function printHeading(suite: string): void {
  console.log(`\n## ${suite}\n`);
  console.log('| Work | Through | Seconds | MB | Peer | Its seconds | Ratio | Target | Notes |');
  console.log('| --- | --- | ---: | ---: | --- | ---: | ---: | --- | --- |');
}

/** Prints a row of the suite's Markdown table. */
export function recordResult({
  workload,
  interfaceName,
  seconds,
  megabytes,
  logLikelihood,
  peer,
  note,
}: BenchmarkResult): void {
  const ratio = peer && peer.seconds / seconds;
  const target =
    peer?.target && ratio && `${formatFigure(peer.target)}, ${ratio >= peer.target ? 'met' : '**missed**'}`;
  const likelihoods =
    logLikelihood &&
    peer?.logLikelihood &&
    `log-likelihood ${logLikelihood.toFixed(3)} against ${peer.logLikelihood.toFixed(3)}`;
  const cells = [
    workload,
    interfaceName,
    formatFigure(seconds),
    megabytes && Math.round(megabytes),
    peer?.name,
    peer && formatFigure(peer.seconds),
    ratio && formatFigure(ratio),
    target,
    [likelihoods, note].filter(Boolean).join('; '),
  ];
  console.log(`| ${cells.map((cell) => cell || '').join(' | ')} |`);
}
