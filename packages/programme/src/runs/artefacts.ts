import { gunzipSync } from 'node:zlib';
import {
  type Bytes,
  compressArtefact,
  type DatabaseClient,
  parseStoredText,
  readArtefact,
  type Run,
} from '@itemwise/database';
import type { ChainPlan } from '@itemwise/estimation';
import {
  type Calibration,
  calibrationSchema,
  type DiagnosisModel,
  diagnosisModelSchema,
  type DiagnosisSummary,
  diagnosisSummarySchema,
  type LinkingConstants,
  linkingConstantsSchema,
  type Fault,
  faultSchema,
  type ModelComparison,
  modelComparisonSchema,
  type SurveyEstimates,
  surveyEstimatesSchema,
  type TestReview,
  testReviewSchema,
  type Trace,
  traceSchema,
} from '@itemwise/schemas';
import * as z from 'zod';
import type { ScoringBasis } from '../compute/score-rows';
import { getVersionById } from '../lookup';

/** Compressed contents, by name. */
export type Artefacts = Record<string, Bytes>;

/** JSON artefacts of the calibrate task, shared by every run that reuses its calibration. */
export interface FitArtefacts {
  calibration: Calibration;
  review: TestReview;
  diagnosis: DiagnosisModel;
  comparison: ModelComparison;
  link: LinkingConstants;
  plan: ChainPlan;
  fitDescription: string;
}

/** JSON artefacts of the finish task. */
export interface SummaryArtefacts {
  diagnosisSummary: DiagnosisSummary;
  description: string;
}

type JsonArtefacts = FitArtefacts & SummaryArtefacts;

type ArtefactSchemas<Values> = { [Name in keyof Values]: z.ZodType<Values[Name]> };

/** The keys of these two tables are the artefacts' stored names, and must not change. */
const FIT_ARTEFACT_SCHEMAS: ArtefactSchemas<FitArtefacts> = {
  calibration: calibrationSchema,
  review: testReviewSchema,
  diagnosis: diagnosisModelSchema,
  comparison: modelComparisonSchema,
  link: linkingConstantsSchema,
  plan: z.object({ mode: calibrationSchema, chains: z.int() }),
  fitDescription: z.string(),
};
const SUMMARY_ARTEFACT_SCHEMAS: ArtefactSchemas<SummaryArtefacts> = {
  diagnosisSummary: diagnosisSummarySchema,
  description: z.string(),
};
const tracesSchema = z.array(traceSchema);

/** Output files are artefacts under these prefixes. */
export const FIT_FILE_PREFIX = 'fit/';
export const RUN_FILE_PREFIX = 'run/';
export const CHAIN_PREFIX = 'chain/';
/** Under `RUN_FILE_PREFIX`. */
export const SURVEY_FILES = {
  estimates: 'estimates.json',
  faults: 'estimate-faults.json',
  plausibleValues: 'plausible-values.csv',
};

export function getTracesArtefactName(item: string): string {
  return `traces/${JSON.stringify(item)}`;
}

export function encodeJsonArtefacts(values: Partial<JsonArtefacts>): Artefacts {
  const definedEntries = Object.entries(values).filter(([, value]) => value !== undefined);
  return Object.fromEntries(definedEntries.map(([name, value]) => [name, compressArtefact(JSON.stringify(value))]));
}

async function readJsonArtefact<Value>(
  db: DatabaseClient,
  runId: string,
  name: string,
  schema: z.ZodType<Value>,
): Promise<Value | undefined> {
  const bytes = await readArtefact(db, runId, name);
  return bytes && parseStoredText(schema, bytes.toString(), `artefact "${name}" of run ${runId}`);
}

export function readFitArtefact<Name extends keyof FitArtefacts>(
  db: DatabaseClient,
  run: Pick<Run, 'calibrationRunId'>,
  name: Name,
): Promise<FitArtefacts[Name] | undefined> {
  return readJsonArtefact(db, run.calibrationRunId, name, FIT_ARTEFACT_SCHEMAS[name]);
}

/** Parses one of a computation's `artefacts`, as `readFitArtefact` and `readSummaryArtefact` do once it is stored. */
export function decodeJsonArtefact<Name extends keyof JsonArtefacts>(
  artefacts: Artefacts,
  name: Name,
): JsonArtefacts[Name] | undefined {
  const schemas: ArtefactSchemas<JsonArtefacts> = { ...FIT_ARTEFACT_SCHEMAS, ...SUMMARY_ARTEFACT_SCHEMAS };
  return (
    artefacts[name] && parseStoredText(schemas[name], gunzipSync(artefacts[name]).toString(), `artefact "${name}"`)
  );
}

export function readSummaryArtefact<Name extends keyof SummaryArtefacts>(
  db: DatabaseClient,
  run: Run,
  name: Name,
): Promise<SummaryArtefacts[Name] | undefined> {
  return readJsonArtefact(db, run.id, name, SUMMARY_ARTEFACT_SCHEMAS[name]);
}

export async function readSurveyArtefacts(
  db: DatabaseClient,
  { id }: Pick<Run, 'id'>,
): Promise<{ estimates?: SurveyEstimates; faults?: Fault[] }> {
  return {
    estimates: await readJsonArtefact(db, id, RUN_FILE_PREFIX + SURVEY_FILES.estimates, surveyEstimatesSchema),
    faults: await readJsonArtefact(db, id, RUN_FILE_PREFIX + SURVEY_FILES.faults, z.array(faultSchema)),
  };
}

export function readTraces(db: DatabaseClient, run: Run, item: string): Promise<Trace[] | undefined> {
  return readJsonArtefact(db, run.calibrationRunId, getTracesArtefactName(item), tracesSchema);
}

export async function readRunCalibration(db: DatabaseClient, run: Pick<Run, 'calibrationRunId'>): Promise<Calibration> {
  const calibration = await readFitArtefact(db, run, 'calibration');
  if (!calibration) throw new Error(`Run ${run.calibrationRunId} has no calibration.`);
  return calibration;
}

export async function loadScoringBasis(
  db: DatabaseClient,
  run: Pick<Run, 'calibrationRunId' | 'versionId' | 'withheld'>,
): Promise<ScoringBasis> {
  const { definition, harmlessRunIds } = await getVersionById(db, run.versionId);
  const floors: ScoringBasis['floors'] = [];
  for (const id of harmlessRunIds) {
    const floorRun = await db.run.findUniqueOrThrow({
      where: { id },
      select: { calibrationRunId: true, versionId: true },
    });
    const { credits } = (await getVersionById(db, floorRun.versionId)).definition;
    floors.push({ calibration: await readRunCalibration(db, floorRun), credits });
  }
  return {
    definition,
    floors,
    withheld: run.withheld,
    calibration: await readRunCalibration(db, run),
    model: await readFitArtefact(db, run, 'diagnosis'),
  };
}
