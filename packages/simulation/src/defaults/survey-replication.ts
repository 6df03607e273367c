import { hash } from 'node:crypto';
import { createRandom, dot, mean, type Random, sum } from '@itemwise/numerics';
import { estimateSurvey } from '@itemwise/pipeline';
import type { Responses } from '@itemwise/responses';
import type { Control, IntervalEstimate } from '@itemwise/schemas';
import type { ProgrammeCondition } from './conditions';
import { createTestDesign, GRADE_MEANS } from './designs';
import { drawTrueItem } from './response-processes';

const SCHOOL_SIZE = 15;
/** The proportion of the variance within a grade that lies between schools. */
const INTRACLASS_CORRELATION = 0.25;
const FAY_RATIOS = [1.5, 0.5];

export interface SurveyCondition extends Omit<ProgrammeCondition, 'flaw' | 'design'> {
  design: 'one-form' | 'unequal-groups';
  /** Under `clusters` and `replicates`, weighted schools are sampled within each grade. */
  sampling: 'examinees' | 'clusters' | 'replicates';
}

export interface SurveyReplication {
  condition: SurveyCondition;
  seed: number;
  replication: number;
}

export interface SurveyMeasures {
  /** The proportion of the grades' 95% intervals that contain the population's mean, and that of their differences. */
  meanCoverage: number;
  differenceCoverage: number;
  /** The estimated difference between the highest and the lowest grade, divided by the true one. */
  gapRatio: number;
}

/** Fay's weights for consecutive pairs of a grade's schools, from the columns of a Sylvester-Hadamard matrix. */
function createReplicateColumns(schools: number[], weights: Float64Array): [string, string[]][] {
  const gradeCount = GRADE_MEANS.length;
  const getStratum = (school: number): number =>
    gradeCount * Math.floor(school / (2 * gradeCount)) + (school % gradeCount);
  const replicateCount = 2 ** Math.ceil(Math.log2(getStratum(schools[schools.length - 1]) + 2));
  const countBits = (value: number): number => (value === 0 ? 0 : (value & 1) + countBits(value >> 1));
  return Array.from({ length: replicateCount }, (_, r) => [
    `replicate${r + 1}`,
    schools.map((school, i) => {
      const half = countBits(r & (getStratum(school) + 1)) + Math.floor(school / gradeCount);
      return String(weights[i] * FAY_RATIOS[half % 2]);
    }),
  ]);
}

/** Returns the responses, and the grades' population means on the scale that standardises the sample's abilities. */
function simulateSurvey(condition: SurveyCondition, random: Random): { responses: Responses; trueMeans: number[] } {
  const { examinees, items: length, format, sampling } = condition;
  const testDesign = createTestDesign({ ...condition, flaw: 'none' });
  const trueItems = testDesign.meanDifficulties.map((centre, j) =>
    drawTrueItem(j, format, centre + 0.8 * random.normal(), random),
  );
  const items = trueItems.map(({ item }) => item);
  const isClustered = sampling !== 'examinees';
  const schools = Array.from({ length: examinees }, (_, i) => Math.floor(i / SCHOOL_SIZE));
  const grades = schools.map((school) => school % GRADE_MEANS.length);
  const schoolVariance = isClustered ? INTRACLASS_CORRELATION : 0;
  const schoolDraws = Array.from({ length: Math.ceil(examinees / SCHOOL_SIZE) }, () => ({
    effect: Math.sqrt(schoolVariance) * random.normal(),
    weight: isClustered ? 1 + 2 * random.uniform() : 1,
  }));
  const weights = Float64Array.from(schools, (school) => schoolDraws[school].weight);
  const thetas = schools.map(
    (school, i) =>
      GRADE_MEANS[grades[i]] + schoolDraws[school].effect + Math.sqrt(1 - schoolVariance) * random.normal(),
  );

  const forms = (testDesign.forms ?? [[...items.keys()]]).map((form) => Uint16Array.from(form));
  const examineeForms = Uint32Array.from(grades, (grade) => grade % forms.length);
  const cells = new Uint16Array(examinees * length);
  thetas.forEach((theta, i) =>
    forms[examineeForms[i]].forEach((j, k) => (cells[i * length + k] = trueItems[j].drawCategory(theta, random))),
  );
  const namedForms = testDesign.forms?.map((form, f) => ({ name: String(f), items: form.map((j) => items[j].name) }));
  const carried = new Map([
    ['grade', grades.map(String)],
    ['form', Array.from(examineeForms, String)],
    ['school', schools.map(String)],
    ['weight', Array.from(weights, String)],
    ...(sampling === 'replicates' ? createReplicateColumns(schools, weights) : []),
  ]);
  const ids = thetas.map((_, i) => String(i + 1));
  const offsets = new Uint32Array(examinees + 1).map((_, i) => i * length);
  const centre = dot(thetas, weights) / sum(weights);
  const sd = Math.sqrt(
    dot(
      thetas.map((theta) => (theta - centre) ** 2),
      weights,
    ) / sum(weights),
  );
  return {
    responses: { items, ids, forms, examineeForms, offsets, cells, carried, reading: { forms: namedForms } },
    trueMeans: GRADE_MEANS.map((gradeMean) => (gradeMean - centre) / sd),
  };
}

function containsValue(interval: IntervalEstimate | undefined, value: number): number {
  return Number(value >= (interval?.lower ?? NaN) && value <= (interval?.upper ?? NaN));
}

/** Estimates the grades with no settings but those that describe the sample. */
export async function runSurveyReplication(
  { condition, seed, replication }: SurveyReplication,
  { signal, threads }: Control,
): Promise<SurveyMeasures> {
  const conditionSeed = hash('sha256', JSON.stringify([seed, condition]), 'buffer').readInt32BE();
  const { responses, trueMeans } = simulateSurvey(condition, createRandom(conditionSeed, replication));
  const samplingSettings = {
    examinees: {},
    clusters: { weight: 'weight', cluster: 'school' },
    replicates: { weight: 'weight', replicateWeights: 'replicate' },
  }[condition.sampling];
  // With one seed, every replication would share the errors of its draws.
  const options = { group: 'grade', ...samplingSettings, seed: replication, signal, threads };
  const { groups, differences } = (await estimateSurvey(responses, options)).estimates;
  const getTrueDifference = ({ group, reference }: (typeof differences)[number]): number =>
    trueMeans[group] - trueMeans[reference];
  const [widest] = differences.toSorted((a, b) => getTrueDifference(b) - getTrueDifference(a));
  return {
    meanCoverage: mean(groups.map((figures, g) => containsValue(figures?.mean, trueMeans[g]))),
    differenceCoverage: mean(differences.map((difference) => containsValue(difference, getTrueDifference(difference)))),
    gapRatio: widest.estimate / getTrueDifference(widest),
  };
}
