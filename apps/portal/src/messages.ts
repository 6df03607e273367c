import { capitalize, formatMessage, type MessageContext, type RenderedMessage } from '@itemwise/schemas';

interface SettingLabels {
  label: string;
  /** The label of each value of a select. */
  values?: Record<string, string>;
}

/** The form control of each setting that a message can name, keyed by the setting's name in the library. */
export const SETTING_LABELS = {
  items: { label: 'Items' },
  forms: { label: 'Forms' },
  id: { label: 'Column of ids' },
  encoding: { label: 'Text encoding' },
  frequency: { label: 'Column of frequencies' },
  missing: { label: 'Codes that mean a blank' },
  blank: {
    label: 'Blanks are',
    values: { omitted: 'Omitted, and so earn no credit', 'not-administered': 'Not given, and so do not count' },
  },
  scoring: { label: 'Score examinees by', values: { pattern: 'Their pattern of answers', summed: 'Their raw score' } },
  scale: { label: 'Scale' },
  population: { label: 'Groups with their own mean and SD' },
  omitCredit: {
    label: 'An omitted item earns as much as',
    values: { wrong: 'An average wrong answer', lowest: 'The worst answer', chance: 'An average blind guess' },
  },
  omitCalibration: {
    label: 'In calibration, omitted items are',
    values: { 'as-scored': 'Counted as they are scored', ignore: 'Ignored' },
  },
  notReached: { label: 'Blanks after the last answer are' },
  anchors: { label: 'Item bank' },
  anchorItems: { label: 'Anchor items' },
  drift: {
    label: 'An anchor that has drifted is',
    values: { release: 'Estimated anew', report: 'Kept, and reported' },
  },
  logisticConstant: { label: 'Logistic constant', values: { '1': 'D = 1', '1.7': 'D = 1.7' } },
  referenceGroup: { label: 'Reference group for DIF' },
  model: { label: 'Item model' },
  method: { label: 'Estimation', values: { em: 'Maximum likelihood (EM)', mcmc: 'Bayesian (MCMC), which is slower' } },
  name: { label: 'Name' },
  reason: { label: 'Reason' },
  opensAt: { label: 'Opens' },
  closesAt: { label: 'Closes' },
  timeZone: { label: 'Time zone' },
  cron: { label: 'Cron expression' },
  cuts: { label: 'Cut scores' },
  rawCuts: { label: 'Cut scores' },
  level: { label: 'Level' },
  mean: { label: 'Mean' },
  sd: { label: 'Spread (SD)' },
  min: { label: 'Lowest score' },
  max: { label: 'Highest score' },
  decimals: { label: 'Decimals' },
  groups: { label: 'Report by' },
  minimumAnswers: { label: 'Fewest answers that earn a score' },
  linking: { label: 'Each window is' },
  weight: { label: 'Column of sampling weights' },
  covariates: { label: 'Covariates' },
  categorical: { label: 'Covariates whose numbers are codes' },
  numeric: { label: 'Covariates whose numbers are quantities' },
  cluster: { label: 'Column of sampled clusters' },
  replicateWeights: { label: 'Replicate weights' },
  replicateMethod: {
    label: 'Method of replication',
    values: { brr: 'Balanced repeated replication', fay: "Fay's method", jackknife: 'Jackknife' },
  },
  plausibleValues: { label: 'Plausible values for each examinee' },
  qMatrix: { label: 'Q-matrix' },
  draws: { label: 'Draws from each MCMC chain' },
  priors: {
    label: 'Priors',
    values: { hierarchical: 'Estimated from the test (hierarchical)', weak: 'Weak', none: 'None' },
  },
  rule: { label: "How an item's skills combine" },
  classifier: { label: 'Classifier of skills' },
} satisfies Record<string, SettingLabels>;

export const PORTAL_CONTEXT: MessageContext = {
  frontEnd: 'portal',
  formatSetting(name, value) {
    const { label, values }: SettingLabels = SETTING_LABELS[name as keyof typeof SETTING_LABELS] ?? {
      label: capitalize(name.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`)),
    };
    const setting = `the setting "${label}"`;
    return value === undefined ? setting : `${setting} at "${values?.[String(value)] ?? value}"`;
  },
};

/** Formats a coded message, naming each setting by its form control. */
export function formatPortalMessage(message: RenderedMessage): string {
  return formatMessage(message, PORTAL_CONTEXT);
}
