import { CLASSIFIERS } from '@itemwise/schemas';
import type {
  ClassifierStudyOptions,
  OptionStudyOptions,
  RuleStudyOptions,
  ValidationStudyOptions,
} from '@itemwise/simulation';
import type { Command } from 'commander';
import { addJobOptions, type JobFlags, runJob } from '../job';
import { addInputOptions, addModelOptions, createIntegerParser, createListParser } from '../options';
import { addDesignOptions, type DiagnosisFlags, readDiagnosisInputs } from './diagnosis-options';

function addReplicationOptions(command: Command, replications: number): Command {
  return command
    .option('--replications <n>', `data sets for each condition; ${replications} unless stated`, createIntegerParser(2))
    .option('--examinees <n>', "in place of the study's own number", createIntegerParser(1))
    .option('--noise <rule>', 'how responses slip: near, uniform, attribute or person; near unless stated')
    .option('--seed <n>', 'the same seed gives the same result; 1 unless stated', createIntegerParser(0));
}

export function addDiagnosisStudies(study: Command): void {
  const comparisons = [
    ['gdd-p', 'studyGddP', "the GDD-P paper's Studies 1, 2 and 3, for each classifier"],
    ['dina', 'studyDina', 'GDD, DINA, rule space and the attribute hierarchy method on DINA data'],
  ] as const;
  for (const [name, functionName, description] of comparisons) {
    const command = addReplicationOptions(study.command(name).description(description), 30).option(
      '--classifiers <list>',
      `some of ${CLASSIFIERS.join(', ')}, between commas; all unless stated`,
      (text) => text.split(',').map((part) => part.trim()),
    );
    addJobOptions(command).action((flags: ClassifierStudyOptions & JobFlags) =>
      runJob(flags, async (control) => {
        const simulation = await import('@itemwise/simulation');
        const result = await simulation[functionName]({ ...flags, ...control });
        return {
          outputs: simulation.createClassifierStudyOutputs(result),
          summary: [simulation.describeClassifierStudy(result)],
        };
      }),
    );
  }

  const rules = addReplicationOptions(
    study.command('rules').description('the default diagnosis beside the true rules, GDD-P and the Bayes classifier'),
    10,
  ).option('--conditions <set>', "rules (data from each rule), paper (the GDD-P paper's) or all; all unless stated");
  addJobOptions(rules).action((flags: RuleStudyOptions & JobFlags) =>
    runJob(flags, async (control) => {
      const { createRuleStudyOutputs, describeRuleStudy, studyRules } = await import('@itemwise/simulation');
      const result = await studyRules({ ...flags, ...control });
      return { outputs: createRuleStudyOutputs(result), summary: [describeRuleStudy(result)] };
    }),
  );

  const options = addReplicationOptions(
    study
      .command('options')
      .description('how many errors diagnosis option by option saves against right/wrong scoring'),
    10,
  ).option('--wrong-rows <list>', 'shares of wrong option rows; 0,0.1,0.25 unless stated', createListParser(Number));
  addJobOptions(options).action((flags: OptionStudyOptions & JobFlags) =>
    runJob(flags, async (control) => {
      const { createOptionStudyOutputs, describeOptionStudy, studyOptions } = await import('@itemwise/simulation');
      const result = await studyOptions({ ...flags, ...control });
      return { outputs: createOptionStudyOutputs(result), summary: [describeOptionStudy(result)] };
    }),
  );

  const validation = addReplicationOptions(
    study.command('q-matrix').description('how many false Q entries validation finds'),
    10,
  ).option('--falsified <share>', 'of the entries, from 0 to 0.5; 0.05 unless stated', Number);
  addJobOptions(validation).action((flags: ValidationStudyOptions & JobFlags) =>
    runJob(flags, async (control) => {
      const { describeValidationStudy, studyQMatrix } = await import('@itemwise/simulation');
      const result = await studyQMatrix({ ...flags, ...control });
      return { outputs: { 'study.json': { json: result } }, summary: [describeValidationStudy(result)] };
    }),
  );

  const halves = study
    .command('halves')
    .description('how well two halves of your own test agree, under the likelihood classifier and GDD-P')
    .argument('<responses>', 'a CSV or xlsx file, wide or long')
    .option('--splits <n>', 'random splits to average over; 30 unless stated', createIntegerParser(1));
  addJobOptions(addModelOptions(addDesignOptions(addInputOptions(halves), { required: true }))).action(
    (path: string, flags: DiagnosisFlags & JobFlags) =>
      runJob(flags, async (control) => {
        const { describeHalvesStudy, studyHalves } = await import('@itemwise/simulation');
        const { responses, definition, options } = await readDiagnosisInputs(path, flags, control);
        const result = await studyHalves(responses, definition, options);
        return { outputs: { 'study.json': { json: result } }, summary: [describeHalvesStudy(result)] };
      }),
  );
}
