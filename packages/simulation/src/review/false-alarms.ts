import { calibrate } from '@itemwise/estimation';
import { reviewTest } from '@itemwise/item-analysis';
import {
  calibrationSettingsSchema,
  type ChiSquareTest,
  type Control,
  createTable,
  type ItemReview,
  LIMITS,
  type Outputs,
  parseInput,
  reportProgressAndYield,
} from '@itemwise/schemas';
import * as z from 'zod';
import { ITEM_KINDS, type SimulationSettingsInput } from '../abilities/settings';
import { simulate } from '../abilities/simulate';

const SIGNIFICANCE_LEVEL = 0.05;

const CONDITIONS: Record<string, SimulationSettingsInput> = {
  '2pl': { model: 'graded', categories: 2 },
  ...Object.fromEntries(ITEM_KINDS.map((model) => [model, { model }])),
  'mixed, 3 forms, 5% blank': { model: ['graded', 'single', 'subset'], items: 45, forms: 3, blanks: 0.05 },
  'graded, 20 of 60 at random': { items: 60, itemsEach: 20 },
};

const TESTS = {
  mantelHaenszel: { title: 'Mantel-Haenszel', getResult: ({ dif }) => dif?.[0].mantelHaenszel },
  modelDif: { title: 'Model DIF', getResult: ({ dif }) => dif?.[0].model },
  shape: { title: 'Shape', getResult: ({ fit }) => fit?.shape },
  sX2: { title: 'S-X2', getResult: ({ fit }) => fit?.sX2 },
} satisfies Record<string, { title: string; getResult: (item: ItemReview) => ChiSquareTest | undefined }>;
type TestName = keyof typeof TESTS;
const TEST_NAMES = Object.keys(TESTS) as TestName[];

export const falseAlarmSettingsSchema = z.object({
  replications: z.number().int().min(1).max(10_000).default(100),
  examinees: z.number().int().min(200).max(LIMITS.examinees).default(2000),
  /** How many SDs the smaller group's mean ability lies below the larger's. */
  gap: z.number().min(0).max(2).default(0.5),
  seed: calibrationSettingsSchema.shape.seed,
});

export interface FalseAlarmOptions extends z.input<typeof falseAlarmSettingsSchema>, Control {}

export interface FalseAlarms {
  condition: string;
  test: TestName;
  /** Number of null items tested, and the number significant at the 5% level. */
  tested: number;
  significant: number;
}

export interface FalseAlarmStudy {
  settings: z.output<typeof falseAlarmSettingsSchema>;
  rates: FalseAlarms[];
}

/** Estimates the type I error rates of the DIF and item fit tests. Each replication draws and calibrates new items. */
export async function studyFalseAlarms(options: FalseAlarmOptions = {}): Promise<FalseAlarmStudy> {
  const settings = parseInput(falseAlarmSettingsSchema, options, 'settings');
  const { replications, examinees, gap, seed } = settings;
  const groups = [
    { name: 'reference', share: 0.6, mean: 0.4 * gap },
    { name: 'focal', share: 0.4, mean: -0.6 * gap },
  ];
  const conditions = Object.entries(CONDITIONS);
  const total = conditions.length * replications;
  const rates: FalseAlarms[] = [];
  let completedCount = 0;
  for (const [condition, design] of conditions) {
    const conditionRates = TEST_NAMES.map((test) => ({ condition, test, tested: 0, significant: 0 }));
    for (let replication = 0; replication < replications; replication++, completedCount++) {
      await reportProgressAndYield(options, 'Simulating', completedCount / total);
      const { responses } = simulate({ ...design, examinees, groups, seed: (seed * total + completedCount) % 2 ** 31 });
      const { calibration } = await calibrate(responses, { standardErrors: false, threads: options.threads });
      const { items } = await reviewTest(responses, calibration, { group: 'group' });
      for (const rate of conditionRates) {
        const results = items.flatMap((item) => TESTS[rate.test].getResult(item) ?? []);
        rate.tested += results.length;
        rate.significant += results.filter(({ p }) => p < SIGNIFICANCE_LEVEL).length;
      }
    }
    rates.push(...conditionRates.filter(({ tested }) => tested > 0));
  }
  return { settings, rates };
}

export function createFalseAlarmOutputs(study: FalseAlarmStudy): Outputs {
  const table = createTable(study.rates, {
    condition: (row) => row.condition,
    test: (row) => TESTS[row.test].title,
    tested: (row) => row.tested,
    significant: (row) => row.significant,
    rate: (row) => row.significant / row.tested,
  });
  return { 'study.csv': { table }, 'study.json': { json: study } };
}

/** A Markdown table of the rates. */
export function describeFalseAlarms({ rates }: FalseAlarmStudy): string {
  const formatCell = (condition: string, test: TestName): string => {
    const rate = rates.find((other) => other.condition === condition && other.test === test);
    return rate ? ((100 * rate.significant) / rate.tested).toFixed(1) : '';
  };
  const rows = [
    ['Items', ...TEST_NAMES.map((test) => TESTS[test].title)],
    ['---', ...TEST_NAMES.map(() => '---:')],
    ...Object.keys(CONDITIONS).map((condition) => [
      condition,
      ...TEST_NAMES.map((test) => formatCell(condition, test)),
    ]),
  ];
  return [
    'Percent of sound items that are significant at the 5% level:',
    ...rows.map((row) => `| ${row.join(' | ')} |`),
  ].join('\n');
}
