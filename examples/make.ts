// Generates the example CSV files in this directory. From the repository root: npx tsx examples/make.ts
import { writeOutputs } from '@itemwise/io';
import { createRandom, logistic, logit, sum } from '@itemwise/numerics';
import { createTable, type OutputTable } from '@itemwise/schemas';

const random = createRandom(7);

/** Proficiency threshold of each level of each skill. The first skill is a prerequisite of the others. */
const SKILLS = { Fractions: [-1.2, -0.15, 0.8], Ratios: [-0.3], Percentages: [0.25] };
const SCHOOLS = [
  { name: 'Alder Park', pupils: 168, mean: 0.3 },
  { name: 'Brook Lane', pupils: 151, mean: -0.3 },
  { name: 'Cedar Hill', pupils: 143, mean: 0.1 },
  { name: 'Dune Road', pupils: 131, mean: -0.1 },
  { name: 'Elm Island', pupils: 7, mean: 0 },
];

interface ExampleItem {
  name: string;
  /** The item's Q row: the required level of each skill. A scored item's maximum score is the row sum. */
  requiredLevels: number[];
  format: 'single' | 'subset' | 'scored';
  options: string[];
  key: string[];
}

const createItemFactory =
  (format: ExampleItem['format'], options: string) =>
  (name: string, requiredLevels: number[], key = ''): ExampleItem => ({
    name,
    requiredLevels,
    format,
    options: [...options],
    key: [...key],
  });
const createSingleItem = createItemFactory('single', 'ABCD');
const createSelectAllItem = createItemFactory('subset', 'ABCDE');
const createScoredItem = createItemFactory('scored', '');

const ITEMS = [
  createSingleItem('shade_a_fraction', [1, 0, 0], 'B'),
  createSingleItem('fraction_on_a_line', [1, 0, 0], 'D'),
  createSelectAllItem('equal_to_one_half', [1, 0, 0], 'ACD'),
  createSelectAllItem('less_than_one', [1, 0, 0], 'BE'),
  createScoredItem('simplify_a_fraction', [1, 0, 0]),
  createSingleItem('add_unlike_fractions', [2, 0, 0], 'C'),
  createSingleItem('subtract_mixed_numbers', [2, 0, 0], 'A'),
  createSelectAllItem('sums_above_one', [2, 0, 0], 'AD'),
  createSelectAllItem('common_denominators', [2, 0, 0], 'BCE'),
  createScoredItem('pizza_left_over', [2, 0, 0]),
  createSingleItem('multiply_fractions', [3, 0, 0], 'D'),
  createSingleItem('divide_by_a_fraction', [3, 0, 0], 'B'),
  createSelectAllItem('products_below_one', [3, 0, 0], 'CE'),
  createScoredItem('cut_the_ribbon', [3, 0, 0]),
  createSingleItem('write_a_ratio', [0, 1, 0], 'A'),
  createSingleItem('map_scale', [0, 1, 0], 'C'),
  createSelectAllItem('equivalent_ratios', [0, 1, 0], 'ABD'),
  createSelectAllItem('same_shade_of_paint', [1, 1, 0], 'CD'),
  createSingleItem('best_buy', [1, 1, 0], 'B'),
  createScoredItem('share_the_prize', [1, 1, 0]),
  createScoredItem('scale_a_recipe', [2, 1, 0]),
  createSingleItem('percent_of_an_amount', [0, 0, 1], 'D'),
  createSingleItem('sale_price', [0, 0, 1], 'A'),
  createSelectAllItem('equal_to_forty_percent', [1, 0, 1], 'BDE'),
  createSelectAllItem('more_than_a_quarter_off', [0, 0, 1], 'AC'),
  createSingleItem('percent_increase', [2, 0, 1], 'C'),
  createScoredItem('test_mark_as_percent', [1, 0, 1]),
  createSelectAllItem('ratio_as_percent', [0, 1, 1], 'BC'),
  createScoredItem('mix_the_squash', [1, 1, 1]),
  createScoredItem('plan_the_school_trip', [2, 1, 1]),
];
/** `items.csv` deliberately has an incorrect key for this item. */
const MISKEYED_ITEM = { name: 'map_scale', key: ['B'] };

interface Pupil {
  school: string;
  proficiency: number;
  levels: number[];
}

function drawPupil(school: string, mean: number): Pupil {
  const proficiency = mean + random.normal();
  const levels = Object.values(SKILLS).map((thresholds) => {
    const skillProficiency = proficiency + 0.3 * random.normal();
    return thresholds.filter((threshold) => skillProficiency > threshold).length;
  });
  return { school, proficiency, levels: levels.map((level) => (levels[0] > 0 ? level : 0)) };
}

/** Returns a response generator for one item. Responses depend mainly on skill levels, and weakly on proficiency. */
function createResponseGenerator({ requiredLevels, format, options, key }: ExampleItem): (pupil: Pupil) => string {
  const easiness = 0.3 * random.normal();
  const distractorEffects = options.map(() => 0.5 * random.normal());
  return ({ proficiency, levels }) => {
    const drawSuccess = (probability: number, difficulty = 0): boolean =>
      random.uniform() < logistic(logit(probability) + easiness + 0.45 * proficiency - difficulty);
    const isMastered = requiredLevels.map((level, k) => levels[k] >= level);
    const mastersAll = isMastered.every(Boolean);
    if (random.uniform() < (mastersAll ? 0.003 : 0.02)) return '';
    if (format === 'scored') {
      // One point per required level of each skill. Below the required level, each step has a lower success
      // probability.
      const probabilities = requiredLevels.flatMap((level, k) =>
        Array.from({ length: level }, (_, step) => (isMastered[k] ? 0.84 : step < levels[k] ? 0.34 : 0.22)),
      );
      return String(probabilities.filter((probability) => drawSuccess(probability)).length);
    }
    if (format === 'single') {
      if (drawSuccess(mastersAll ? 0.79 : 0.33)) return key[0];
      const optionWeights = options.map((option, k) =>
        option === key[0] ? 0 : Math.exp(distractorEffects[k] * (1 + 0.6 * proficiency)),
      );
      return options[random.categorical(optionWeights)];
    }
    return options
      .filter((option, k) => key.includes(option) === drawSuccess(mastersAll ? 0.92 : 0.74, distractorEffects[k]))
      .join('');
  };
}

const enrolled = SCHOOLS.flatMap(({ name, pupils, mean }) =>
  Array.from({ length: pupils }, () => drawPupil(name, mean)),
);
const pupils = Array.from(random.permutation(enrolled.length), (n, i) => ({ id: `P${1001 + i}`, ...enrolled[n] }));
const [prerequisiteSkill, ...dependentSkills] = Object.keys(SKILLS);
const createSkillColumns = <Row>(getLevels: (row: Row) => number[]): Record<string, (row: Row) => number> =>
  Object.fromEntries(Object.keys(SKILLS).map((skill, k) => [skill, (row) => getLevels(row)[k]]));

/** A class of 28 on 20 single-choice questions, below a row with the key, as a scanner's software saves them. */
function createQuizRows(): string[][] {
  const questions = Array.from({ length: 20 }, () => ({ key: random.integer(4), difficulty: random.normal() - 0.6 }));
  const drawAnswers = (ability: number): string[] =>
    questions.map(({ key, difficulty }) => {
      const isKnown = random.uniform() < logistic(1.5 * (ability - difficulty));
      return 'ABCD'[isKnown ? key : random.integer(4)];
    });
  const students = Array.from({ length: 28 }, (_, i) => [`S${101 + i}`, ...drawAnswers(random.normal())]);
  return [['KEY', ...questions.map(({ key }) => 'ABCD'[key])], ...students];
}

const QUIZ_HEADERS = ['ID', ...Array.from({ length: 20 }, (_, j) => `Q${j + 1}`)];

/** 40 schools of 20 pupils on 15 right/wrong items. The north is 0.4 ahead, and was sampled at twice the south's rate. */
function createSurveyTable(): OutputTable {
  const sampled = Array.from({ length: 40 }, (_, school) => {
    const isNorth = school % 2 === 0;
    const schoolMean = (isNorth ? 0.27 : -0.13) + 0.3 * random.normal();
    return Array.from({ length: 20 }, (_, n) => {
      const ses = Math.round(100 * random.normal()) / 100;
      const ability = schoolMean + 0.35 * ses + 0.87 * random.normal();
      return { id: `T${1001 + 20 * school + n}`, school: `S${101 + school}`, isNorth, ses, ability };
    });
  }).flat();
  const itemColumns = Array.from({ length: 15 }, (_, j) => [
    `q${j + 1}`,
    ({ ability }: { ability: number }) => Number(random.uniform() < logistic(1.3 * (ability - (j - 7) / 5))),
  ]);
  return createTable(sampled, {
    id: ({ id }) => id,
    school: ({ school }) => school,
    region: ({ isNorth }) => (isNorth ? 'North' : 'South'),
    ses: ({ ses }) => ses,
    weight: ({ isNorth }) => (isNorth ? 10 : 20),
    ...Object.fromEntries(itemColumns),
  });
}

await writeOutputs(process.argv[2] ?? 'examples', {
  'responses.csv': {
    table: createTable(pupils, {
      id: (pupil) => pupil.id,
      school: (pupil) => pupil.school,
      ...Object.fromEntries(ITEMS.map((item) => [item.name, createResponseGenerator(item)])),
    }),
  },
  'items.csv': {
    table: createTable(ITEMS, {
      item: (item) => item.name,
      format: (item) => item.format,
      options: (item) => item.options.join('|'),
      key: (item) => (item.name === MISKEYED_ITEM.name ? MISKEYED_ITEM : item).key.join(''),
      scores: (item) => (item.format === 'scored' ? [...Array(sum(item.requiredLevels) + 1).keys()].join('|') : ''),
    }),
  },
  'q-matrix.csv': {
    table: createTable(ITEMS, {
      item: (item) => item.name,
      ...createSkillColumns<ExampleItem>((item) => item.requiredLevels),
    }),
  },
  'hierarchy.csv': {
    table: createTable(dependentSkills, { prerequisite: () => prerequisiteSkill, attribute: (skill) => skill }),
  },
  'true-profiles.csv': {
    table: createTable(pupils, { id: (pupil) => pupil.id, ...createSkillColumns<Pupil>((pupil) => pupil.levels) }),
  },
  'quiz.csv': {
    table: createTable(
      createQuizRows(),
      Object.fromEntries(QUIZ_HEADERS.map((name, k) => [name, (row: string[]) => row[k]])),
    ),
  },
  'survey.csv': { table: createSurveyTable() },
});
