import type { Answers } from '@itemwise/estimation';
import { sum } from '@itemwise/numerics';
import { type Control, type Rule, reportProgressAndYield } from '@itemwise/schemas';
import { fitLatentClasses } from '../latent/latent-fit';
import { ItemEvaluator } from '../latent/item-evidence';
import type { LatentSettings } from '../latent/latent-item';
import { type DiagnosticItem, type DiagnosticTest, respecifyItem } from '../models/diagnostic-test';
import { getDiagnosticItemModel } from '../models/registry';

// Q-matrix validation (specific to Itemwise). Each candidate Q row is evaluated by its item's marginal likelihood,
// given the profile posteriors from the other items. Each round applies the best-supported changes and refits the
// model.

/** Minimum log Bayes factor to change an entry: odds of about 150 to 1. */
const MIN_LOG_BAYES_FACTOR = 5;

const MAX_ROUNDS = 12;
/** The weak prior is always used, because the marginal likelihood requires a proper prior. */
const SETTINGS: LatentSettings = { priors: 'weak', slopes: 'keyed' };

/** A changed entry of an item's `row`, with its log Bayes factor. */
export interface RowChange {
  itemIndex: number;
  entry: number;
  evidence: number;
}

/** `listRules` gives the rules under which an item's rows are evaluated, each row under the one that suits it best. */
export async function searchQRows(
  stated: DiagnosticTest,
  answers: Answers,
  listRules: (item: DiagnosticItem, row: number[]) => Rule[] | undefined,
  control: Control,
): Promise<{ rows: number[][]; changes: RowChange[] }> {
  const { space } = stated;
  const items = [...stated.items];
  for (let round = 1; ; round++) {
    const test = { space, items: [...items] };
    const { values } = await fitLatentClasses(test, answers, { ...SETTINGS, signal: control.signal });
    const evaluator = new ItemEvaluator(test, answers, values, SETTINGS);
    const evaluateRow = (
      j: number,
      row: number[],
      threshold?: number,
    ): { candidate: DiagnosticItem; evidence: number } =>
      (listRules(stated.items[j], row) ?? [undefined])
        .map((rule) => {
          const candidate = respecifyItem(space, items[j], { row, rule });
          const { logEvidence } = evaluator.evaluate(j, candidate, threshold);
          return {
            candidate,
            evidence: logEvidence - getDiagnosticItemModel(candidate.rule).computeRowPenalty(candidate),
          };
        })
        .reduce((best, other) => (other.evidence > best.evidence ? other : best));
    const steps: { currentEvidence: number; gain: number; candidate: DiagnosticItem }[] = [];
    for (const [j, item] of items.entries()) {
      await reportProgressAndYield(control, `Validating the Q-matrix, round ${round}`, j / items.length);
      const step = { currentEvidence: evaluateRow(j, item.row).evidence, gain: 0, candidate: item };
      // The penalty is relative to the stated row, so a later round can revert an earlier change.
      const computePenalty = (row: number[]): number =>
        MIN_LOG_BAYES_FACTOR * row.filter((level, k) => level !== stated.items[j].row[k]).length;
      for (const row of getDiagnosticItemModel(item.rule).listCandidateRows(space, item)) {
        const threshold = step.currentEvidence - computePenalty(item.row) + computePenalty(row);
        const { candidate, evidence } = evaluateRow(j, row, threshold);
        const gain = evidence - threshold;
        if (gain > step.gain) Object.assign(step, { gain, candidate });
      }
      steps.push(step);
    }
    const maxGain = Math.max(...steps.map(({ gain }) => gain));
    if (maxGain > 0.1 && round < MAX_ROUNDS) {
      // A misspecified row biases the evidence for other rows, so changes with smaller gains are deferred until after a
      // refit.
      steps.forEach(({ gain, candidate }, j) => {
        if (gain >= maxGain / 4) items[j] = candidate;
      });
      continue;
    }
    const changes = items.flatMap(({ row }, j) =>
      stated.items[j].row.flatMap((level, entry): RowChange[] => {
        if (level === row[entry]) return [];
        const revertedRow = row.with(entry, level);
        // If reverting the entry would leave an all-zero row, the comparison is with the stated row.
        const reverted = evaluateRow(j, sum(revertedRow) > 0 ? revertedRow : stated.items[j].row);
        return [{ itemIndex: j, entry, evidence: steps[j].currentEvidence - reverted.evidence }];
      }),
    );
    return { rows: items.map(({ row }) => row), changes: changes.sort((a, b) => b.evidence - a.evidence) };
  }
}
