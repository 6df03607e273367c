import type { DefaultsStudyOptions } from '@itemwise/simulation';
import type { Command } from 'commander';
import { addJobOptions, type JobFlags, runJob } from '../job';
import { createIntegerParser, createListParser } from '../options';

export function addDefaultsStudy(study: Command): void {
  const parseIntegers = createListParser(createIntegerParser(1));
  const parseNames = createListParser(String);
  const command = study
    .command('defaults')
    .description('the default settings against a known truth: bias, error, coverage, reliability and cut accuracy')
    .option(
      '--replications <n>',
      'data sets for each condition; 3 to 40 by sample size unless stated',
      createIntegerParser(1),
    )
    .option('--seed <n>', 'the same seed gives the same result; 1 unless stated', createIntegerParser(0))
    .optionsGroup('Conditions (lists between commas; state any to cross them in place of the standard set):')
    .option('--examinees <list>', 'from 15 to 100000; 600 unless stated', parseIntegers)
    .option('--items <list>', 'for each examinee, from 8 to 200; 30 unless stated', parseIntegers)
    .option(
      '--formats <list>',
      'right-wrong, steps, single, subset, elimination, choose, true-false or mixed; single unless stated',
      parseNames,
    )
    .option(
      '--designs <list>',
      'one-form, random-forms, unequal-groups, multistage or adaptive; one-form unless stated',
      parseNames,
    )
    .option(
      '--surveys <list>',
      'for population estimates: short-test, small-groups, linked-forms, clusters or replicates',
      parseNames,
    )
    .option(
      '--flaws <list>',
      'none, omissions, speededness, guessing, left-skew, right-skew, miskey or random-answers; none unless stated',
      parseNames,
    )
    .option('--domains <list>', 'measure the subscores of three distinct, similar or identical domains', parseNames);
  addJobOptions(command).action((flags: DefaultsStudyOptions & JobFlags) =>
    runJob(flags, async (control) => {
      const { createDefaultsStudyOutputs, describeDefaultsStudy, studyDefaults } = await import('@itemwise/simulation');
      const result = await studyDefaults({ ...flags, ...control });
      return { outputs: createDefaultsStudyOutputs(result), summary: [describeDefaultsStudy(result)] };
    }),
  );
}
