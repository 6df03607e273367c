// The stored format of a result part. Each table maps a TypeScript property to its stored name, which must never
// change. A property that is renamed, added or removed fails to compile until its table follows. Add a new field as
// optional, since released parts lack it, and keep the order of the others, since runs' digests cover these bytes.
import {
  type Attribute,
  type Classification,
  CLASSIFIERS,
  type MarkScores,
  type Misconception,
  PROFILE_STATUSES,
  type Profiles,
  RESULT_STATUSES,
  SCORE_STATUSES,
  type Scores,
  scoringSettingsSchema,
  type Subscores,
} from '@itemwise/schemas';
import * as z from 'zod';
import { attachLabels, getResultLabels, type NumericResults, type ResultRows, type Unlabelled } from '../result-rows';
import {
  columnCodec,
  createJsonCodec,
  createListCodec,
  createObjectCodec,
  createOptionalCodec,
  type FieldTable,
} from './field-codecs';
import { type Bytes, type PackedArray, packValue, unpackValue } from './packing';
import { parseStoredValue } from './stored-values';

/**
 * Part p holds `PART_ROWS` rows of the window, starting at p·`PART_ROWS`. Parts are small so that a page of scattered
 * examinees reads few bytes. Part of the stored format.
 */
export const PART_ROWS = 256;

const optionalColumnCodec = createOptionalCodec(columnCodec);
const columnListCodec = createListCodec(columnCodec);

const marksCodec = createObjectCodec<MarkScores>({
  weightedHamming: ['weightedHamming', columnCodec],
  hammingTheta: ['hammingTheta', columnCodec],
  exactMatches: ['exactMatches', columnCodec],
  optionsRight: ['optionsRight', columnCodec],
  plusMinus: ['plusMinus', columnCodec],
  formulaScore: ['formulaScore', columnCodec],
  eliminationScore: ['eliminationScore', columnCodec],
});

const subscoresCodec = createObjectCodec<Subscores>({
  name: ['name', createJsonCodec(z.string())],
  rawScore: ['rawScore', columnCodec],
  theta: ['theta', columnCodec],
  se: ['se', columnCodec],
  ownTheta: ['wle', columnCodec],
  ownWeight: ['ownWeight', optionalColumnCodec],
  contrast: ['contrast', columnCodec],
});

const scoresCodec = createObjectCodec<Unlabelled<Scores>>({
  estimator: ['estimator', createJsonCodec(scoringSettingsSchema.shape.estimator.unwrap())],
  theta: ['theta', columnCodec],
  se: ['se', columnCodec],
  rawScore: ['rawScore', columnCodec],
  omitted: ['omitted', columnCodec],
  invalid: ['invalid', columnCodec],
  marks: ['marks', createOptionalCodec(marksCodec)],
  subscores: ['subscores', createOptionalCodec(createListCodec(subscoresCodec))],
});

const personFitCodec = createObjectCodec<NonNullable<ResultRows['fit']>>({
  answers: ['answers', columnCodec],
  zh: ['zh', columnCodec],
  infit: ['infit', columnCodec],
  outfit: ['outfit', columnCodec],
});

const posteriorCodec = createObjectCodec<NonNullable<ResultRows['posterior']>>({
  theta: ['theta', columnCodec],
  se: ['se', columnCodec],
});

const attributeCodec = createObjectCodec<Attribute>({
  name: ['name', createJsonCodec(z.string())],
  topLevel: ['topLevel', createJsonCodec(z.int())],
});

const classificationFields: FieldTable<Classification> = {
  classifier: ['classifier', createJsonCodec(z.enum(CLASSIFIERS))],
  lowest: ['lowest', columnListCodec],
  highest: ['highest', columnListCodec],
  reached: ['reached', createOptionalCodec(createListCodec(columnListCodec))],
  tied: ['tied', columnCodec],
  distance: ['distance', optionalColumnCodec],
  probability: ['probability', optionalColumnCodec],
};

const misconceptionCodec = createObjectCodec<Misconception>({
  name: ['name', createJsonCodec(z.string())],
  choiceCounts: ['choiceCounts', columnCodec],
});

const profilesCodec = createObjectCodec<Unlabelled<Profiles>>({
  ...classificationFields,
  attributes: ['attributes', createListCodec(attributeCodec)],
  next: ['next', columnListCodec],
  levelProbabilities: ['levelProbabilities', createOptionalCodec(createListCodec(columnListCodec))],
  comparison: ['comparison', createOptionalCodec(createObjectCodec<Classification>(classificationFields))],
  misconceptions: ['misconceptions', createOptionalCodec(createListCodec(misconceptionCodec))],
});

const numericResultsCodec = createObjectCodec<NumericResults>({
  rows: ['rows', columnCodec],
  scaleScore: ['scaleScore', columnCodec],
  scaleSe: ['scaleSe', columnCodec],
  level: ['level', columnCodec],
  fit: ['fit', createOptionalCodec(personFitCodec)],
  scores: ['scores', scoresCodec],
  profiles: ['profiles', createOptionalCodec(profilesCodec)],
  scaleLower: ['scaleLower', optionalColumnCodec],
  scaleUpper: ['scaleUpper', optionalColumnCodec],
  posterior: ['posterior', createOptionalCodec(posteriorCodec)],
});

/** A run-length encoding. A column of statuses has few runs. */
type RunLengths<Value> = [value: Value, length: number][];

function createRunLengthsSchema<Value extends string>(
  values: readonly Value[],
): z.ZodType<RunLengths<Value>, RunLengths<Value>> {
  return z.array(z.tuple([z.literal(values), z.int().positive()]));
}

const fieldsSchema = z.object({
  ids: z.array(z.string()),
  /** Each carried column's name and values. */
  carried: z.array(z.tuple([z.string(), z.array(z.string())])),
  statuses: z.object({
    status: createRunLengthsSchema(RESULT_STATUSES),
    scoreStatus: createRunLengthsSchema(SCORE_STATUSES),
    profileStatus: createRunLengthsSchema(PROFILE_STATUSES),
  }),
  /** The output of `numericResultsCodec`. */
  shape: z.unknown(),
});

function encodeRunLengths<Value>(values: Value[]): RunLengths<Value> {
  const runs: RunLengths<Value> = [];
  for (const value of values) {
    if (runs.at(-1)?.[0] === value) runs[runs.length - 1][1]++;
    else runs.push([value, 1]);
  }
  return runs;
}

function decodeRunLengths<Value>(runs: RunLengths<Value>): Value[] {
  return ([] as Value[]).concat(...runs.map(([value, length]) => new Array<Value>(length).fill(value)));
}

export function packResults(results: ResultRows): Bytes {
  const arrays: PackedArray[] = [];
  const labels = getResultLabels(results);
  const fields: z.input<typeof fieldsSchema> = {
    ids: labels.ids,
    carried: labels.carried,
    statuses: {
      status: encodeRunLengths(labels.status),
      scoreStatus: encodeRunLengths(labels.scoreStatus),
      profileStatus: encodeRunLengths(labels.profileStatus),
    },
    shape: numericResultsCodec.encode(results, arrays),
  };
  return packValue(fields, arrays);
}

export function unpackResults(bytes: Uint8Array): ResultRows {
  const { fields, arrays } = unpackValue(bytes);
  const stored = parseStoredValue(fieldsSchema, fields, 'result part');
  return attachLabels(numericResultsCodec.decode(stored.shape, arrays, 'result part'), {
    ids: stored.ids,
    carried: stored.carried,
    status: decodeRunLengths(stored.statuses.status),
    scoreStatus: decodeRunLengths(stored.statuses.scoreStatus),
    profileStatus: decodeRunLengths(stored.statuses.profileStatus),
  });
}
