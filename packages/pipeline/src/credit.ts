// Credit by adjudication. WLE is not monotone in the responses, so each examinee keeps the best of several scorings.
import {
  applyNotReached,
  encodeMarks,
  listCorrectResponses,
  listPermittedResponses,
  recodeResponses,
  type Responses,
} from '@itemwise/responses';
import type { Control, Credit, Item, ScaledResults } from '@itemwise/schemas';
import { createScoringPlan, type ScoringBasis } from './assessment-plans';
import { type BatchResults, scoreBatch } from './score-batch';

/** The rules of an earlier run, below whose result no examinee may fall. */
export type ScoreFloor = Pick<ScoringBasis, 'calibration'> & { credits?: Credit[] };

type CreditedResults = Pick<BatchResults, 'scaled'> & Partial<BatchResults>;

function createCellMapper(item: Item, { options }: Credit): (cell: number) => number {
  if (item.format === 'scored') return (cell) => (item.scores.length > 0 ? item.scores.length - 1 : cell);
  const permitted = listPermittedResponses(item);
  const keyCategory = permitted.indexOf(listCorrectResponses(item)[0]);
  const accepted = options?.map((option) => permitted.indexOf(encodeMarks(item, [option])));
  return (cell) => (!accepted || accepted.includes(cell) ? keyCategory : cell);
}

/** Replaces the responses that `credit` covers with the item's key, or with its top score. */
function applyCredit(responses: Responses, credit: Credit): Responses {
  const { items, forms, examineeForms, offsets } = responses;
  const itemIndex = items.findIndex(({ name }) => name === credit.item);
  if (itemIndex < 0) return responses;
  const mapCell = createCellMapper(items[itemIndex], credit);
  const positions = forms.map((form) => form.indexOf(itemIndex));
  const cells = responses.cells.slice();
  examineeForms.forEach((form, i) => {
    if (positions[form] >= 0) cells[offsets[i] + positions[form]] = mapCell(cells[offsets[i] + positions[form]]);
  });
  return { ...responses, cells };
}

/** Pairs the numeric columns of two results of the same shape, other than profiles, subscores and counts of omissions. */
function pairScoreColumns(target: object, source: object): [Float64Array, Float64Array][] {
  return Object.entries(target).flatMap(([field, value]): [Float64Array, Float64Array][] => {
    const other: unknown = source[field as keyof object];
    if (typeof other !== 'object' || other === null || /^(profiles|omitted|invalid|ids|status|subscores)$/.test(field))
      return [];
    return value instanceof Float64Array ? [[value, other as Float64Array]] : pairScoreColumns(value ?? {}, other);
  });
}

/**
 * Gives each examinee in `target` the better of their two results, in place.
 *
 * @param addsScores Whether an examinee who has no score in `target` gets that of `source`.
 */
function raiseResults(target: ScaledResults, source: ScaledResults, addsScores: boolean): void {
  // An earlier run's calibration may have other domains.
  const subscorePairs = (target.scores.subscores ?? []).flatMap((subscores) => {
    const other = source.scores.subscores?.find(({ name }) => name === subscores.name);
    return other ? [[subscores, other] as const] : [];
  });
  const columns = [[target, source] as const, ...subscorePairs].flatMap(([left, right]) =>
    pairScoreColumns(left, right),
  );
  const rawColumns = [[target.scores, source.scores] as const, ...subscorePairs].map((pair) =>
    pair.map(({ rawScore }) => rawScore),
  );
  for (let i = 0; i < target.scaleScore.length; i++) {
    const isUnscored = Number.isNaN(target.scaleScore[i]);
    if (Number.isNaN(source.scaleScore[i]) || (isUnscored && !addsScores)) continue;
    const level = Math.max(target.level[i], source.level[i]);
    const rawScores = rawColumns.map(([left, right]) => Math.max(left[i], right[i]));
    const gain = source.scaleScore[i] - target.scaleScore[i] || source.scores.theta[i] - target.scores.theta[i];
    if (isUnscored || gain >= 0) {
      for (const [targetColumn, sourceColumn] of columns) targetColumn[i] = sourceColumn[i];
      target.status[i] = source.status[i];
      target.scores.status[i] = source.scores.status[i];
    }
    if (isUnscored) continue;
    target.level[i] = level;
    rawColumns.forEach(([column], k) => (column[i] = rawScores[k]));
  }
}

async function scoreCredited(
  responses: Responses,
  plan: ReturnType<typeof createScoringPlan>,
  credits: Credit[],
  control: Control,
): Promise<CreditedResults> {
  const results = await scoreBatch(responses, plan, control);
  if (credits.length === 0) return results;
  // Credit on an item that was not reached would turn the blanks before it into omissions.
  let credited = recodeResponses(applyNotReached(responses, plan), plan.scores.calibration.items);
  for (const credit of credits) {
    credited = applyCredit(credited, credit);
    const { scaled } = await scoreBatch(credited, { ...plan, profiles: undefined, fit: undefined }, control);
    raiseResults(results.scaled, scaled, false);
  }
  return results;
}

/**
 * Runs `scoreBatch` with the definition's `credits`, none of which lowers a result, and raises each result to those
 * under `floors`. Profiles and person fit rest on the responses as they were given.
 */
export async function scoreWithCredit(
  responses: Responses,
  basis: ScoringBasis,
  floors: readonly ScoreFloor[],
  control: Control,
): Promise<CreditedResults> {
  const results = await scoreCredited(responses, createScoringPlan(basis), basis.definition.credits ?? [], control);
  for (const { calibration, credits = [] } of floors) {
    const plan = { ...createScoringPlan({ ...basis, calibration }), profiles: undefined, fit: undefined };
    raiseResults(results.scaled, (await scoreCredited(responses, plan, credits, control)).scaled, true);
  }
  return results;
}
