import { hasPairTerms } from '@itemwise/model';
import {
  formatSeries,
  formatCount,
  formatDecimal,
  formatInteger,
  formatList,
  type CalibratedItem,
  type Calibration,
  type ReportData,
  type ReportedDiagnosis,
  type ScoreSummary,
} from '@itemwise/schemas';
import { Fragment, type ReactNode } from 'react';

type Entry = [term: string, description: string];

const MAX_LISTED_POPULATIONS = 12;

const MODEL_NAMES = {
  graded: 'the graded response model',
  gpcm: 'the generalised partial credit model',
  pcm: 'the partial credit model',
  rasch: 'the Rasch model',
  '2pl': 'the two-parameter logistic model',
  '3pl': 'the three-parameter logistic model',
  option: 'the option-based partial credit model (Bo, Lewis & Budescu 2015)',
};

/** Counts the items that use each method: "3 items by x and 1 item by y". */
function formatItemCounts(methods: string[]): string {
  return formatSeries(
    [...new Set(methods)].map(
      (method) => `${formatCount(methods.filter((other) => other === method).length, 'item')} by ${method}`,
    ),
  );
}

function describePopulations({ populations }: Calibration): string {
  if (!populations) return 'All examinees are taken to come from one population.';
  const means = populations.map(({ name, mean }) => `${name} ${formatDecimal(mean, 2)}`);
  return `Each of ${populations.length} populations has its own mean and SD in the calibration, which no examinee's score depends on. Their mean abilities are: ${formatList(means, MAX_LISTED_POPULATIONS)}.`;
}

function describeOmissions({ omitCredit, omitCalibration }: Calibration['settings']): string {
  const credit = { wrong: 'an average wrong answer', lowest: 'the worst response', chance: 'a random response' };
  const calibrationRule =
    omitCalibration === 'ignore'
      ? 'The calibration leaves it out.'
      : "The calibration counts it too, unless it follows the examinee's last answer.";
  return `An omitted item counts as ${credit[omitCredit]}. ${calibrationRule}`;
}

function describeCalibration(calibration: Calibration): Entry[] {
  const { items, settings, converged, iterations, logLikelihood, freeParameters, examinees, link, population, forms } =
    calibration;
  const getModelName = (item: CalibratedItem): string =>
    MODEL_NAMES[item.model ?? (item.format === 'scored' ? settings.model : 'option')];
  const estimationMethod =
    settings.method === 'em'
      ? `Marginal likelihood, by EM, in ${formatCount(iterations, 'iteration')}`
      : `MCMC, with ${formatCount(settings.chains, 'chain')} of ${formatCount(settings.draws, 'draw')} and seed ${settings.seed}`;
  return [
    [
      'Item models',
      `${formatItemCounts(items.filter(({ parameters }) => parameters.length > 0).map(getModelName))}.` +
        (items.some(hasPairTerms) ? " Terms for pairs of options are Itemwise's addition." : '') +
        (settings.slopes === 'keyed'
          ? ' Slopes must follow the key, so a better answer never lowers a score.'
          : ' Slopes are free of the key.'),
    ],
    [
      'Estimation',
      `${estimationMethod}, with ${settings.priors === 'none' ? 'no' : settings.priors} priors, on ${formatCount(examinees, 'examinee')}` +
        (settings.weight === undefined ? '' : `, weighted by "${settings.weight}"`) +
        `. It ${converged ? 'converged' : 'did not converge'}, with log-likelihood ${formatDecimal(logLikelihood)} and ${formatInteger(freeParameters)} free parameters.`,
    ],
    [
      'Ability scale',
      link
        ? `${formatCount(link.anchors.length, 'anchor')} tie it to an earlier scale, on which this group has mean ${formatDecimal(population.mean)} and SD ${formatDecimal(population.sd)}.`
        : 'The group that the items were calibrated on has mean 0 and SD 1.',
    ],
    ['Populations', describePopulations(calibration)],
    [
      'Blanks',
      (forms
        ? `There are ${formatCount(forms.length, 'form')}, and items outside an examinee's own never count. `
        : '') +
        (calibration.blank === 'omitted'
          ? describeOmissions(settings)
          : 'A blank is an item that was not given, and never counts.'),
    ],
  ];
}

function describeScale({ reporting: { scale, scoring }, figures }: ScoreSummary): Entry {
  const limits = [
    scale.min !== undefined && `at least ${scale.min}`,
    scale.max !== undefined && `at most ${scale.max}`,
  ].filter((limit) => limit !== false);
  const abilityDescription =
    scoring === 'summed'
      ? 'Ability rests on the raw score alone, through the test characteristic curve, so equal raw scores on a form get equal results.'
      : "Ability is Warm's weighted likelihood estimate, which is not drawn toward the mean as EAP is. It rests on the pattern of answers, so equal raw scores can get different results.";
  return [
    'Scale scores',
    `${scale.mean} + ${scale.sd} × ability${limits.length > 0 ? `, ${formatSeries(limits)}` : ''}. ${abilityDescription} ${figures?.weighted ? 'Means, SDs and shares use the sampling weights; counts and the histogram do not.' : 'Figures on scores and groups are not weighted.'}`,
  ];
}

function describeDiagnosis({ model, summary }: ReportedDiagnosis): Entry {
  const usesClassifier = (name: string): boolean => summary.classifiers.some(({ classifier }) => classifier === name);
  return [
    'Diagnosis',
    `Rules: ${formatItemCounts(model.rules.map(({ rule }) => (rule === 'table' ? "the user's table" : `the ${rule} rule`)))}.` +
      (usesClassifier('likelihood') ? " The likelihood classifier is Itemwise's own latent class model." : '') +
      (usesClassifier('gdd') || usesClassifier('gdd-domains')
        ? ' GDD-P is the generalised distance method of Sun, Xin, Zhang & de la Torre (2013).'
        : '') +
      ' A level is left undetermined where tied profiles differ on it, as when the examinee was asked nothing about it.',
  ];
}

export function MethodSection({ data: { calibration, review, scores, diagnosis } }: { data: ReportData }): ReactNode {
  const samplingNotes =
    review && review.sampled < review.examinees
      ? [`Fit, Q3 and observed shares rest on a random ${formatCount(review.sampled, 'examinee')}.`]
      : [];
  const notes = [...samplingNotes, ...(review?.notes ?? [])];
  const entries: Entry[] = [
    ...(calibration ? describeCalibration(calibration) : []),
    ...(scores ? [describeScale(scores)] : []),
    ...(notes.length > 0 ? [['Item review', notes.join(' ')] satisfies Entry] : []),
    ...(diagnosis ? [describeDiagnosis(diagnosis)] : []),
  ];
  return (
    <dl className="iw-method">
      {entries.map(([term, description]) => (
        <Fragment key={term}>
          <dt>{term}</dt>
          <dd>{description}</dd>
        </Fragment>
      ))}
    </dl>
  );
}
