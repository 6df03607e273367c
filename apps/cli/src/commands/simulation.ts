import { join } from 'node:path';
import { definitionOutputs, generateCsvChunks, readCalibration, readDefinition, readJson } from '@itemwise/io';
import type { Responses } from '@itemwise/responses';
import { InputError, type TestDefinition } from '@itemwise/schemas';
import type {
  CoverageStudyOptions,
  DiagnosisSimulationInput,
  OptionScoresStudyOptions,
  SimulationSettingsInput,
} from '@itemwise/simulation';
import { InvalidArgumentError, Option, type Command } from 'commander';
import * as z from 'zod';
import { addJobOptions, type JobFlags, type JobResult, runJob } from '../job';
import { createIntegerParser, createListParser, createSwitchOption } from '../options';

interface SimulateFlags extends Omit<SimulationSettingsInput, 'calibration'>, JobFlags {
  calibration?: string;
  settings?: string;
}

interface ProfileFlags extends Omit<DiagnosisSimulationInput, 'qMatrix' | 'hierarchy'>, JobFlags {
  attributes?: number[];
  qMatrix?: string;
  hierarchy?: string;
  itemsFile?: string;
}

/** The flags that describe new IRT items, and the flags that conflict with simulating skill profiles. */
const NEW_ITEM_FLAGS = ['model', 'categories', 'options', 'optionPairs'];
const ABILITY_FLAGS = [
  ...NEW_ITEM_FLAGS,
  'settings',
  'calibration',
  'mean',
  'sd',
  'blanks',
  'forms',
  'commonItems',
  'itemsEach',
];

const parseNonNegativeInteger = createIntegerParser(0);

function parseDecimal(text: string): number {
  if (text.trim() !== '' && Number.isFinite(Number(text))) return Number(text);
  throw new InvalidArgumentError('It must be a number.');
}

/** Streams the file, so that only one page of its text is in memory at a time. */
function createResponsesOutput(responses: Responses): JobResult['outputs'][string] {
  return {
    stream: async () => generateCsvChunks((await import('@itemwise/simulation')).generateResponsePages(responses)),
  };
}

function formatUsageHint(command: string, out: string, { forms, qMatrix, hierarchy, blank }: TestDefinition): string {
  const files = Object.entries({ items: true, forms, 'q-matrix': qMatrix, hierarchy }).filter(([, value]) => value);
  const flags = files.map(([name]) => `--${name} ${join(out, `${name}.csv`)}`);
  if (blank) flags.push(`--blank ${blank}`);
  return `  Try: itemwise ${command} ${join(out, 'responses.csv')} ${flags.join(' ')}`;
}

async function simulateAbilities({ out, settings, calibration, ...flags }: SimulateFlags): Promise<JobResult> {
  const { describeSimulation, simulate, createTruthOutputs } = await import('@itemwise/simulation');
  const simulation = simulate({
    ...(settings !== undefined && (await readJson(settings, z.looseObject({})))),
    ...(calibration !== undefined && { calibration: await readCalibration(calibration) }),
    ...flags,
  });
  return {
    outputs: { 'responses.csv': createResponsesOutput(simulation.responses), ...createTruthOutputs(simulation) },
    summary: [describeSimulation(simulation), formatUsageHint('calibrate', out, simulation.definition)],
  };
}

async function simulateProfiles({
  out,
  attributes,
  qMatrix,
  hierarchy,
  itemsFile,
  ...flags
}: ProfileFlags): Promise<JobResult> {
  const { describeSimulation, simulateDiagnosis } = await import('@itemwise/simulation');
  if (hierarchy !== undefined && qMatrix === undefined)
    throw new InputError({ code: 'hierarchy-option-needs-q-matrix' });
  if (itemsFile !== undefined && qMatrix === undefined) throw new InputError({ code: 'q-matrix-required' });
  const design = await readDefinition({ items: itemsFile, qMatrix, hierarchy });
  const simulation = simulateDiagnosis({
    ...flags,
    topLevels: attributes,
    qMatrix: design.qMatrix,
    hierarchy: design.hierarchy,
    itemDefinitions: design.items,
  });
  const { responses, definition, truth } = simulation;
  return {
    outputs: {
      'responses.csv': createResponsesOutput(responses),
      ...definitionOutputs(definition),
      'true-profiles.csv': { table: truth },
    },
    summary: [describeSimulation(simulation), formatUsageHint('diagnose', out, definition)],
  };
}

function createProfileOptions(): Option[] {
  return [
    new Option('--attributes <list>', "each attribute's top level, such as 1,2,4").argParser(
      createListParser(parseNonNegativeInteger),
    ),
    new Option('--q-matrix <file>', 'your own design instead').conflicts(['attributes', 'items', 'mostNeeds']),
    new Option('--hierarchy <file>', 'the prerequisites in your own design').conflicts('structure'),
    new Option('--items-file <file>', 'the format and key of the items that have option rows in your own design'),
    new Option(
      '--q-rows <kind>',
      'a Q row for each item, single-choice option, multi-mark option or step; item unless stated',
    ).choices(['item', 'single-choice', 'multi-mark', 'step']),
    new Option('--structure <name>', 'independent, linear, convergent or divergent; independent unless stated'),
    new Option('--most-needs <n>', 'the most attributes that an item needs').argParser(parseNonNegativeInteger),
    new Option(
      '--rule <name>',
      'additive, conjunctive, disjunctive, main-effects, saturated or mixed; additive unless stated',
    ),
    new Option('--population <name>', 'normal, higher-order or uniform; normal unless stated'),
    new Option('--slippage <share>', 'the chance that a response is not the ideal one; 0.2 unless stated').argParser(
      parseDecimal,
    ),
    new Option('--noise <rule>', 'how responses slip: near, uniform, attribute or person; near unless stated'),
  ].map((option) => option.conflicts(ABILITY_FLAGS));
}

export function addSimulationCommands(program: Command): void {
  const command = program
    .command('simulate')
    .description('make responses with known truth')
    .option('--out <directory>', 'where the output files go', 'simulated')
    .option('--examinees <n>', '1000 unless stated', parseNonNegativeInteger)
    .option('--seed <n>', 'the same seed gives the same data; 1 unless stated', parseNonNegativeInteger)
    .option('--settings <file>', 'settings as JSON, which can also describe groups and DIF')
    .optionsGroup('Items (lists go between commas, and are dealt to the items in turn):')
    .option('--items <n>', 'how many; 20 unless stated', parseNonNegativeInteger)
    .option(
      '--model <list>',
      'graded, gpcm, pcm, 3pl, single, subset, elimination, choose or true-false; graded unless stated',
      createListParser(String),
    )
    .option('--categories <list>', 'of scored items; 4 unless stated', createListParser(parseNonNegativeInteger))
    .option('--options <list>', 'of marked items; 4 unless stated', createListParser(parseNonNegativeInteger))
    .addOption(createSwitchOption('--option-pairs', "pair terms in marked items' model; on unless stated"))
    .addOption(
      new Option('--calibration <file>', 'use its items and parameters instead').conflicts([
        'items',
        ...NEW_ITEM_FLAGS,
      ]),
    )
    .optionsGroup('Examinees:')
    .option('--mean <x>', 'of ability; 0 unless stated', parseDecimal)
    .option('--sd <x>', 'of ability; 1 unless stated', parseDecimal)
    .option('--blanks <share>', 'the chance of omitting an item, from 0 to 1', parseDecimal)
    .option('--forms <n>', 'forms to split the items into', parseNonNegativeInteger)
    .option('--common-items <n>', 'items on every form; a fifth unless stated', parseNonNegativeInteger)
    .option('--items-each <n>', 'give each examinee this many items, at random', parseNonNegativeInteger)
    .optionsGroup('Skill profiles, in place of abilities:');
  const profileOptions = createProfileOptions();
  for (const option of profileOptions) command.addOption(option);
  command.action((flags: SimulateFlags & ProfileFlags) => {
    const profiles = profileOptions.some((option) => option.attributeName() in flags);
    return runJob(flags, () => (profiles ? simulateProfiles(flags) : simulateAbilities(flags)));
  });
}

function addRecoveryOptions(command: Command, items: number): Command {
  return command
    .option('--replications <n>', 'data sets for each model; 100 unless stated', parseNonNegativeInteger)
    .option('--mcmc-replications <n>', 'how many of them MCMC also fits; 10 unless stated', parseNonNegativeInteger)
    .option('--examinees <n>', 'in each calibration; 1000 unless stated', parseNonNegativeInteger)
    .option('--items <n>', `${items} unless stated`, parseNonNegativeInteger)
    .option('--chains <n>', 'MCMC chains; 2 unless stated', parseNonNegativeInteger)
    .option('--draws <n>', 'draws kept from each chain; 1000 unless stated', parseNonNegativeInteger)
    .option('--seed <n>', 'the same seed gives the same result; 1 unless stated', parseNonNegativeInteger);
}

export function addOptionStudies(study: Command): void {
  const scores = addRecoveryOptions(study.command('option-scores'), 20)
    .description('the option model: parameter recovery, and the weighted Hamming distance beside other scores')
    .option('--formats <list>', 'between commas; all five unless stated', createListParser(String))
    .option('--options <n>', 'of each item; 4 unless stated', parseNonNegativeInteger)
    .addOption(createSwitchOption('--option-pairs', 'pair terms in the data and the model; off unless stated'));
  addJobOptions(scores).action((flags: OptionScoresStudyOptions & JobFlags) =>
    runJob(flags, async (control) => {
      const { describeOptionScoresStudy, createOptionScoresStudyOutputs, studyOptionScores } =
        await import('@itemwise/simulation');
      const result = await studyOptionScores({ ...flags, ...control });
      return { outputs: createOptionScoresStudyOutputs(result), summary: [describeOptionScoresStudy(result)] };
    }),
  );

  const coverage = addRecoveryOptions(study.command('coverage'), 10)
    .description('how often 95% intervals from EM and from MCMC hold the true parameters')
    .option('--models <list>', 'models and formats, between commas; all nine unless stated', createListParser(String))
    .option(
      '--guesses <kind>',
      "3pl items' true guesses: usual (0.10 to 0.25) unless stated, or drawn from their prior",
    );
  addJobOptions(coverage).action((flags: CoverageStudyOptions & JobFlags) =>
    runJob(flags, async (control) => {
      const { createCoverageStudyOutputs, describeCoverageStudy, studyCoverage } = await import('@itemwise/simulation');
      const result = await studyCoverage({ ...flags, ...control });
      return { outputs: createCoverageStudyOutputs(result), summary: [describeCoverageStudy(result)] };
    }),
  );
}
