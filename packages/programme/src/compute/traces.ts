import type { CalibrationResult } from '@itemwise/estimation';
import type { Trace } from '@itemwise/schemas';
import { compressArtefact } from '@itemwise/database';
import { type Artefacts, getTracesArtefactName } from '../runs/artefacts';

const MAX_TRACE_POINTS_PER_CHAIN = 250;

/** An artefact for each item, so that a plot of one reads little. `draws.csv` has every draw. */
export function createTraceArtefacts({ calibration: { items, settings }, draws }: CalibrationResult): Artefacts {
  const columns = new Map(draws?.map(({ name, values }) => [name, values]));
  const step = Math.ceil(settings.draws / MAX_TRACE_POINTS_PER_CHAIN);
  const artefacts: Artefacts = {};
  for (const item of items) {
    const traces = item.parameters.flatMap(({ name }): Trace[] => {
      const values = columns.get(`${name}[${item.name}]`);
      if (!values) return [];
      const chains = Array.from({ length: settings.chains }, (_, chain) =>
        Array.from({ length: Math.ceil(settings.draws / step) }, (_, k) =>
          Number(values[chain * settings.draws + k * step]),
        ),
      );
      return [{ parameter: name, step, chains }];
    });
    if (traces.length > 0) artefacts[getTracesArtefactName(item.name)] = compressArtefact(JSON.stringify(traces));
  }
  return artefacts;
}
