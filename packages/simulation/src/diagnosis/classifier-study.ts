import * as z from 'zod';
import { alignColumns } from '@itemwise/classification';
import { mean, variance } from '@itemwise/numerics';
import { type Classifier, CLASSIFIERS, type Control, createTable, type Outputs, parseInput } from '@itemwise/schemas';
import { createDinaConditions, createPaperConditions, type StudyCondition } from './conditions';
import { replicationSettingsSchema, runReplications } from './run-replications';
import { type ClassifierResult, classifyReplication } from './replication';

export const classifierStudySchema = replicationSettingsSchema.extend({
  classifiers: z
    .array(z.enum(CLASSIFIERS))
    .min(1)
    .default([...CLASSIFIERS]),
});
export type ClassifierStudyOptions = z.input<typeof classifierStudySchema> & Control;

/** Means over replications, with Monte Carlo standard errors. */
export interface ClassifierAccuracy extends ClassifierResult {
  classifier: Classifier;
  cpcrSe: number;
  aamrSe: number;
}

export interface ClassifierStudy {
  settings: z.output<typeof classifierStudySchema>;
  conditions: (Omit<StudyCondition, 'data'> & { results: ClassifierAccuracy[] })[];
  /** Over all conditions. */
  classifiers: {
    classifier: Classifier;
    /** Proportion of examinees with a misclassified profile. */
    errors: number;
    /** The mean and the largest absolute difference between estimated accuracy and CPCR. */
    meanEstimateGap: number;
    largestEstimateGap: number;
  }[];
  /** The absolute difference between GDD-P's CPCR and the paper's. */
  publishedGap?: { mean: number; largest: number };
}

async function studyClassifiers(design: StudyCondition[], options: ClassifierStudyOptions): Promise<ClassifierStudy> {
  const settings = parseInput(classifierStudySchema, options, 'settings');
  const { classifiers } = settings;
  const job = { name: 'classifyReplication', run: classifyReplication, extra: { classifiers } } as const;
  const replications = await runReplications(job, design, settings, options);
  const conditions = design.map(({ data, ...condition }, c) => ({
    ...condition,
    results: classifiers.map((classifier, m): ClassifierAccuracy => {
      const [cpcr, aamr, estimated] = (['cpcr', 'aamr', 'estimated'] as const).map((name) =>
        replications[c].map((row) => row[m][name]),
      );
      const computeStandardError = (values: number[]): number => Math.sqrt(variance(values) / values.length);
      return {
        classifier,
        cpcr: mean(cpcr),
        cpcrSe: computeStandardError(cpcr),
        aamr: mean(aamr),
        aamrSe: computeStandardError(aamr),
        estimated: mean(estimated),
      };
    }),
  }));
  const differences = conditions.flatMap(({ published, results }) => {
    const gdd = results.find(({ classifier }) => classifier === 'gdd');
    return published && gdd ? Math.abs(gdd.cpcr - published.cpcr) : [];
  });
  return {
    settings,
    conditions,
    classifiers: classifiers.map((classifier, m) => {
      const estimateErrors = conditions.map(({ results }) => Math.abs(results[m].estimated - results[m].cpcr));
      const errors = 1 - mean(conditions.map(({ results }) => results[m].cpcr));
      return {
        classifier,
        errors,
        meanEstimateGap: mean(estimateErrors),
        largestEstimateGap: Math.max(...estimateErrors),
      };
    }),
    publishedGap: differences.length > 0 ? { mean: mean(differences), largest: Math.max(...differences) } : undefined,
  };
}

/** Studies 1, 2 and 3 of the GDD-P paper, for each classifier. */
export async function studyGddP(options: ClassifierStudyOptions = {}): Promise<ClassifierStudy> {
  return studyClassifiers(createPaperConditions(), options);
}

/** The classifiers on DINA data, where GDD-P is GDD. */
export async function studyDina(options: ClassifierStudyOptions = {}): Promise<ClassifierStudy> {
  return studyClassifiers(createDinaConditions(), options);
}

export function createClassifierStudyOutputs(study: ClassifierStudy): Outputs {
  const rows = study.conditions.flatMap(({ results, ...condition }) =>
    results.map((result) => ({ ...condition, ...result })),
  );
  const table = createTable(rows, {
    study: (row) => row.study,
    structure: (row) => row.structure,
    slippage: (row) => row.slippage,
    classifier: (row) => row.classifier,
    cpcr: (row) => row.cpcr,
    cpcr_se: (row) => row.cpcrSe,
    aamr: (row) => row.aamr,
    aamr_se: (row) => row.aamrSe,
    estimated_cpcr: (row) => row.estimated,
    published_gdd_cpcr: (row) => row.published?.cpcr,
    published_gdd_aamr: (row) => row.published?.aamr,
  });
  return { 'study.csv': { table }, 'study.json': { json: study } };
}

export function describeClassifierStudy({ settings, conditions, classifiers, publishedGap }: ClassifierStudy): string {
  const hasPublishedValues = conditions.some(({ published }) => published);
  const formatTable = (name: 'cpcr' | 'aamr'): string[] => [
    `${name.toUpperCase()}: the mean of ${settings.replications} replications (Monte Carlo standard error)`,
    alignColumns(
      [
        ['Study', 'Structure', 'Slippage', ...(hasPublishedValues ? ['Published'] : []), ...settings.classifiers],
        ...conditions.map(({ study, structure, slippage, published, results }) => [
          study,
          structure,
          `${Math.round(100 * slippage)}%`,
          ...(hasPublishedValues ? [published?.[name]?.toFixed(4) ?? '–'] : []),
          ...results.map((result) => `${result[name].toFixed(4)} (${result[`${name}Se`].toFixed(4)})`),
        ]),
      ],
      2,
    ),
    '',
  ];
  const gddErrors = classifiers.find(({ classifier }) => classifier === 'gdd')?.errors;
  return [
    ...formatTable('cpcr'),
    ...formatTable('aamr'),
    alignColumns([
      ['Classifier', 'Wrong profiles', "× GDD-P's", 'Estimated accuracy is off by', 'at most'],
      ...classifiers.map(({ classifier, errors, meanEstimateGap, largestEstimateGap }) => [
        classifier,
        `${(100 * errors).toFixed(2)}%`,
        gddErrors ? (errors / gddErrors).toFixed(3) : '–',
        meanEstimateGap.toFixed(4),
        largestEstimateGap.toFixed(4),
      ]),
    ]),
    ...(publishedGap
      ? [
          `GDD-P's CPCR is ${publishedGap.mean.toFixed(4)} from the published value on average, and ` +
            `${publishedGap.largest.toFixed(4)} at most. The rule that makes the responses is our reconstruction.`,
        ]
      : []),
  ].join('\n');
}
