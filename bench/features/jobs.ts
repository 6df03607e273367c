// Each job through the library and through the command, from reading the input to writing the output files.
import { join } from 'node:path';
import type { AssessmentDefinitionInput } from '@itemwise/schemas';
import type { LibraryOperation } from '../measure';
import type { Dataset } from './datasets';

export interface JobInput extends Dataset {
  /** As the assessment's definition states them. */
  settings: AssessmentDefinitionInput;
  outputDirectory: string;
}

export interface Job {
  runLibrary: LibraryOperation<JobInput>;
  /** The arguments of each command, in order, without `--out`. */
  listCommands(input: JobInput): string[][];
}

function listInputArgs({ responses, definitionFiles: { items, forms, qMatrix }, itemBank }: Dataset): string[] {
  const options = Object.entries({ '--items': items, '--forms': forms, '--q-matrix': qMatrix, '--anchors': itemBank });
  return [responses, ...options.flatMap(([option, path]) => (path ? [option, path] : []))];
}

/** Calibrates and scores. With `groups`, it also writes the reports. */
export const SCORING_JOB: Job = {
  runLibrary: (itemwise, timed, { responses: path, definitionFiles, itemBank, settings, outputDirectory }) =>
    timed(async () => {
      const { cuts, groups: [group] = [] } = settings;
      const responses = await itemwise.readResponses(path, await itemwise.readDefinition(definitionFiles));
      const anchors = itemBank ? await itemwise.readCalibration(itemBank) : undefined;
      const result = await itemwise.calibrate(responses, { anchors, cuts });
      const { calibration } = result;
      const scores = await itemwise.score(responses, calibration);
      const report = group && (await itemwise.prepareReport(responses, { calibration, scores }, { group }));
      await itemwise.writeOutputs(outputDirectory, {
        ...itemwise.calibrationOutputs(result),
        ...itemwise.scoreOutputs(scores),
        ...(report && (await itemwise.reportOutputs(report))),
      });
    }),
  listCommands(input) {
    const { cuts = [], groups: [group] = [] } = input.settings;
    const calibration = join(input.outputDirectory, 'calibration.json');
    return [
      ['calibrate', ...listInputArgs(input), ...cuts.flatMap(({ level, score }) => ['--cut', `${level}=${score}`])],
      ['score', input.responses, '--calibration', calibration, ...(group ? ['--report', '--group', group] : [])],
    ];
  },
};

export const SURVEY_JOB: Job = {
  runLibrary: (itemwise, timed, { responses: path, definitionFiles, settings, outputDirectory }) =>
    timed(async () => {
      const responses = await itemwise.readResponses(path, await itemwise.readDefinition(definitionFiles));
      const result = await itemwise.estimate(responses, settings.survey);
      await itemwise.writeOutputs(outputDirectory, itemwise.createSurveyOutputs(result));
    }),
  listCommands: (input) => [['estimate', ...listInputArgs(input), '--group', `${input.settings.survey?.group}`]],
};

export const DIAGNOSIS_JOB: Job = {
  runLibrary: (itemwise, timed, { responses: path, definitionFiles, outputDirectory }) =>
    timed(async () => {
      const definition = await itemwise.readDefinition(definitionFiles);
      const result = await itemwise.diagnose(await itemwise.readResponses(path, definition), definition);
      await itemwise.writeOutputs(outputDirectory, itemwise.diagnosisOutputs(result));
    }),
  listCommands: (input) => [['diagnose', ...listInputArgs(input)]],
};
