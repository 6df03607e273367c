import { formatCount, formatList } from '../format';
import type { MessageCatalogue, MessageContext, RenderedMessage } from './types';

/** Names each path of a definition: a setting by its label, and an item or its credit by the item's name. */
function formatPaths(paths: string[], { frontEnd, formatSetting }: MessageContext): string {
  const names = paths.map((path) => {
    const [field, ...rest] = path.split('.');
    if ((field === 'items' || field === 'credits') && rest.length > 0) return `item "${rest.join('.')}"`;
    return formatSetting(frontEnd === 'portal' ? (rest.at(-1) ?? field) : path);
  });
  return formatList([...new Set(names)]);
}

function formatBatches(batchNumbers: number[]): string {
  return `${batchNumbers.length === 1 ? 'batch' : 'batches'} ${formatList(batchNumbers.map(String))}`;
}

/** A window's pending changes, and the rules of its batches, releases and rollbacks. */
export const WINDOW_MESSAGES = {
  'pending-examinees': ({ examineeCount }: { examineeCount: number }) =>
    `${formatCount(examineeCount, 'examinee')} without a released result`,
  'pending-version': ({ version, paths }: { version: number; paths: string[] }, context) =>
    `version ${version} of the test${paths.length > 0 ? `, which changes ${formatPaths(paths, context)}` : ''}`,
  'pending-corrections': ({ batchNumbers }: { batchNumbers: number[] }) =>
    `the corrections in ${formatBatches(batchNumbers)}`,
  'pending-withdrawals': ({ batchNumbers }: { batchNumbers: number[] }) =>
    `the withdrawal of ${formatBatches(batchNumbers)}`,
  'pending-calibration': () => 'a new calibration',
  'pending-reinstatement': ({ examineeCount }: { examineeCount: number }) =>
    `the reinstated results of ${formatCount(examineeCount, 'examinee')}`,
  'reverted-carried-keys': ({ items }: { items: string[] }) =>
    `the corrected keys of ${formatList(items)} in later windows`,

  'stale-revision': ({ name }: { name: string; revision: number }) =>
    `"${name}" has changed since you last read it, so nothing was saved. Load it again, and repeat your change.`,
  'release-outdated': ({ causes }: { causes: RenderedMessage[] }, { formatNested }) =>
    `This run is out of date, because it lacks ${causes.map(formatNested).join('; ')}. Release a later run.`,
  'release-drops-examinees': () => 'This run lacks responses that are released already. Release a later run.',
  'release-link-undecided': (_, { frontEnd }) =>
    'Many of the items that link this window to earlier ones behave differently, as if a new paper had reused their ' +
    'names. If so, give the window a scale of its own' +
    (frontEnd === 'portal' ? ' in its settings.' : ' with linking: "none". To release this run, set "comparable".'),
  'link-doubtful': ({ releasedCount, anchorCount }: { releasedCount: number; anchorCount: number }) =>
    `At least ${releasedCount} of the ${anchorCount} items that link this window to earlier ones have drifted, so its scale may be wrong.`,
  'auto-release-paused': () => 'A release was rolled back, so the next one must be made by an admin.',
  'auto-release-flags': ({ flagCount }: { flagCount: number }) =>
    `Nobody has acknowledged ${formatCount(flagCount, 'flag')}.`,
  'auto-release-window-open': () => 'The window has not closed.',

  'assessment-changed': ({ version, paths }: { version: number; paths: string[] }, context) =>
    `This window does not have the changes to ${formatPaths(paths, context)} in version ${version} of the assessment.`,
  'window-closed-before-change': () => 'It has closed.',
  'window-has-other-value': ({ paths }: { paths: string[] }, context) =>
    `It has a change of its own to ${formatPaths(paths, context)}.`,
  'window-has-release': ({ windowName }: { windowName: string }) =>
    `"${windowName}" has released results. Roll them back before you delete it.`,
  'time-out-of-range': ({ time }: { time: string }) =>
    `${time} is not between the years 1900 and 9999 in UTC. For a window with no closing time, leave it empty.`,
  'cron-field-count': ({ cron, fieldCount }: { cron: string; fieldCount: number }) =>
    `"${cron}" has ${formatCount(fieldCount, 'field')}. A schedule has five: minute, hour, day, month and weekday, such as "0 2 * * *".`,

  'hold-harmless-has-no-baseline': ({ windowName }: { windowName: string }) =>
    `"${windowName}" has no results yet that could be protected from falling.`,
  'credit-on-pretest-item': ({ item }: { item: string }) =>
    `Item "${item}" is a pretest item, which counts for nobody.`,
  'credit-unknown-response': ({ item, option }: { item: string; option?: string }) =>
    option === undefined
      ? `Credit is given on "${item}", which is not an item.`
      : `Item "${item}" has no option "${option}" to accept.`,

  'batch-already-withdrawn': ({ batchNumber }: { batchNumber: number }) => `Batch ${batchNumber} is withdrawn already.`,
  'batch-has-corrections': ({ batchNumbers }: { batchNumbers: number[] }) =>
    `Withdraw ${formatBatches(batchNumbers)} first, which corrected examinees of this batch.`,
  'batch-needs-id-column': ({ column }: { column: string }) =>
    `without a column headed "${column}", examinees are numbered by row, and the window has these numbers already`,
  'score-not-calibrated': ({ item, score, scores }: { item: string; score: number; scores: number[] }, context) =>
    `${score} is not one of the scores that item "${item}" is calibrated on (${scores.join(', ')}); if it means a blank, ` +
    `list it with ${context.formatSetting('missing')}; if it is a score, declare the item's scores with ${context.formatSetting('items')}`,
  'window-changed-during-upload': () => 'The window kept changing while the batch was being read. Send it again.',
  'answer-outside-form': ({ examinee, item, form }: { examinee: string; item: string; form: string }) =>
    `examinee "${examinee}" answers item "${item}", which is not on form "${form}"`,
  'item-not-in-window': ({ item }: { item: string }) => `the window's other responses have no column "${item}"`,
  'stored-item-absent': ({ items }: { items: string[] }) =>
    `they have no column for ${formatList(items)}, so check the spelling`,
  'stored-column-absent': ({ column }: { column: string }) => `they have no column "${column}"`,
} satisfies MessageCatalogue;
