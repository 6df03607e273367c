import { deserialize, serialize } from 'node:v8';
import { calibrationOutputs, type ChainPlan, describeCalibration } from '@itemwise/estimation';
import { comparisonOutputs, describeReview, reviewOutputs } from '@itemwise/item-analysis';
import {
  adoptDomainModel,
  collectRunFlags,
  createFitPlan,
  type FitPlan,
  fitModels,
  planPosteriorChains,
  runPosteriorChain,
} from '@itemwise/pipeline';
import type { Responses } from '@itemwise/responses';
import {
  COMMAND_CONTEXT,
  type Calibration,
  calibrationSchema,
  type Control,
  createFlagKey,
  type DiagnosisModel,
  InputError,
  listWarnings,
  renderMessage,
  type RunFlag,
} from '@itemwise/schemas';
import { compressArtefact } from '@itemwise/database';
import { type Artefacts, CHAIN_PREFIX, encodeJsonArtefacts, FIT_FILE_PREFIX } from '../runs/artefacts';
import type { StoredResponses } from '../batches/stored-responses';
import { assembleResponses } from './assemble-responses';
import { checkWindowLayout } from './check-window';
import { createFileArtefacts } from './file-artefacts';
import { buildItemBank } from './item-bank';
import { resolveObservedScores } from './observed-scores';
import { createSmallWindowCalibration } from './small-window';
import { createTraceArtefacts } from './traces';
import { type AnchorInput, crossCheckLink, selectAnchors } from './window-anchors';

const MAX_DRIFTED_PROPORTION = 1 / 3;

export interface CalibrationInput extends AnchorInput {
  stored: StoredResponses;
  /** The diagnosis models of the runs of `earlier`, in the same order. `unlinkedItems` applies to them too. */
  earlierDiagnoses: DiagnosisModel[];
}

export interface CalibrationOutput {
  artefacts: Artefacts;
  converged: boolean;
  flags: RunFlag[];
}

/** A small window is scored on every released parameter, those of credited items included. */
function findSmallWindowCalibration(
  responses: Responses,
  { definition, earlier }: CalibrationInput,
): Calibration | undefined {
  return createSmallWindowCalibration(
    responses,
    buildItemBank({ uploaded: definition.anchors, earlier, unlinkedItems: [] }),
  );
}

function assembleCalibrationResponses({ stored, definition }: CalibrationInput): Responses {
  const responses = resolveObservedScores(assembleResponses(stored, definition).responses, definition);
  checkWindowLayout(responses, definition);
  return responses;
}

/** Flags a link from which at least `MAX_DRIFTED_PROPORTION` of the anchors have drifted. */
function listLinkFlags({ link }: Calibration): RunFlag[] {
  if (!link) return [];
  const releasedCount = (link.drifted ?? link.released).length;
  const anchorCount = link.released.length + link.anchors.length;
  if (releasedCount === 0 || releasedCount < MAX_DRIFTED_PROPORTION * anchorCount) return [];
  return [
    { key: 'link-doubtful', ...renderMessage({ code: 'link-doubtful', parameters: { releasedCount, anchorCount } }) },
  ];
}

/** The diagnosis step of a fit plan, linked to the released diagnoses. */
function createDiagnosisStep({ definition, earlierDiagnoses, unlinkedItems }: CalibrationInput): FitPlan['diagnosis'] {
  const { anchorItems, drift, ...calibration } = definition.calibration;
  const step = createFitPlan({ ...definition, calibration }).diagnosis;
  return step && { ...step, settings: { ...step.settings, anchorDiagnoses: earlierDiagnoses, unlinkedItems } };
}

/** Falls back to the nearest released diagnosis if the window has too few examinees for its new or changed items. */
async function diagnoseSmallWindow(
  responses: Responses,
  saved: Calibration,
  input: CalibrationInput,
  control: Control,
): Promise<DiagnosisModel | undefined> {
  const diagnosis = createDiagnosisStep(input);
  if (!diagnosis) return undefined;
  try {
    return (await fitModels(responses, { calibration: { saved }, diagnosis }, control)).diagnosis;
  } catch (error) {
    if (input.earlierDiagnoses.length === 0 || !(error instanceof InputError)) throw error;
    return input.earlierDiagnoses[0];
  }
}

/** The output for a window that is scored on released parameters. It has too few examinees for an item review. */
async function adoptCalibration(
  responses: Responses,
  saved: Calibration,
  input: CalibrationInput,
  control: Control,
): Promise<CalibrationOutput> {
  const calibration = calibrationSchema.parse(adoptDomainModel(responses, saved));
  const diagnosis = await diagnoseSmallWindow(responses, calibration, input, control);
  return {
    artefacts: {
      ...encodeJsonArtefacts({ calibration, diagnosis }),
      ...createFileArtefacts(FIT_FILE_PREFIX, calibrationOutputs({ calibration })),
    },
    converged: true,
    flags: listWarnings(calibration).map((warning) => ({ key: createFlagKey(warning), ...warning })),
  };
}

/** Finds the mode that MCMC chains start from. */
export async function planSampling(input: CalibrationInput, control: Control): Promise<Artefacts> {
  const responses = assembleCalibrationResponses(input);
  if (findSmallWindowCalibration(responses, input)) return {};
  const { definition, anchors } = selectAnchors(responses, input);
  const fitPlan = createFitPlan(definition, anchors);
  return encodeJsonArtefacts({ plan: await planPosteriorChains(responses, fitPlan, control) });
}

/** A chain's draws are stored in V8's serialisation format, because they are deleted once the chains are combined. */
export async function sampleChain(
  input: CalibrationInput & { plan: ChainPlan; chain: number },
  control: Control,
): Promise<Artefacts> {
  const { definition, plan, chain } = input;
  const responses = assembleCalibrationResponses(input);
  const draws = await runPosteriorChain(responses, createFitPlan(definition), plan, chain, control);
  return { [CHAIN_PREFIX + chain]: compressArtefact(serialize(draws)) };
}

/** Runs `fitModels` on a window's on-time responses, and encodes the results as artefacts. */
export async function calibrateWindow(
  input: CalibrationInput & { sampled?: { plan: ChainPlan; chains: Uint8Array[] } },
  control: Control,
): Promise<CalibrationOutput> {
  const responses = assembleCalibrationResponses(input);
  const adopted = findSmallWindowCalibration(responses, input);
  if (adopted) return adoptCalibration(responses, adopted, input, control);
  const sampled = input.sampled && {
    ...input.sampled,
    chains: input.sampled.chains.map((chain) => deserialize(chain)),
  };
  const { definition, anchors } = selectAnchors(responses, input);
  const fitPlan = createFitPlan(definition, anchors, sampled);
  const result = await fitModels(responses, { ...fitPlan, diagnosis: createDiagnosisStep(input) }, control);
  // Other windows' items are not copied, so that a rollback or a deletion takes them out of the bank.
  if (input.earlier.length > 0) delete result.calibration.bank;
  const { review, diagnosis, comparison } = result;
  // Parsing fixes the order of the fields, which the run's digest depends on.
  const calibration = calibrationSchema.parse(result.calibration);
  return {
    artefacts: {
      ...encodeJsonArtefacts({
        calibration,
        review,
        diagnosis,
        comparison,
        link:
          calibration.link && !input.isSelfAnchored ? await crossCheckLink(responses, calibration, control) : undefined,
        fitDescription: [describeCalibration(result, COMMAND_CONTEXT), describeReview(review, COMMAND_CONTEXT)].join(
          '\n',
        ),
      }),
      ...createFileArtefacts(FIT_FILE_PREFIX, {
        ...reviewOutputs(review),
        ...calibrationOutputs(result),
        ...(comparison && comparisonOutputs(comparison)),
      }),
      ...createTraceArtefacts(result),
    },
    converged: calibration.converged && diagnosis?.converged !== false,
    flags: [...listLinkFlags(calibration), ...collectRunFlags(calibration, review, diagnosis)],
  };
}
