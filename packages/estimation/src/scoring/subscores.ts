import { normalQuantile } from '@itemwise/numerics';
import { recodeResponses, type Responses } from '@itemwise/responses';
import {
  type Calibration,
  computeDomainCorrelations,
  type Control,
  createTable,
  type DomainModel,
  type FittedDomain,
  type OmitCredit,
  type Outputs,
  type OutputTable,
  type Scale,
  type Scores,
  type Subscores,
} from '@itemwise/schemas';
import { listDomainItems } from '../dimensions/domain-posteriors';
import { scoreDomains } from '../dimensions/score-domains';
import { estimateAbilities } from './abilities';
import { computeRawScores } from './credit';
import { convertToScale } from './scale-scores';

/** The probability of a false strength or weakness, over all of an examinee's domains together. */
const CONTRAST_ERROR_RATE = 0.05;
/** With guessing, a posterior can be wider than its prior. */
const MIN_OWN_WEIGHT = 0.02;

/** Each domain's results. The responses must be on the calibration's items. */
export async function estimateSubscores(
  responses: Responses,
  calibration: Calibration & { domainModel: DomainModel },
  omitCredit: OmitCredit,
  control: Control,
): Promise<Subscores[]> {
  const { means, covariance } = calibration.domainModel;
  const domainItems = listDomainItems(calibration);
  const abilities = await scoreDomains(responses, calibration, { omitCredit, ...control });
  const criticalZ = normalQuantile(1 - CONTRAST_ERROR_RATE / (2 * abilities.length));
  const subscores: Subscores[] = [];
  for (const [d, { name, theta, se, difference, differenceSe }] of abilities.entries()) {
    // Credited items, and those that everyone answered alike, count in the raw score alone.
    const members = calibration.items.filter(({ domain }) => domain === name);
    const { rawScore } = computeRawScores(
      recodeResponses(responses, members),
      { ...calibration, items: members },
      omitCredit,
    );
    const items = domainItems.flatMap(({ item, domainIndex }) => (domainIndex === d ? item : []));
    const population = { mean: means[d], sd: Math.sqrt(covariance[d][d]) };
    const own = await estimateAbilities(
      recodeResponses(responses, items),
      { ...calibration, items, population },
      { estimator: 'eap', omitCredit },
      control,
    );
    // The weighted mean of `ownTheta` is one Newton step for a group's latent mean, from the population's.
    const ownWeight = own.se.map((sd) => Math.max(MIN_OWN_WEIGHT, 1 - (sd / population.sd) ** 2));
    const ownTheta = own.theta.map((eap, i) => population.mean + (eap - population.mean) / ownWeight[i]);
    const contrast = difference.map((value, i) =>
      Math.abs(value) > criticalZ * differenceSe[i] ? Math.sign(value) : 0,
    );
    for (let i = 0; i < theta.length; i++)
      if (Number.isNaN(theta[i])) rawScore[i] = ownTheta[i] = ownWeight[i] = contrast[i] = NaN;
    subscores.push({ name, rawScore, theta, se, ownTheta, ownWeight, contrast });
  }
  return subscores;
}

/** `subscores.csv`. */
export function createSubscoresTable({ ids, subscores = [] }: Scores, scale: Scale): OutputTable {
  return [
    { name: 'id', values: ids },
    ...subscores.flatMap(({ name, rawScore, theta, se }) => [
      { name: `${name}_raw`, values: rawScore },
      { name: `${name}_theta`, values: theta },
      { name: `${name}_se`, values: se },
      { name: `${name}_scale_score`, values: theta.map((value) => convertToScale(value, scale)) },
    ]),
  ];
}

/** `domains.csv`, if there is a model. */
export function createDomainOutputs(model: DomainModel | undefined): Outputs {
  if (!model) return {};
  const { domains } = model;
  const columns = createTable(domains, {
    domain: ({ name }) => name,
    reliability: ({ reliability }) => reliability,
    adds_value: ({ addsValue }) => addsValue,
  });
  const correlations = computeDomainCorrelations(model).map((values, d) => {
    const { name } = domains[d];
    return { name: columns.some((column) => column.name === name.toLowerCase()) ? `${name}_` : name, values };
  });
  return { 'domains.csv': { table: [...columns, ...correlations] } };
}

export function describeDomains({ domains }: DomainModel): string {
  const describeDomain = ({ name, reliability, addsValue }: FittedDomain): string =>
    `    ${name}: reliability ${reliability.toFixed(2)}; ${addsValue ? 'adds value' : 'adds no value'} to the overall score.`;
  return [`Fitted ${domains.length} correlated domains.`, ...domains.map(describeDomain)].join('\n');
}
