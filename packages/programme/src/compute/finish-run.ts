import { createHash } from 'node:crypto';
import { createDiagnosisSummaryOutputs, describeDiagnosis } from '@itemwise/classification';
import { createScoreTableOutputs, describeReportingRules, resolveReportingRules } from '@itemwise/estimation';
import {
  applyDefinitionRules,
  type BatchResults,
  createSummaryPlan,
  type ScoringBasis,
  summarizeResults,
} from '@itemwise/pipeline';
import {
  COMMAND_CONTEXT,
  type Calibration,
  calibrationSchema,
  type Control,
  type Grouping,
  listNestedColumns,
  type Outputs,
  type ReportData,
  type RunSummary,
  type TestReview,
} from '@itemwise/schemas';
import { type ResultPart, unpackResults } from '@itemwise/database';
import type { StoredResponses } from '../batches/stored-responses';
import { applyHolds, type Holds } from '../results/holds';
import { type Artefacts, encodeJsonArtefacts, RUN_FILE_PREFIX } from '../runs/artefacts';
import { serializeForDigest } from './digest';
import { createFileArtefacts } from './file-artefacts';
import { GroupIndexBuilder, type IndexedGroup } from './group-index';
import { computeSurveyFiles } from './survey-files';

export interface FinishInput {
  basis: ScoringBasis;
  /** Present if the run needs population estimates. */
  stored?: StoredResponses;
  holds: Holds;
  changes: RunSummary['changes'];
  fitDescription: string;
  /** Absent for a run that needs no report. */
  report?: { title: string; review?: TestReview };
}

export interface FinishOutput {
  summary: RunSummary;
  groups: IndexedGroup[];
  digest: string;
  artefacts: Artefacts;
}

/** A report prints inner groups beside the totals of those that contain them, so it hides the disclosive ones. */
function suppressInnerGroups(groupings: Grouping[], indexedGroups: IndexedGroup[]): Grouping[] {
  const indexedByColumn = Map.groupBy(indexedGroups, ({ column }) => column);
  return groupings.map(({ column, groups }) => ({
    column,
    groups: groups.map((group, position) =>
      group.parents && indexedByColumn.get(column)?.[position].disclosive ? { ...group, figures: null } : group,
    ),
  }));
}

/** If the run's rules differ from those that were saved when it was calibrated: the files that replace the stale ones. */
function createRuleOutputs(saved: Calibration, current: Calibration): Outputs {
  const [savedJson, json] = [saved, current].map((value) => JSON.stringify(calibrationSchema.parse(value)));
  if (savedJson === json) return {};
  return { 'calibration.json': { json: calibrationSchema.parse(current) }, ...createScoreTableOutputs(current) };
}

async function renderReports(data: ReportData): Promise<Outputs> {
  const { reportOutputs } = await import('@itemwise/reports');
  return reportOutputs(data);
}

/** Runs `summarizeResults` on a run's stored parts, and encodes the summary, the reports and the digest. */
export async function finishRun(
  { basis, stored, holds, changes, fitDescription, report }: FinishInput,
  { signal }: Control,
  partPages: Iterable<ResultPart[]> | AsyncIterable<ResultPart[]>,
): Promise<FinishOutput> {
  const hash = createHash('sha256').update(serializeForDigest(basis));
  const nestedColumns = listNestedColumns(basis.definition);
  const groupIndex = new GroupIndexBuilder(basis.definition.groups, nestedColumns);
  async function* readBatches(): AsyncGenerator<Partial<BatchResults>> {
    for await (const parts of partPages) {
      signal?.throwIfAborted();
      for (const { index, bytes } of parts) {
        hash.update(bytes);
        const results = applyHolds(unpackResults(bytes), holds);
        groupIndex.add(results, index);
        yield { scaled: results, scores: results.scores, profiles: results.profiles };
      }
    }
  }
  const { scaled, scoreDescription, diagnosis } = await summarizeResults(readBatches(), createSummaryPlan(basis));
  const { scores, groupings, statuses, population } = scaled;
  const calibration = applyDefinitionRules(basis);
  const survey = await computeSurveyFiles(stored, basis, holds);
  // `itemwise run` prints the description, so it names settings as the command does.
  const description = [
    fitDescription,
    scoreDescription,
    describeReportingRules(resolveReportingRules(calibration)),
    diagnosis && describeDiagnosis(diagnosis, COMMAND_CONTEXT),
    survey.description,
  ]
    .filter(Boolean)
    .join('\n');
  const groups = groupIndex.listGroups(groupings);
  const outputs = {
    ...survey.outputs,
    ...createRuleOutputs(basis.calibration, calibration),
    ...(diagnosis && createDiagnosisSummaryOutputs(diagnosis.model, diagnosis.summary)),
    ...(report &&
      (await renderReports({
        ...report,
        calibration,
        scores,
        diagnosis,
        groupings: suppressInnerGroups(groupings, groups),
      }))),
  };
  return {
    summary: {
      ...scores,
      statuses,
      population,
      groups: groupings.map(({ column, groups }) => ({
        column,
        values: groups.length,
        nested: nestedColumns.includes(column),
      })),
      changes,
    },
    groups,
    digest: hash.digest('hex'),
    artefacts: {
      ...encodeJsonArtefacts({ description, diagnosisSummary: diagnosis?.summary }),
      ...createFileArtefacts(RUN_FILE_PREFIX, outputs),
    },
  };
}
