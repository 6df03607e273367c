// The inputs of the suite `features`. Every examinee has `ITEM_COUNT` items.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { simulateDomains } from '../../packages/estimation/test/domain-designs';
import { getDomainDataset } from '../domain-dataset';
import { createShapeArgs } from '../fitting';
import { COMMAND, createOutputDirectory, getDataset, getGroupedDataset, runProcess } from '../measure';

const ITEM_COUNT = 40;
const ANCHOR_COUNT = 25;
const RIGHT_WRONG_ARGS = ['--categories', 2];
const REGIONS = Array.from({ length: 8 }, (_, g) => ({ name: `Region ${g + 1}`, mean: 0.15 * (g - 3.5) }));
const ZIPGRADE_COLUMNS =
  'QuizName,QuizClass,FirstName,LastName,StudentID,CustomID,Earned Points,Possible Points,PercentCorrect,QuizCreated,DataExported,Key Version';

/** The paths of one input. */
export interface Dataset {
  responses: string;
  definitionFiles: { items?: string; forms?: string; qMatrix?: string };
  itemBank?: string;
}

function listDatasetFiles(directory: string): Dataset {
  const paths = Object.entries({ items: 'items.csv', forms: 'forms.csv', qMatrix: 'q-matrix.csv' })
    .map(([part, file]) => [part, join(directory, file)])
    .filter(([, path]) => existsSync(path));
  return { responses: join(directory, 'responses.csv'), definitionFiles: Object.fromEntries(paths) };
}

const readLines = (path: string): string[] => readFileSync(path, 'utf8').trim().split(/\r?\n/);

export async function getSubscoreDataset(examineeCount: number): Promise<Dataset> {
  const design = { domainCount: 4, itemCount: ITEM_COUNT, correlation: 0.5 };
  return listDatasetFiles(
    await getDomainDataset(`subscores-${examineeCount}`, () => simulateDomains(1, examineeCount, design)),
  );
}

/** Three grades, 0.8 SD apart. A grade's form shares a quarter of its items with the next grade's. */
export async function getGradeDataset(examineeCount: number): Promise<Dataset> {
  const groups = [-0.8, 0, 0.8].map((mean, g) => ({
    means: [mean],
    includes: (j: number): boolean => j >= 30 * g && j < 30 * g + ITEM_COUNT,
  }));
  const design = { domainCount: 1, itemCount: 100, groups };
  return listDatasetFiles(
    await getDomainDataset(`grades-${examineeCount}`, () => simulateDomains(1, examineeCount, design)),
  );
}

export async function getRegionDataset(examineeCount: number, ...modelArgs: (string | number)[]): Promise<Dataset> {
  return listDatasetFiles(
    await getGroupedDataset(REGIONS, ...createShapeArgs(examineeCount, ITEM_COUNT, ...modelArgs)),
  );
}

/** An abler second year, with a bank of `ANCHOR_COUNT` items from the first year's calibration. */
export async function getSecondYearDataset(examineeCount: number): Promise<Dataset> {
  const firstYear = await getDataset(...createShapeArgs(3000, ITEM_COUNT, ...RIGHT_WRONG_ARGS));
  const bankDirectory = createOutputDirectory('bank');
  await runProcess(process.execPath, [COMMAND, 'calibrate', join(firstYear, 'responses.csv'), '--out', bankDirectory]);
  const itemBank = join(bankDirectory, 'item-bank.csv');
  const [header, ...rows] = readLines(itemBank);
  writeFileSync(itemBank, [header, ...rows.slice(0, ANCHOR_COUNT)].join('\n'));
  const truth = join(firstYear, 'true-calibration.json');
  const secondYear = await getDataset('--calibration', truth, '--examinees', examineeCount, '--mean', 0.3, '--seed', 2);
  return { ...listDatasetFiles(secondYear), itemBank };
}

/** Single-choice responses in ZipGrade's full format, which has the key, so there is no items file. */
export async function getExportDataset(examineeCount: number): Promise<Dataset> {
  const directory = await getDataset(...createShapeArgs(examineeCount, ITEM_COUNT, '--model', 'single'));
  const readRows = (file: string): string[][] => readLines(join(directory, file)).map((line) => line.split(','));
  const [itemHeader, ...items] = readRows('items.csv');
  const keys = items.map((item) => item[itemHeader.indexOf('key')]);
  const header = [ZIPGRADE_COLUMNS, ...keys.map((_, j) => `Stu#,PriKey#,Points#,Mark#`.replaceAll('#', `${j + 1}`))];
  const rows = readRows('responses.csv')
    .slice(1)
    .map(([id, ...answers]) => {
      const points = answers.filter((answer, j) => answer === keys[j]).length;
      return [
        `Quiz,Class,Student,${id},${id},,${points},${ITEM_COUNT},${(100 * points) / ITEM_COUNT}`,
        '11/2/2026 0:00,11/3/2026 15:00,1',
        ...answers.map((answer, j) => `${answer},${keys[j]},${answer === keys[j] ? '1,C' : '0,X'}`),
      ];
    });
  const responses = join(createOutputDirectory('export'), 'zipgrade.csv');
  writeFileSync(responses, [header, ...rows].join('\n'));
  return { responses, definitionFiles: {} };
}

export async function getSkillDataset(examineeCount: number): Promise<Dataset> {
  const designArgs = ['--attributes', '1,1,1,2,2', '--most-needs', 3, '--population', 'higher-order'];
  return listDatasetFiles(await getDataset(...designArgs, ...createShapeArgs(examineeCount, ITEM_COUNT)));
}
