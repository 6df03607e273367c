import { computeDifficulty, EXACT_MATCH_SLOPE } from '@itemwise/model';
import {
  type CalibratedItem,
  type Calibration,
  type Estimate,
  createTable,
  formatCount,
  formatMessage,
  listWarnings,
  type MessageContext,
  type Outputs,
  type OutputTable,
} from '@itemwise/schemas';
import { createItemBankTable } from '../linking/bank-table';
import { createPopulationsTable, describePopulations } from '../populations/outputs';
import { createPredictiveChecksTable, describePosterior } from '../posterior/outputs';
import { createScoreTableOutputs } from '../scoring/score-table';
import { createDomainOutputs, describeDomains } from '../scoring/subscores';
import type { CalibrationResult } from './calibrate';

/** The item's parameters, and then its difficulty `b` if its model has one. */
function listReportedParameters(item: CalibratedItem): Estimate[] {
  const estimate = computeDifficulty(item, item.parameters);
  if (estimate === undefined) return item.parameters;
  return [...item.parameters, { name: 'b', estimate, se: item.difficultySe, held: item.parameters[1].held }];
}

function createParametersTable({ items, posterior }: Calibration): OutputTable {
  const rows = items.flatMap((item) =>
    listReportedParameters(item).map((parameter) => ({ item: item.name, ...parameter })),
  );
  return createTable(rows, {
    item: (row) => row.item,
    parameter: (row) => row.name,
    estimate: (row) => row.estimate,
    se: (row) => row.se,
    ...(posterior && {
      ess_bulk: (row) => row.essBulk,
      rhat: (row) => row.rhat,
      ess_tail: (row) => row.essTail,
      lower: (row) => row.lower,
      upper: (row) => row.upper,
    }),
    held: (row) => row.held,
  });
}

export function calibrationOutputs({ calibration, draws }: CalibrationResult): Outputs {
  return {
    'calibration.json': { json: calibration },
    'parameters.csv': { table: createParametersTable(calibration) },
    'item-bank.csv': { table: createItemBankTable(calibration) },
    'populations.csv': { table: createPopulationsTable(calibration) },
    ...createScoreTableOutputs(calibration),
    ...createDomainOutputs(calibration.domainModel),
    ...(calibration.posterior && {
      'predictive-checks.csv': { table: createPredictiveChecksTable(calibration.posterior) },
    }),
    ...(draws && { 'draws.csv': { table: draws } }),
  };
}

/** Returns a plain-text summary of the calibration. `context` determines how warnings name settings. */
export function describeCalibration({ calibration }: CalibrationResult, context?: MessageContext): string {
  const { examinees, converged, iterations, logLikelihood, population, link, settings } = calibration;
  const items = calibration.items.filter(({ parameters }) => parameters.length > 0);
  const models = items.map((item) => item.model ?? 'option');
  const modelCounts = [...new Set(models)].map(
    (model) => `${models.filter((other) => other === model).length} ${model}`,
  );
  const heldSlopeCount = items
    .flatMap(({ parameters }) => parameters)
    .filter((parameter) => parameter.held === 'key' && parameter.name !== EXACT_MATCH_SLOPE).length;
  const methodSummary =
    settings.method === 'em'
      ? `in ${formatCount(iterations, 'iteration')}`
      : `with ${formatCount(settings.chains, 'chain')} of ${formatCount(settings.draws, 'draw')}`;
  const lines = [
    `Calibrated ${formatCount(items.length, 'item')} (${modelCounts.join(', ')}) on ${formatCount(examinees, 'examinee')}.`,
    `  ${converged ? 'Converged' : 'Not converged'} ${methodSummary}. Log-likelihood ${logLikelihood.toFixed(2)}.`,
    link &&
      `  Linked through ${formatCount(link.anchors.length, 'anchor')}: the group's mean is ${population.mean.toFixed(3)}, and its SD ${population.sd.toFixed(3)}.`,
    calibration.populations && `  ${describePopulations(calibration.populations)}`,
    heldSlopeCount > 0 &&
      `  ${formatCount(heldSlopeCount, 'slope')} would go against the key, and ${heldSlopeCount === 1 ? 'is' : 'are'} held at ${settings.priors === 'hierarchical' ? 'the smallest slope that follows it' : '0'}.`,
    calibration.posterior && `  ${describePosterior(calibration.posterior)}`,
    calibration.domainModel && `  ${describeDomains(calibration.domainModel)}`,
    ...listWarnings(calibration).map((warning) => `  Warning: ${formatMessage(warning, context)}`),
  ];
  return lines.filter(Boolean).join('\n');
}
