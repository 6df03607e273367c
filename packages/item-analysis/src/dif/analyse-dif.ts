import { createBlankCodePredicate, getCarriedColumn, hasAnyAnswer, type Responses } from '@itemwise/responses';
import {
  type Calibration,
  type DifGroups,
  type GroupDif,
  InputError,
  type Message,
  type ReviewSettings,
} from '@itemwise/schemas';
import type { RawScoreLayout } from '../classical/raw-score-layout';
import { omitMissingFields } from '../moments';
import { GroupModels } from './group-models';
import { computeMantelHaenszelDif, type MatchingData } from './matched-scores';
import { purifyComparison } from './purification';

const MIN_DIF_GROUP_SIZE = 25;
const MAX_DIF_GROUPS = 20;

type Group = [name: string, members: number[]];

export interface DifAnalysis {
  groups?: DifGroups;
  /** For each item. Empty if there are no groups to compare. */
  items: GroupDif[][];
  notes: Message[];
}

/** The indices of each group's examinees with at least one response, by descending group size. */
function findGroups(responses: Responses, column: string): Group[] {
  const members = new Map<string, number[]>();
  getCarriedColumn(responses, column).forEach((group, i) => {
    if (hasAnyAnswer(responses, i)) members.getOrInsertComputed(group, () => []).push(i);
  });
  const isBlank = createBlankCodePredicate(responses.reading.missing);
  return [...members]
    .filter(([group]) => group.trim() !== '' && !isBlank(group))
    .sort(([first, left], [second, right]) => right.length - left.length || (first < second ? -1 : 1));
}

/** Notes the groups that DIF excludes. Of `names`, the first `eligibleCount` are large enough. */
function createExclusionNotes(names: string[], eligibleCount: number): Message[] {
  const notes: Message[] = [];
  if (eligibleCount > MAX_DIF_GROUPS) {
    const groups = names.slice(MAX_DIF_GROUPS, eligibleCount);
    notes.push({ code: 'dif-too-many-groups', parameters: { groups, maxGroupCount: MAX_DIF_GROUPS } });
  }
  if (eligibleCount < names.length) {
    const groups = names.slice(eligibleCount);
    notes.push({ code: 'dif-small-groups', parameters: { groups, minGroupSize: MIN_DIF_GROUP_SIZE } });
  }
  return notes;
}

/** Returns `groups` with the one named `referenceGroup` first. An exact match takes precedence over a case-insensitive one. */
function moveReferenceFirst(groups: Group[], column: string, referenceGroup: string): Group[] {
  const reference =
    groups.find(([name]) => name === referenceGroup) ??
    groups.find(([name]) => name.toLowerCase() === referenceGroup.toLowerCase());
  if (reference && reference[1].length >= MIN_DIF_GROUP_SIZE)
    return [reference, ...groups.filter((group) => group !== reference)];
  const eligibleGroups = groups.filter(([, members]) => members.length >= MIN_DIF_GROUP_SIZE).map(([name]) => name);
  throw new InputError({
    code: 'dif-reference-not-eligible',
    parameters: {
      referenceGroup,
      examineeCount: reference?.[1].length ?? 0,
      eligibleGroups,
      minGroupSize: MIN_DIF_GROUP_SIZE,
    },
    column,
  });
}

/** Mantel-Haenszel and model-based DIF against the reference group. `responses` must be recoded to `calibration.items`. */
export function analyseDif(
  responses: Responses,
  calibration: Calibration,
  layout: RawScoreLayout,
  weights: Float64Array | undefined,
  settings: ReviewSettings & { group: string },
): DifAnalysis {
  const { group: column, referenceGroup, purify = true } = settings;
  const groupsBySize = findGroups(responses, column);
  const eligibleCount = groupsBySize.filter(([, members]) => members.length >= MIN_DIF_GROUP_SIZE).length;
  if (eligibleCount < 2)
    return {
      items: [],
      notes: [{ code: 'dif-too-few-groups', parameters: { column, minGroupSize: MIN_DIF_GROUP_SIZE } }],
    };
  const allGroups =
    referenceGroup === undefined ? groupsBySize : moveReferenceFirst(groupsBySize, column, referenceGroup);
  const notes = createExclusionNotes(
    allGroups.map(([group]) => group),
    eligibleCount,
  );
  const names = allGroups.slice(0, Math.min(eligibleCount, MAX_DIF_GROUPS)).map(([group]) => group);
  const members = names.map((_, g) => Uint32Array.from(allGroups[g][1]));
  const groupModels = new GroupModels(responses, calibration, members, weights, settings);
  const matchingData: MatchingData = {
    responses,
    layout,
    weights,
    estimateAbilities: (examinees, isScored) => groupModels.estimateAbilities(examinees, isScored),
  };
  const initialTests = computeMantelHaenszelDif(matchingData, members);

  const items = responses.items.map((): GroupDif[] => []);
  const groups = names.map((group, g) => {
    const summary = { group, examinees: members[g].length, ...groupModels.estimatePopulation(g) };
    if (g === 0) return summary;
    const groupTests = initialTests.map((itemTests) => itemTests[g - 1]);
    const { tests, excludedItems } = purify
      ? purifyComparison(groupTests, matchingData, [members[0], members[g]])
      : { tests: groupTests, excludedItems: [] };
    const modelTests = groupModels.compareWithReference(g, excludedItems);
    responses.items.forEach(({ name }, j) =>
      items[j].push({ group, ...omitMissingFields({ mantelHaenszel: tests[j], model: modelTests.get(name) }) }),
    );
    const excludedNames = excludedItems.map((j) => responses.items[j].name);
    return { ...summary, ...(excludedNames.length > 0 && { excludedItems: excludedNames }) };
  });
  return { groups: { column, reference: names[0], groups }, items, notes };
}
