// Test design and simulation for the API. Results are sent as JSON, so the size limit is lower than the command's.
import {
  type DesignSettingsInput,
  InputError,
  LIMITS,
  type Outputs,
  type QMatrix,
  type TestDefinition,
  type TestDesign,
} from '@itemwise/schemas';
import { designTest } from '@itemwise/classification';
import { definitionOutputs, generateOutputChunks, responsesTable } from '@itemwise/io';
import type { DiagnosisSimulationInput, SimulationSettings } from '@itemwise/simulation';

const MAX_API_CELLS = 4_000_000;

export interface TextFile {
  name: string;
  text: string;
}

function checkCellCount(rowCount: number, rowKind: string, itemCount: number): void {
  if (rowCount * itemCount <= MAX_API_CELLS) return;
  const parameters = { rowCount, rowKind, itemCount, limit: MAX_API_CELLS };
  throw new InputError({ code: 'too-many-api-cells', parameters });
}

function getTopLevels({ attributes, rows }: QMatrix): number[] {
  return attributes.map((_, k) => Math.max(...rows.map(({ levels }) => levels[k] ?? 0)));
}

function checkProfileCount(topLevels: number[], items: number): void {
  const combinations = topLevels.reduce((count, top) => count * (top + 1), 1);
  checkCellCount(Math.min(combinations, LIMITS.profiles), 'possible profile', items);
}

function toTextFiles(outputs: Outputs): TextFile[] {
  return Object.entries(outputs).map(([name, output]) => ({ name, text: [...generateOutputChunks(output)].join('') }));
}

export async function design({
  definition,
  rule,
}: { definition: TestDefinition } & DesignSettingsInput): Promise<TestDesign> {
  if (definition.qMatrix) checkProfileCount(getTopLevels(definition.qMatrix), definition.qMatrix.rows.length);
  return designTest(definition, { rule });
}

export async function simulateAbilities(settings: SimulationSettings): Promise<TextFile[]> {
  checkCellCount(settings.examinees, 'examinee', settings.calibration?.items.length ?? settings.items);
  const { simulate, simulationOutputs } = await import('@itemwise/simulation');
  return toTextFiles(simulationOutputs(simulate(settings)));
}

export async function simulateProfiles(
  settings: DiagnosisSimulationInput & { examinees: number; items: number; topLevels: number[] },
): Promise<TextFile[]> {
  const { examinees, qMatrix, topLevels } = settings;
  const items = qMatrix?.rows.length ?? settings.items;
  checkCellCount(examinees, 'examinee', items);
  checkProfileCount(qMatrix ? getTopLevels(qMatrix) : topLevels, items);
  const { responses, definition, truth } = (await import('@itemwise/simulation')).simulateDiagnosis(settings);
  return toTextFiles({
    'responses.csv': { table: responsesTable(responses) },
    ...definitionOutputs(definition),
    'true-profiles.csv': { table: truth },
  });
}
