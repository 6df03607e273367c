// The simulated example's responses, assigned to named pupils in nested groups.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readDefinition } from '@itemwise/io';

const getExamplePath = (name: string) => join(import.meta.dirname, '../../../examples', name);

/** School, class and size. Two schools have a 4A and a 4B, and Birch Grove has a class of fewer than 10. */
const CLASSES = [
  ['Alder Park', '4A', 28],
  ['Alder Park', '4B', 34],
  ['Birch Grove', '4A', 30],
  ['Birch Grove', '4B', 25],
  ['Birch Grove', '4C', 4],
  ['Čierna Voda Church of England Primary School, east site', '4A', 31],
  ['Čierna Voda Church of England Primary School, east site', '4B', 2],
  ['Čierna Voda Church of England Primary School, west site', '4A', 26],
] as const;
const GIVEN_NAMES = ['Łukasz', 'Søren', 'Đorđe', 'Aylın', 'Maya', 'Noah', 'Zoë', 'Amir', 'Ines', 'Kofi', 'Lena'];
const FAMILY_NAMES = [
  'O’Brien',
  'Weiß',
  'Novák',
  'Okafor',
  'Silva',
  'Tanaka',
  'Berg',
  'Haddad',
  'Costa',
  'Moreau',
  'Ali',
  'Young',
  'Evans',
  'Dubois',
  'Fischer',
  'Gill',
  'Ivanov',
];

export const HIDDEN_VALUE = 'confidential';

export async function createSchoolFixture() {
  const [header, ...rows] = readFileSync(getExamplePath('responses.csv'), 'utf8')
    .trim()
    .split(/\r?\n/)
    .map((line) => line.split(','));
  const memberships = CLASSES.flatMap(([school, className, size]) =>
    Array.from({ length: size }, () => ({ school, class: className })),
  );
  const records = memberships.map((_, i) => ({
    ...Object.fromEntries(header.map((name, column) => [name, rows[i][column]])),
    // 67 is coprime with the pupil count, so this scatters each class.
    ...memberships[(67 * i) % memberships.length],
    id: `pupil-${String(i).padStart(3, '0')}`,
    First_name: GIVEN_NAMES[i % GIVEN_NAMES.length],
    Last_name: FAMILY_NAMES[i % FAMILY_NAMES.length],
    gender: i % 7 < 3 ? 'F' : 'M',
    medical: `${HIDDEN_VALUE}-${i}`,
  }));
  const testDefinition = await readDefinition({
    items: getExamplePath('items.csv'),
    qMatrix: getExamplePath('q-matrix.csv'),
    hierarchy: getExamplePath('hierarchy.csv'),
  });
  const definition = {
    ...testDefinition,
    groups: ['school', 'class', 'gender'],
    cuts: [{ level: 'Pass', score: 467.4 }],
  };
  return { definition, records };
}
