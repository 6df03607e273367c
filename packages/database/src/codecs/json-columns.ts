// A parser for each JSON column. Parsing gives a field that a later release has added its default.
import {
  type Adjudication,
  adjudicationSchema,
  type AssessmentDefinition,
  assessmentDefinitionSchema,
  cutAccuracySchema,
  DEFINITION_FORMAT_VERSION,
  type Fault,
  faultSchema,
  type GroupSummary,
  groupSummarySchema,
  type RunFlag,
  runFlagSchema,
  type RunSummary,
  runSummarySchema,
  upgradeStoredDefinition,
} from '@itemwise/schemas';
import * as z from 'zod';
import { parseStoredText, parseStoredValue } from './stored-values';

const storedDefinitionSchema = z.preprocess(upgradeStoredDefinition, assessmentDefinitionSchema);
const adjudicationsSchema = adjudicationSchema.array();
const flagsSchema = runFlagSchema.array();
const faultsSchema = faultSchema.array().nullable();
const groupFiguresSchema = groupSummarySchema.omit({ value: true });
/** Format 1 has null accuracies if an examinee's WLE had no standard error. Those cuts are read as having none. */
const storedSummarySchema = runSummarySchema.extend({
  cutAccuracy: z
    .array(z.union([cutAccuracySchema, z.object({ accuracy: z.null() })]))
    .transform((cuts) => cuts.filter((cut) => cut.accuracy !== null)),
});

export function serializeDefinition(definition: AssessmentDefinition): string {
  return JSON.stringify({ formatVersion: DEFINITION_FORMAT_VERSION, ...definition });
}

export function parseDefinition(text: string): AssessmentDefinition {
  return parseStoredText(storedDefinitionSchema, text, 'Version.definition');
}

export function parseAdjudications(value: unknown): Adjudication[] {
  return parseStoredValue(adjudicationsSchema, value, 'Version.changes');
}

export function parseRunFlags(value: unknown): RunFlag[] {
  return parseStoredValue(flagsSchema, value, 'Run.flags');
}

export function parseRunFaults(value: unknown): Fault[] | null {
  return parseStoredValue(faultsSchema, value, 'Run.faults');
}

export function parseRunSummary(value: unknown): RunSummary {
  return parseStoredValue(storedSummarySchema, value, 'Run.summary');
}

export function parseGroupFigures(value: unknown): Omit<GroupSummary, 'value'> {
  return parseStoredValue(groupFiguresSchema, value, 'GroupSummary.figures');
}
