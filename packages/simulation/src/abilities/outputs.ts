import { calibrationOutputs } from '@itemwise/estimation';
import { formatCount, type Outputs, type OutputTable } from '@itemwise/schemas';
import { definitionOutputs, responsesTable } from '@itemwise/io';
import { type Responses, selectExaminees } from '@itemwise/responses';
import type { Simulation } from './simulate';

/** Maximum number of text cells in memory at a time. */
const MAX_PAGE_CELLS = 500_000;

/** Yields the wide response table in pages of about `MAX_PAGE_CELLS` cells. */
export function* generateResponsePages(responses: Responses): Iterable<OutputTable> {
  const rowsPerPage = Math.ceil(MAX_PAGE_CELLS / responses.items.length);
  for (let from = 0; from < responses.ids.length; from += rowsPerPage) {
    const length = Math.min(rowsPerPage, responses.ids.length - from);
    yield responsesTable(
      selectExaminees(
        responses,
        Array.from({ length }, (_, n) => from + n),
      ),
    );
  }
}

/** The definition and true-value files: every output except `responses.csv`. */
export function createTruthOutputs({ responses, definition, abilities, calibration }: Simulation): Outputs {
  const truth = calibrationOutputs({ calibration });
  return {
    ...definitionOutputs(definition),
    'true-abilities.csv': {
      table: [
        { name: 'id', values: responses.ids },
        { name: 'theta', values: abilities },
      ],
    },
    'true-parameters.csv': truth['parameters.csv'],
    'true-calibration.json': truth['calibration.json'],
  };
}

export function simulationOutputs(simulation: Simulation): Outputs {
  return { 'responses.csv': { table: responsesTable(simulation.responses) }, ...createTruthOutputs(simulation) };
}

export function describeSimulation({
  responses: { ids, items },
  definition: { forms },
}: Pick<Simulation, 'responses' | 'definition'>): string {
  const formsNote = forms ? `, on ${formatCount(forms.length, 'form')}` : '';
  return `Simulated ${formatCount(ids.length, 'examinee')} and ${formatCount(items.length, 'item')}${formsNote}.`;
}
