import { computeCategoryProbabilities } from '@itemwise/model';
import { INVALID } from '@itemwise/responses';

/** Each examinee's answers as [item, category]. */
export function listAnswers({ forms, examineeForms, offsets, cells }) {
  return Array.from(examineeForms, (f, i) =>
    Array.from(forms[f], (j, k) => [j, cells[offsets[i] + k]]).filter(([, c]) => c < INVALID),
  );
}

/** The unoptimised E-step: a loop over every examinee, node and item. */
export function runReferenceEStep(answers, items, grid) {
  const nodes = [...grid.nodes];
  const logProbabilities = items.map((item) =>
    nodes.map((theta) => computeCategoryProbabilities(item, theta).map(Math.log)),
  );
  const counts = items.map(({ model }) => new Float64Array(nodes.length * model.categories));
  let logLikelihood = 0;
  const posteriors = listAnswers(answers).map((examineeAnswers, i) => {
    const joint = nodes.map((_, q) =>
      examineeAnswers.reduce((total, [j, c]) => total + logProbabilities[j][q][c], Math.log(grid.weights[q])),
    );
    const peak = Math.max(...joint);
    const marginal = peak + Math.log(joint.reduce((total, value) => total + Math.exp(value - peak), 0));
    const posterior = joint.map((value) => Math.exp(value - marginal));
    const weight = answers.weights?.[i] ?? 1;
    logLikelihood += weight * marginal;
    for (const [j, c] of examineeAnswers)
      posterior.forEach((mass, q) => (counts[j][q * items[j].model.categories + c] += weight * mass));
    return posterior;
  });
  return { logLikelihood, counts, posteriors };
}
