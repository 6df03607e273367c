import { sum } from '@itemwise/numerics';
import { hasAnyAnswer } from '@itemwise/responses';
import { type Answers, listPopulations } from '../e-step/answers';

/** For each population: its respondents' total weight, that as a proportion of all, and Σw² / Σw. */
export function measurePopulations(
  answers: Answers,
): Record<'totalWeights' | 'proportions' | 'kishFactors', Float64Array> {
  const totalWeights = new Float64Array(listPopulations(answers).length);
  const squaredWeights = totalWeights.slice();
  for (let i = 0; i < answers.examineeForms.length; i++) {
    if (!hasAnyAnswer(answers, i)) continue;
    const g = answers.priors?.examineePriors[i] ?? 0;
    const weight = answers.weights ? answers.weights[i] : 1;
    totalWeights[g] += weight;
    squaredWeights[g] += weight ** 2;
  }
  const overallWeight = sum(totalWeights);
  return {
    totalWeights,
    proportions: totalWeights.map((weight) => weight / overallWeight),
    kishFactors: squaredWeights.map((squares, g) => squares / totalWeights[g] || 1),
  };
}
