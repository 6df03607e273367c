import { analyzeDesign } from './design';
import { checkDefinition } from '@itemwise/responses';
import {
  createQMatrixTable,
  type DesignSettingsInput,
  designSettingsSchema,
  type FormDesign,
  type IdealResponseTable,
  type Outputs,
  type OutputTable,
  parseInput,
  type TestDefinitionInput,
  type TestDesign,
} from '@itemwise/schemas';

const MAX_LISTED_ENTRIES = 3;

/** Enumerates a Q-matrix's profiles and ideal responses, and checks that each form identifies every profile. */
export function designTest(definition: TestDefinitionInput, settings: DesignSettingsInput = {}): TestDesign {
  const { rule } = parseInput(designSettingsSchema, settings, 'settings');
  return analyzeDesign(checkDefinition(definition), rule);
}

function createIdealResponsesTable({ attributes, items, rows }: IdealResponseTable): OutputTable {
  return [
    ...attributes.map((name, k) => ({ name, values: rows.map(({ levels }) => levels[k]) })),
    ...items.map((name, j) => ({ name, values: rows.map(({ scores }) => scores[j]) })),
  ];
}

export function designOutputs({ idealResponses, dichotomous, ...design }: TestDesign): Outputs {
  return {
    'design.json': { json: design },
    'ideal-responses.csv': { table: createIdealResponsesTable(idealResponses) },
    ...(dichotomous && {
      'dichotomous-q-matrix.csv': { table: createQMatrixTable(dichotomous.qMatrix) },
      'dichotomous-ideal-responses.csv': { table: createIdealResponsesTable(dichotomous.idealResponses) },
    }),
  };
}

function describeForm({ form, distinctPatterns, confused, confusedSets, remedies }: FormDesign): string[] {
  const formatProfile = (levels: number[]): string => `(${levels.join(', ')})`;
  const sets = confused
    .slice(0, MAX_LISTED_ENTRIES)
    .map(
      (set) =>
        set.slice(0, MAX_LISTED_ENTRIES).map(formatProfile).join(' = ') +
        (set.length > MAX_LISTED_ENTRIES ? ' = …' : ''),
    );
  const additions = remedies.map(({ item, levels }) => `${item ?? 'an item that needs'} ${formatProfile(levels)}`);
  return [
    `${form === undefined ? 'The test' : `Form ${form}`} has only ${distinctPatterns} different ideal responses.`,
    `  Confused: ${sets.join('; ')}${confusedSets > MAX_LISTED_ENTRIES ? `; and ${confusedSets - MAX_LISTED_ENTRIES} more` : ''}`,
    `  To part them, add: ${additions.join('; ')}`,
  ];
}

export function describeDesign({ attributes, profileCount, rules, forms, identifiable }: TestDesign): string {
  const unidentifiableForms = forms.filter((form) => !form.identifiable);
  const ruleNames = [...new Set(rules.map(({ rule }) => rule))].join(', ');
  return [
    `${profileCount.toLocaleString('en')} profiles of ${attributes.map(({ name, topLevel }) => `${name} (0–${topLevel})`).join(', ')}, ` +
      `on ${new Set(rules.map(({ item }) => item)).size} items (${ruleNames}).`,
    identifiable
      ? `Profiles and ideal responses are one to one${forms.length > 1 ? ' on every form' : ''}.`
      : `Profiles and ideal responses are not one to one${forms.length > 1 ? ` on ${unidentifiableForms.length} of ${forms.length} forms` : ''}.`,
    ...unidentifiableForms.slice(0, MAX_LISTED_ENTRIES).flatMap(describeForm),
    ...(unidentifiableForms.length > MAX_LISTED_ENTRIES ? ['design.json has the other forms.'] : []),
  ].join('\n');
}
