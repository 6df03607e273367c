// A correction is stored as whole rows: the examinees' earlier responses, with the cells that it holds replaced.
import {
  computeSamplingWeights,
  getCategoryLabels,
  recodeResponses,
  type Responses,
  selectExaminees,
} from '@itemwise/responses';
import type { AssessmentDefinition, CorrectionPreview } from '@itemwise/schemas';
import type { StoredResponses } from '../batches/stored-responses';
import { assembleResponses } from './assemble-responses';
import { applyFormRules, copyExamineeCells, editResponseRows, NOT_ADMINISTERED } from './conform-responses';
import { addItemScores, formatCell, packBatch, type PackedBatch } from './pack-batch';
import type { ResponsePatch } from './read-batch';
import { scoreRows, type ScoringBasis } from './score-rows';

const MAX_LISTED_CELLS = 200;

export interface CorrectionInput {
  patch: ResponsePatch;
  /** The current rows of the examinees in `patch`. */
  stored: StoredResponses;
  definition: AssessmentDefinition;
  /** With it, the preview lists the passes that would become fails. */
  basis?: ScoringBasis;
}

function mergeCarriedColumns(before: Responses, patch: ResponsePatch): Responses['carried'] {
  const carried = new Map(before.carried);
  for (const [patchName, values] of patch.carried) {
    const name = carried.keys().find((other) => other.toLowerCase() === patchName.toLowerCase()) ?? patchName;
    const earlierValues = carried.get(name);
    carried.set(
      name,
      values.map((value, i) => value ?? earlierValues?.[i] ?? ''),
    );
  }
  return carried;
}

function compareCells(before: Responses, after: Responses): Omit<CorrectionPreview, 'passToFail'> {
  const labels = after.items.map(getCategoryLabels);
  const beforeRow = new Uint16Array(labels.length);
  const afterRow = new Uint16Array(labels.length);
  const preview = { changedExaminees: 0, changedCells: 0, cells: [] as CorrectionPreview['cells'] };
  after.ids.forEach((id, i) => {
    const earlierCount = preview.changedCells;
    const addChange = (column: string, from: string | null, to: string | null): void => {
      if (preview.changedCells++ < MAX_LISTED_CELLS) preview.cells.push({ id, column, before: from, after: to });
    };
    for (const [column, values] of after.carried) {
      const earlierValue = before.carried.get(column)?.[i] ?? '';
      if (earlierValue !== values[i]) addChange(column, earlierValue, values[i]);
    }
    copyExamineeCells(before, i, beforeRow.fill(NOT_ADMINISTERED));
    copyExamineeCells(after, i, afterRow.fill(NOT_ADMINISTERED));
    afterRow.forEach((cell, j) => {
      if (cell !== beforeRow[j])
        addChange(after.items[j].name, formatCell(beforeRow[j], labels[j]), formatCell(cell, labels[j]));
    });
    if (preview.changedCells > earlierCount) preview.changedExaminees++;
  });
  return preview;
}

async function listPassesLost(before: Responses, after: Responses, basis: ScoringBasis): Promise<string[]> {
  const rows = new Float64Array(after.ids.length);
  const { level: earlierLevels } = await scoreRows({ responses: before, rows }, basis, { threads: 1 });
  const { level: levels } = await scoreRows({ responses: after, rows }, basis, { threads: 1 });
  return after.ids.filter((_, i) => earlierLevels[i] > (levels[i] || 0));
}

export async function mergeCorrection({ patch, stored, definition, basis }: CorrectionInput): Promise<PackedBatch> {
  const { responses: current } = assembleResponses(stored, definition);
  const indexById = new Map(current.ids.map((id, i) => [id, i]));
  const items = addItemScores(current.items, patch.responses.items);
  const before = recodeResponses(
    selectExaminees(
      current,
      patch.responses.ids.map((id) => indexById.get(id) ?? -1),
    ),
    items,
  );
  const patchCells = recodeResponses(patch.responses, items);
  const merged = editResponseRows(before, (row, i) => copyExamineeCells(patchCells, i, row));
  const after = applyFormRules(
    { ...merged, carried: mergeCarriedColumns(before, patch) },
    patch.responses.reading,
    () => false,
  );
  computeSamplingWeights(after, definition.calibration.weight);
  const batch = packBatch(after, []);
  const passToFail = basis ? await listPassesLost(before, after, basis) : [];
  return { ...batch, preview: { ...batch.preview, correction: { ...compareCells(before, after), passToFail } } };
}
