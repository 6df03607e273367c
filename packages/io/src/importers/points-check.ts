import { getRawScores, INVALID, type Responses } from '@itemwise/responses';
import type { Message } from '@itemwise/schemas';
import type { ConvertedExport } from './convert-export';

/** Vendors round points to two decimals. */
const TOLERANCE = 0.011;

/**
 * Compares each examinee's raw score with the sum of the vendor's points or, without them, with the vendor's total,
 * rescaled to one point for each item. `responses` has a row for each of `attempts`.
 */
export function compareWithVendorPoints({ columns, attempts }: ConvertedExport, responses: Responses): Message[] {
  const { items, ids, forms, examineeForms, offsets, cells, reading } = responses;
  const hasPoints = columns.some(({ question }) => question.given.some(({ points }) => points !== undefined));
  const isScoredByVendor = hasPoints && items.every(({ format }) => format === 'scored');
  if (ids.length !== attempts.length || isScoredByVendor) return [];
  const rawScores = items.map(getRawScores);
  const isScrambled = reading.forms?.some(({ printed }) => printed) ?? false;
  const questionsByItem = new Map(columns.map(({ item, question }) => [item?.name, question]));
  const differingItems = new Set<string>();
  const differences: { id: string; rawScore: number; points: number }[] = [];
  let comparedCount = 0;
  attempts.forEach(({ total, maxTotal }, i) => {
    const form = forms[examineeForms[i]];
    let rawScore = 0;
    form.forEach((j, k) => {
      const cell = cells[offsets[i] + k];
      const score = cell >= INVALID ? 0 : rawScores[j][cell];
      const points = questionsByItem.get(items[j].name)?.answers[i]?.points;
      if (!isScrambled && points !== undefined && Math.abs(points - score) > TOLERANCE)
        differingItems.add(items[j].name);
      rawScore += score;
    });
    const points = hasPoints
      ? columns.reduce((sum, { question }) => sum + (question.answers[i]?.points ?? 0), 0)
      : total && (total * form.length) / (maxTotal || form.length);
    if (points === undefined) return;
    comparedCount++;
    if (Math.abs(points - rawScore) > TOLERANCE)
      differences.push({ id: ids[i], rawScore: Number(rawScore.toFixed(2)), points: Number(points.toFixed(2)) });
  });
  if (comparedCount === 0) return [];
  if (differences.length === 0) return [{ code: 'export-points-agree' }];
  const parameters = {
    ...differences[0],
    examineeCount: differences.length,
    comparedCount,
    items: [...differingItems],
  };
  return [{ code: 'export-points-differ', parameters }];
}
