import { INVALID, listPermittedResponses, recodeResponses, type Responses } from '@itemwise/responses';
import { type Classification, formatSeries, type MarkedItem, type Profiles, type QMatrix } from '@itemwise/schemas';
import type { DiagnosticTest } from '../models/diagnostic-test';
import { getDiagnosticItemModel } from '../models/registry';
import { getOptionRows, requireMarkedItem } from '../models/rules/option-rows';
import { describeRequirements, groupRowsByItem, listKeyRows, type QRow } from '../q-matrix/rows';

/** An option that is not keyed, and that the Q-matrix explains. */
interface Distractor {
  misconception: string;
  optionIndex: number;
  /** The requirements that an examinee must have to be drawn to it. */
  possessed: number[];
  /** The requirements of which such an examinee lacks at least one. */
  lacked: number[];
}

function listDistractors(
  { space }: DiagnosticTest,
  item: MarkedItem,
  optionRows: number[][],
  qRows: QRow[],
): Distractor[] {
  const [keyRow] = listKeyRows(item, optionRows);
  return item.options.flatMap((option, optionIndex): Distractor[] => {
    const row = optionRows[optionIndex];
    const label = qRows.find((qRow) => qRow.option === option)?.misconception;
    if (item.key.includes(option) || (label === undefined && !row.some(Boolean))) return [];
    const isSingle = item.format === 'single';
    const lacked = isSingle ? keyRow.map((level, k) => (level > row[k] ? level : 0)) : row.some(Boolean) ? row : keyRow;
    const misconception = label ?? `Answering without ${formatSeries(describeRequirements(lacked, space.attributes))}`;
    return lacked.some(Boolean) ? [{ misconception, optionIndex, possessed: isSingle ? row : [], lacked }] : [];
  });
}

/**
 * For each misconception, the number of items on which an examinee chose a distractor that stands for it, and that their
 * reported levels explain. The count is 0 unless that is at least half of the answered items that offer one.
 */
export function findMisconceptions(
  test: DiagnosticTest,
  qMatrix: QMatrix,
  responses: Responses,
  { lowest, highest, tied }: Classification,
): NonNullable<Profiles['misconceptions']> {
  const rowsByItem = groupRowsByItem(qMatrix);
  const optionItems = test.items.filter(({ rule }) => getDiagnosticItemModel(rule).isNominal);
  const items = optionItems.map(({ item }) => requireMarkedItem(item));
  const distractors = items.map((item, j) =>
    listDistractors(test, item, getOptionRows(optionItems[j]), rowsByItem.get(item.name) ?? []),
  );
  const names = [...new Set(distractors.flat().map(({ misconception }) => misconception))];
  if (names.length === 0) return [];
  const groups = distractors.map((list) => [...Map.groupBy(list, ({ misconception }) => names.indexOf(misconception))]);
  const marksByCategory = items.map(listPermittedResponses);
  const { forms, examineeForms, offsets, cells } = recodeResponses(responses, items);
  const choiceCounts = names.map(() => new Float64Array(examineeForms.length));
  const offerCounts = new Uint16Array(names.length);
  for (let i = 0; i < examineeForms.length; i++) {
    const isExplained = ({ possessed, lacked }: Distractor): boolean =>
      possessed.every((level, k) => highest[k][i] >= level) && lacked.some((level, k) => lowest[k][i] < level);
    offerCounts.fill(0);
    forms[examineeForms[i]].forEach((j, n) => {
      if (cells[offsets[i] + n] >= INVALID) return;
      const marks = marksByCategory[j][cells[offsets[i] + n]];
      for (const [m, group] of groups[j]) {
        offerCounts[m]++;
        if (group.some((distractor) => (marks >> distractor.optionIndex) & 1 && isExplained(distractor)))
          choiceCounts[m][i]++;
      }
    });
    choiceCounts.forEach((counts, m) => {
      if (Number.isNaN(tied[i])) counts[i] = NaN;
      else if (2 * counts[i] < offerCounts[m]) counts[i] = 0;
    });
  }
  return names.map((name, m) => ({ name, choiceCounts: choiceCounts[m] }));
}
