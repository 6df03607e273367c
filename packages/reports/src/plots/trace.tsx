import { mean } from '@itemwise/numerics';
import { formatCount, formatDecimal, type Calibration } from '@itemwise/schemas';
import { line, ruleY, type PlotOptions } from '@observablehq/plot';
import type { ReactNode } from 'react';
import { ReportColumns } from '../elements';
import { Figure } from './figure';
import { ACCENT_COLOR, GRID_COLOR } from './theme';

const MAX_CHAINS = 8;
const MAX_TRACES = 4;

interface Trace {
  name: string;
  /** The draws of each chain, in sampling order. */
  chains: number[][];
  rhat: number;
}

/** The traces of the `MAX_TRACES` parameters with the largest R-hat, among all items or for `item` only. */
function selectTraces({ posterior, items, settings }: Calibration, item?: string): Trace[] {
  const parametersByItem = new Map(items.map(({ name, parameters }) => [name, parameters]));
  return (posterior?.items ?? [])
    .filter(({ name }) => item === undefined || name === item)
    .flatMap(({ name, draws }) =>
      (parametersByItem.get(name) ?? []).flatMap(({ name: parameter, rhat }, parameterIndex) =>
        rhat === undefined ? [] : [{ name: `${name}: ${parameter}`, rhat, draws, parameterIndex }],
      ),
    )
    .sort((left, right) => right.rhat - left.rhat)
    .slice(0, MAX_TRACES)
    .map(({ name, rhat, draws, parameterIndex }) => {
      // The stored draws are thinned evenly from the concatenated chains.
      const chains = Array.from({ length: settings.chains }, (): number[] => []);
      draws.forEach((row, k) =>
        chains[Math.floor(((k + 0.5) * chains.length) / draws.length)].push(row[parameterIndex]),
      );
      return { name, rhat, chains: chains.filter((chain) => chain.length > 0) };
    });
}

/** One facet per chain, on a shared y axis. */
function TracePlot({ name, chains, rhat }: Trace): ReactNode {
  const draws = chains
    .slice(0, MAX_CHAINS)
    .flatMap((values, chainIndex) => values.map((value, draw) => ({ chain: chainIndex + 1, draw, value })));
  const options: PlotOptions = {
    height: 170,
    marginTop: 10,
    marginLeft: 48,
    x: { axis: null },
    fx: { label: 'Chain', axis: 'bottom' },
    y: { label: null, ticks: 4 },
    marks: [
      ruleY([mean(chains.flat())], { stroke: GRID_COLOR, strokeWidth: 2 }),
      line(draws, { fx: 'chain', x: 'draw', y: 'value', stroke: ACCENT_COLOR, strokeWidth: 0.9 }),
    ],
  };
  return (
    <Figure
      title={`${name} (R-hat ${formatDecimal(rhat, 3)})`}
      altText={`Draws of ${name} in ${formatCount(chains.length, 'chain')}, whose means are ${chains.map((values) => formatDecimal(mean(values))).join(', ')}.`}
      options={options}
    />
  );
}

/** Trace plots of the worst-mixing parameters of an MCMC calibration, among all items or for `item` only. */
export function TracePlots({ calibration, item }: { calibration: Calibration; item?: string }): ReactNode {
  return (
    <ReportColumns>
      {selectTraces(calibration, item).map((trace, index) => (
        <TracePlot key={index} {...trace} />
      ))}
    </ReportColumns>
  );
}
