import { convertErrorToScale, convertToScale, createReportingScale, scaleAbilities } from '@itemwise/estimation';
import type {
  DiagnosisModel,
  DomainModel,
  ExamineeResult,
  ReportedAbilities,
  Reporting,
  ReportingRules,
  ScaledResults,
  Scores,
  SubscoreResult,
  Subscores,
} from '@itemwise/schemas';

export function createReporting(
  rules: ReportingRules,
  { attributes = [], hierarchy = [] }: Partial<Pick<DiagnosisModel, 'attributes' | 'hierarchy'>> = {},
  domainModel?: DomainModel,
): Reporting {
  const domains = domainModel?.domains.map(({ name, reliability, addsValue }) => ({ name, reliability, addsValue }));
  return { ...createReportingScale(rules), scoring: rules.scoring, attributes, hierarchy, ...(domains && { domains }) };
}

export function createScaledResults(
  scores: Scores,
  abilities: ReportedAbilities,
  rules: ReportingRules,
): ScaledResults {
  const columns = scaleAbilities(abilities.reported, rules);
  const needsPosterior = columns.scaleLower !== undefined && abilities.posterior.theta !== scores.theta;
  return { status: [...scores.status], ...columns, ...(needsPosterior && { posterior: abilities.posterior }), scores };
}

const toFiniteOrNull = (value: number): number | null => (Number.isFinite(value) ? value : null);

function getSubscoreResult(subscores: Subscores, i: number, { scale, domains }: Reporting): SubscoreResult {
  const { name, rawScore, theta, se, contrast } = subscores;
  const addsValue = domains?.some((domain) => domain.name === name && domain.addsValue);
  return {
    domain: name,
    rawScore: toFiniteOrNull(rawScore[i]),
    scaleScore: toFiniteOrNull(convertToScale(theta[i], scale)),
    scaleSe: toFiniteOrNull(convertErrorToScale(se[i], scale)),
    contrast: addsValue && contrast[i] ? (contrast[i] > 0 ? 'strength' : 'weakness') : null,
  };
}

export function getExamineeResult(results: ScaledResults, i: number, reporting: Reporting): ExamineeResult {
  const { scores, profiles } = results;
  return {
    id: scores.ids[i],
    carried: [...scores.carried].map(([column, values]) => ({ column, value: values[i] })),
    status: results.status[i],
    rawScore: toFiniteOrNull(scores.rawScore[i]),
    omitted: toFiniteOrNull(scores.omitted[i]),
    theta: toFiniteOrNull(scores.theta[i]),
    se: toFiniteOrNull(scores.se[i]),
    scaleScore: toFiniteOrNull(results.scaleScore[i]),
    scaleSe: toFiniteOrNull(results.scaleSe[i]),
    ...(results.scaleLower && { scaleLower: toFiniteOrNull(results.scaleLower[i]) }),
    ...(results.scaleUpper && { scaleUpper: toFiniteOrNull(results.scaleUpper[i]) }),
    level: reporting.levels[results.level[i]] ?? null,
    attributes:
      profiles?.attributes.map(({ name }, k) => {
        const lowest = toFiniteOrNull(profiles.lowest[k][i]);
        const highest = toFiniteOrNull(profiles.highest[k][i]);
        const probabilities = lowest === null ? undefined : profiles.levelProbabilities?.[k].map((column) => column[i]);
        return {
          attribute: name,
          level: lowest === highest ? lowest : null,
          lowest,
          highest,
          probabilities,
          next: toFiniteOrNull(profiles.next[k][i]),
        };
      }) ?? [],
    ...(scores.subscores && { subscores: scores.subscores.map((each) => getSubscoreResult(each, i, reporting)) }),
    ...(profiles?.misconceptions && {
      misconceptions: profiles.misconceptions
        .map(({ name, choiceCounts }) => ({ name, choiceCount: choiceCounts[i] }))
        .filter(({ choiceCount }) => choiceCount > 0),
    }),
  };
}
