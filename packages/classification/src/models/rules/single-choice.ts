import { dot, sum } from '@itemwise/numerics';
import { countMarks, decodeMarks } from '@itemwise/responses';
import type { Item } from '@itemwise/schemas';
import { listKeyRows } from '../../q-matrix/rows';
import type { DiagnosticItemModel } from '../item-model';
import { fitIsotonicDistributions } from '../monotone';
import {
  getOptionRows,
  maskOptions,
  meetsRow,
  OPTION_ROW_DEFAULTS,
  partitionByOptionRows,
  requireMarkedItem,
} from './option-rows';

/** The prior probability that an examinee chooses by their class, and not at random. */
const PRIOR_ADHERENCE = { key: 0.7, distractor: 0.4 };

/** The key of the class that meets the keyed option's row. It exceeds every mask of options. */
function getMasteryKey(item: Item): number {
  return 2 ** requireMarkedItem(item).options.length;
}

/**
 * MC-DINA (de la Torre 2009), with the classes of `CDM::mcdina`. A distractor's row says who is drawn to it. A profile
 * that does not meet the key's row is drawn to the distractors whose row it matches exactly or, if there are none, to
 * all whose row it meets. The class key is the mask of those distractors.
 */
export const SINGLE_CHOICE_MODEL: DiagnosticItemModel = {
  ...OPTION_ROW_DEFAULTS,
  partitionProfiles(space, specification) {
    const optionRows = getOptionRows(specification);
    const keyRows = listKeyRows(specification.item, optionRows);
    return partitionByOptionRows(space, specification, (profile) => {
      if (keyRows.some((row) => meetsRow(profile, row))) return getMasteryKey(specification.item);
      const matchesExactly = (row: number[]): boolean =>
        meetsRow(profile, row) &&
        optionRows.every((other) => other.every((level, k) => level <= row[k] || level > profile[k]));
      return maskOptions(optionRows, matchesExactly) || maskOptions(optionRows, (row) => meetsRow(profile, row));
    });
  },
  computeIdealScore: (_rule, _row, key, item) => Number(key === getMasteryKey(item)),
  describeClass({ item }, key) {
    if (key === getMasteryKey(item)) return 'key met';
    return key === 0 ? 'none met' : `drawn to ${decodeMarks(requireMarkedItem(item), key).join(' or ')}`;
  },
  computePriorWeights: ({ item, scores, partition }) =>
    partition.keys.map((key) =>
      Float64Array.from(scores, (score, n) => {
        if (key === 0) return 1;
        const isMastered = key === getMasteryKey(item);
        const adherence = PRIOR_ADHERENCE[isMastered ? 'key' : 'distractor'];
        const attraction = isMastered ? score / sum(scores) : ((key >> n) & 1) / countMarks(key);
        return adherence * attraction + (1 - adherence) / scores.length;
      }),
    ),
  listCandidateRows(space, item) {
    const { row, scores } = item;
    const { length } = space.attributes;
    const [keyRow] = listKeyRows(item.item, getOptionRows(item));
    // An option's row takes effect only as a whole, so a requirement may also move to another attribute in one step.
    const moves = row.flatMap((level, source) =>
      keyRow.flatMap((keyLevel, k) => {
        const target = source - (source % length) + k;
        return level > 0 && row[target] === 0 ? [row.with(source, 0).with(target, keyLevel || 1)] : [];
      }),
    );
    // A distractor that required more than the key could stand in for a wrong row of the key.
    const exceedsKey = (level: number, entry: number): boolean =>
      scores[Math.floor(entry / length)] === 0 && level > Math.max(row[entry], keyRow[entry % length]);
    return [...OPTION_ROW_DEFAULTS.listCandidateRows(space, item), ...moves].filter(
      (candidate) => !candidate.some(exceedsKey),
    );
  },
  createMStep({ scores, idealScores }, isMonotone) {
    const dominates = (upper: number, lower: number): boolean => upper === lower || idealScores[upper] > 0;
    // The likelihood factorises into right or wrong, which the constraint concerns, and the choice within either.
    return (rows) => {
      const counts = rows.map((row) => Float64Array.of(sum(row.filter((_, n) => scores[n] === 0)), dot(row, scores)));
      const probabilities = counts.map((row) => row.slice());
      fitIsotonicDistributions(probabilities, [0, 1], isMonotone ? dominates : undefined);
      rows.forEach((row, c) =>
        scores.forEach((score, n) => {
          row[n] *= probabilities[c][score] / counts[c][score];
        }),
      );
    };
  },
};
