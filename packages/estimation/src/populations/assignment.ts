import { countKeys, sortIndicesByKey } from '@itemwise/numerics';
import { getCarriedColumn, hasAnyAnswer, type Responses } from '@itemwise/responses';
import { type Calibration, type CalibrationSettings, getPopulationColumn, InputError } from '@itemwise/schemas';
import { listUnmappedForms } from '../calibration/design-checks';
import { type ExamineePriors, STANDARD_NORMAL } from '../e-step/answers';
import { inferForms } from './form-patterns';
import { isRoutedDesign } from './routing';

/** A partition of the examinees: examinee i is in `groups[examineeGroups[i]]`, or in none if that index is `groups.length`. */
interface Partition {
  /** A form has `items`: the indices of its scored items. */
  groups: { name: string; items?: readonly number[] }[];
  examineeGroups: Uint32Array;
}

const MAX_POPULATIONS = 200;
/** Forms with fewer examinees share one population. */
const MIN_FORM_EXAMINEES = 10;
const OTHER_FORMS = '(other forms)';

function partitionByColumn(responses: Responses, column: string): Partition {
  const values = getCarriedColumn(responses, column);
  const names = [...new Set(values)].sort(new Intl.Collator('en', { numeric: true }).compare);
  const indexByName = new Map(names.map((name, g) => [name, g]));
  return {
    groups: names.map((name) => ({ name })),
    examineeGroups: Uint32Array.from(values, (value) => indexByName.get(value) ?? 0),
  };
}

function partitionByForm(responses: Responses): Partition | undefined {
  const { items, reading, carried, forms, examineeForms } = responses;
  // Without common items, the difference between two versions' populations is not identified.
  if (listUnmappedForms(responses).length > 0) return undefined;
  if (reading.forms) {
    if (!carried.keys().some((name) => name.toLowerCase() === 'form')) return undefined;
    const scoredIndices = new Map(items.flatMap(({ name, status }, j) => (status === 'scored' ? [[name, j]] : [])));
    const indexByName = new Map(reading.forms.map(({ name }, g) => [name.toLowerCase(), g]));
    const groups = reading.forms.map(({ name, items: names }) => ({
      name,
      items: names.flatMap((item) => scoredIndices.get(item) ?? []),
    }));
    const values = getCarriedColumn(responses, 'form');
    return {
      groups,
      examineeGroups: Uint32Array.from(values, (name) => indexByName.get(name.toLowerCase()) ?? groups.length),
    };
  }
  const patterns = reading.blank === 'not-administered' ? inferForms(responses) : undefined;
  if (!patterns) return undefined;
  const groupByForm = new Uint32Array(forms.length).fill(patterns.length);
  patterns.forEach(({ sources }, g) => sources.forEach((f) => (groupByForm[f] = g)));
  // A pattern is named after its first and last items, with an ordinal if an earlier pattern has the same ones.
  const ranges = patterns.map(
    (pattern) => `${items[pattern.items[0]].name} to ${items[pattern.items.at(-1) ?? 0].name}`,
  );
  const names = ranges.map((range, g) => {
    const ordinal = ranges.slice(0, g + 1).filter((other) => other === range).length;
    return ordinal > 1 ? `${range} (${ordinal})` : range;
  });
  return {
    groups: patterns.map((pattern, g) => ({ name: names[g], items: [...pattern.items] })),
    examineeGroups: examineeForms.map((f) => groupByForm[f]),
  };
}

/** Partitions the examinees as `settings.population` says. An examinee without answers is in no group. */
function partitionExaminees(responses: Responses, settings: CalibrationSettings): Partition | undefined {
  if (settings.population === 'none') return undefined;
  const column = getPopulationColumn(settings);
  const partition = column === undefined ? partitionByForm(responses) : partitionByColumn(responses, column);
  if (!partition) return undefined;
  const { groups, examineeGroups } = partition;
  return { groups, examineeGroups: examineeGroups.map((g, i) => (hasAnyAnswer(responses, i) ? g : groups.length)) };
}

/** Returns the populations to estimate, or undefined if the design has one population. */
export function choosePopulations(
  responses: Responses,
  settings: CalibrationSettings,
): { name: string; examinees: number }[] | undefined {
  const partition = partitionExaminees(responses, settings);
  if (!partition) return undefined;
  const counts = countKeys(partition.examineeGroups, partition.groups.length + 1);
  const groups = partition.groups
    .map(({ name }, g) => ({ name, examinees: counts[g] }))
    .filter(({ examinees }) => examinees > 0);
  const column = getPopulationColumn(settings);
  if (column !== undefined) {
    if (groups.length <= MAX_POPULATIONS) return groups.length > 1 ? groups : undefined;
    const parameters = { column, populationCount: groups.length, limit: MAX_POPULATIONS };
    throw new InputError({ code: 'too-many-populations', parameters });
  }

  const descendingCounts = counts.subarray(0, -1).toSorted().reverse();
  const minCount = Math.max(MIN_FORM_EXAMINEES, (descendingCounts.at(MAX_POPULATIONS - 1) ?? 0) + 1);
  const populations = groups.filter(({ examinees }) => examinees >= minCount);
  const countExaminees = (subset: typeof groups): number => subset.reduce((total, group) => total + group.examinees, 0);
  const otherCount = countExaminees(groups) - countExaminees(populations);
  if (populations.length < 2 || otherCount > countExaminees(populations)) return undefined;
  const { order, starts } = sortIndicesByKey(partition.examineeGroups, counts.length);
  const forms = partition.groups.map(({ items = [] }, g) => ({
    items,
    examinees: order.subarray(starts[g], starts[g + 1]),
  }));
  if (isRoutedDesign(responses, forms)) return undefined;
  return otherCount > 0 ? [...populations, { name: OTHER_FORMS, examinees: otherCount }] : populations;
}

/**
 * Returns each examinee's prior on the standard scale, or undefined if the calibration has one population. The first
 * priors are the calibration's populations. If an examinee who answered is in none, N(0, 1) follows for them.
 */
export function getCalibrationPriors(
  responses: Responses,
  { settings, population, populations }: Pick<Calibration, 'settings' | 'population' | 'populations'>,
): ExamineePriors | undefined {
  const partition = populations && partitionExaminees(responses, settings);
  if (!partition) return undefined;
  const indexByName = new Map(populations.map(({ name }, g) => [name, g]));
  const fallbackIndex = indexByName.get(OTHER_FORMS) ?? populations.length;
  const priorIndices = partition.groups.map(({ name }) => indexByName.get(name) ?? fallbackIndex);
  const examineePriors = partition.examineeGroups.map((g) => priorIndices.at(g) ?? 0);
  const standardized = populations.map(({ mean, sd }) => ({
    mean: (mean - population.mean) / population.sd,
    sd: sd / population.sd,
  }));
  return {
    examineePriors,
    populations: examineePriors.includes(populations.length) ? [...standardized, STANDARD_NORMAL] : standardized,
  };
}
