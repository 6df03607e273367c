import { formatCount, formatZonedTime } from '../format';
import type { MessageCatalogue, RenderedMessage } from './types';

const QUOTA_UNITS = {
  calls: 'calls',
  streams: 'downloads and subscriptions',
  jsonBytes: 'MB of JSON',
  uploadBytes: 'MB of uploads',
};

/** Errors from programme rules, runs and the API. */
export const PROGRAMME_MESSAGES = {
  'not-found': ({ entity }: { entity: string }) => `There is no such ${entity}.`,
  'token-required': () => 'This needs a valid token or session.',
  'insufficient-role': ({ minimumRole, role }: { minimumRole: string; role: string }) =>
    `This needs the role ${minimumRole}, and the caller's is ${role}.`,
  'invalid-token': () => 'This token is unknown or revoked.',
  'token-revoked': () => 'This token has been revoked.',
  'cross-origin-session': () => "Only the service's own pages may have a session.",
  'upload-too-large': ({ maxBytes }: { maxBytes: number }) =>
    `The file is larger than ${maxBytes / 1024 ** 3} GB, which is the limit.`,
  'analysis-not-discardable': () =>
    'Only an analysis that has not succeeded, and that nothing was added to, can be discarded.',
  'stored-format-differs': ({ item, storedFormat, format }: { item: string; storedFormat: string; format: string }) =>
    `they hold item "${item}" as ${storedFormat}, not ${format}`,
  'stored-key-length-differs': ({ item, markCount }: { item: string; markCount: number }) =>
    `item "${item}" asked for ${markCount} marks, so its key must have as many`,
  'stored-setting-differs': ({ field }: { field: string }) =>
    `they were read with another setting of "${field}", so withdraw their batches, change it, and upload them again`,
  'stored-as-carried-column': ({ column }: { column: string }) =>
    `they hold "${column}" as a column to carry along, not as an item`,
  'stored-item-case-differs': ({ item }: { item: string }) => `they spell item "${item}" in another letter case`,
  'window-not-open': ({ windowName, opensAt, timeZone }: { windowName: string; opensAt: string; timeZone: string }) =>
    `"${windowName}" takes no responses until ${formatZonedTime(new Date(opensAt), timeZone)}.`,
  'correction-of-unknown-examinee': ({ examinee }: { examinee: string }) =>
    `examinee "${examinee}" is in no earlier batch, so there is nothing to correct`,
  'examinee-already-in-window': ({ examinee, batchNumber }: { examinee: string; batchNumber: number }) =>
    `examinee "${examinee}" is already in batch ${batchNumber}; to replace their responses, send a correction`,
  'window-row-limit': ({ maxRows }: { maxRows: number }) =>
    `a window holds at most ${formatCount(maxRows, 'examinee')}, corrections included`,
  'release-needs-succeeded-run': () => 'Only a run that succeeded can be released.',
  'release-of-preview': () => 'A preview cannot be released. Apply its changes, and release the run that follows.',
  'run-already-released': () => 'This run is the one in force already.',
  'release-on-other-scale': () =>
    "This run is not on the scale of the assessment's released windows, as it began before they were released. Release a run that began since.",
  'release-not-converged': (_, { frontEnd }) =>
    `This run did not converge.${frontEnd === 'portal' ? '' : ' To release it all the same, set despiteNoConvergence.'}`,
  'release-not-active': () => 'Only the release in force can be rolled back.',
  'unknown-flag': ({ key }: { key: string }) => `This run raised no flag "${key}".`,
  'unknown-performance-level': ({ level, levels }: { level: string; levels: string[] }) =>
    `There is no level "${level}". The levels are: ${levels.join(', ') || 'none'}.`,
  'run-has-no-baseline': () => "This is the window's first run, so it has nothing to differ from.",
  'file-forbidden-to-viewers': () => 'Viewers may download results.csv and results.xlsx only.',
  'single-examinee-required': () => 'Give the responses of one examinee.',
  'run-has-no-results': ({ state }: { state: string }) => `This run has no results, as its state is "${state}".`,
  'window-not-released': ({ windowName }: { windowName: string }) => `"${windowName}" has no released results.`,
  'ambiguous-result-source': () => 'Give either windowId, for its released results, or runId.',
  'run-not-released': () => 'Viewers see released results only.',
  'unknown-summary-column': ({ column, columns }: { column: string; columns: string[] }) =>
    `These results are not summarised by "${column}". Their groups are: ${columns.join(', ') || 'none'}.`,
  'run-inputs-erased': () =>
    'This run can no longer be repeated: an examinee or a window that it used has been erased. Start a new run.',
  'run-already-ended': () => 'This run has already ended.',
  'run-not-retryable': () => 'Only a run that failed or was cancelled can be retried.',
  'run-not-repeatable': () => 'Only a run that succeeded, and was not a preview, can be repeated.',
  'window-has-no-responses': ({ windowName }: { windowName: string }) => `"${windowName}" has no responses yet.`,
  'scored-item-has-no-key': ({ item }: { item: string }) =>
    `Item "${item}" came already scored, and has no key. Send a correction with its new scores.`,
  'accept-answer-needs-single-choice': ({ item, format }: { item: string; format: string }) =>
    `Only a single-choice item can accept a second answer, and "${item}" is ${format}.`,
  'adjudicated-item-unknown': ({ item }: { item: string }) => `The test has no item "${item}".`,
  'adjudication-has-no-effect': ({ item }: { item: string }) => `This would leave item "${item}" as it is.`,
  'result-not-withheld': ({ examinee }: { examinee: string }) => `The result of "${examinee}" is not withheld.`,
  'result-already-withheld': ({ examinee }: { examinee: string }) => `The result of "${examinee}" is withheld already.`,
  'examinee-not-in-window': ({ windowName, examinee }: { windowName: string; examinee: string }) =>
    `"${windowName}" has no examinee "${examinee}".`,
  'preview-has-no-baseline': ({ windowName }: { windowName: string }) =>
    `"${windowName}" has no results yet for a preview to compare with.`,
  'invalid-cron-schedule': ({ cron, detail }: { cron: string; detail: string }) =>
    `"${cron}" is not a cron schedule, such as "0 2 * * *": ${detail}`,
  'window-closes-before-opening': () => 'A window must close after it opens.',
  'released-window-cannot-reopen': ({ windowName }: { windowName: string }) =>
    `"${windowName}" has released results, so it cannot open again. It still takes late responses.`,
  'definition-incompatible': (
    { windowName, cause }: { windowName: string; cause: RenderedMessage },
    { formatNested },
  ) => `The responses of "${windowName}" do not fit this definition: ${formatNested(cause)}.`,
  'port-in-use': ({ port }: { port: number }, { formatSetting }) =>
    `Port ${port} is in use. Choose another with ${formatSetting('port')}.`,
  'worker-needs-database-url': () =>
    'A worker needs DATABASE_URL. With the embedded database, "itemwise serve" does the work itself.',
  'queue-mismatch': ({ recordedQueue, queue }: { recordedQueue: string; queue: string }) =>
    `This database's queue is in ${recordedQueue}, but REDIS_URL puts this process's in ${queue}. To move the queue, stop every process, and start "itemwise serve" first.`,
  'task-attempts-exhausted': ({ attempts }: { attempts: number }) =>
    `One step was interrupted ${attempts} times. The workers' logs say why: often too little memory, or a database error.`,
  'computation-failed': ({ detail }: { detail: string }) =>
    `The analysis stopped on an internal error, which the responses do not explain: ${detail}`,
  'out-of-memory': ({ limitMegabytes }: { limitMegabytes: number }) =>
    `The computation ran out of memory (ITEMWISE_TASK_MEMORY_MB allows ${limitMegabytes} MB). Use fewer examinees, items, profiles or draws, or give the service more memory.`,
  'quota-exceeded': (parameters: {
    quota: keyof typeof QUOTA_UNITS;
    limit: number;
    isOwnLimit: boolean;
    retryAfterSeconds: number;
  }) => {
    const { quota, limit, isOwnLimit, retryAfterSeconds } = parameters;
    const amount = `${quota.endsWith('Bytes') ? limit / 1024 ** 2 : limit} ${QUOTA_UNITS[quota]}`;
    return `${isOwnLimit ? 'An organisation' : 'The service'} may have at most ${amount} in progress at once. Nothing was stored. Send the request again in ${formatCount(retryAfterSeconds, 'second')}.`;
  },
  'too-many-batched-calls': ({ callCount, limit }: { callCount: number; limit: number }) =>
    `A request may batch at most ${limit} calls, and this one has ${callCount}. Set maxItems on the batch link.`,
  'client-disconnected': () => 'The client closed the connection before the response.',
  'record-too-long': ({ length, maxLength }: { length: number; maxLength: number }) =>
    `the record has ${formatCount(length, 'character')}, and the limit is ${formatCount(maxLength, 'character')}`,
  'failure-erased': () => 'The reason for this failure was deleted when an examinee was erased.',
  'invalid-input': () => 'The input cannot be used.',
  'internal-service-error': () => 'The service could not do this. Its log says why.',
  'malformed-request': ({ detail }: { detail: string }) => detail,
  'json-body-too-large': ({ maxBytes }: { maxBytes: number }) =>
    `A call may hold at most ${maxBytes / 1024 ** 2} MB of JSON. Upload more as a file.`,
  'correction-needs-id-column': ({ column }: { column: string }) =>
    `a correction needs a column headed "${column}", with the ids that the results show; row numbers and row names are not used`,
} satisfies MessageCatalogue;
