import { createTable, type DiagnosisModel, type Outputs } from '@itemwise/schemas';

/** `diagnosis-items.csv` and `item-pairs.csv`, if the model has latent classes. */
export function createModelTables({ latentClasses, rules, fit }: DiagnosisModel): Outputs {
  if (!latentClasses) return {};
  const rows = latentClasses.items.flatMap((item, j) =>
    item.probabilities.flatMap((row, c) => row.map((probability, s) => ({ item, rule: rules[j], c, s, probability }))),
  );
  const itemTable = createTable(rows, {
    item: ({ rule }) => rule.item,
    step: ({ rule }) => rule.step,
    rule: ({ rule }) => rule.rule,
    discrimination: ({ item }) => item.discrimination,
    class: ({ item, c }) => item.labels?.[c] ?? String(item.classes[c]),
    response: ({ item, s }) => item.responses?.[s],
    score: ({ item, s }) => item.scores[s],
    probability: ({ probability }) => probability,
    se: ({ item, c, s }) => item.standardErrors?.[c][s],
  });
  const pairTable =
    fit &&
    createTable(fit.pairs, {
      item_1: ({ first }) => first.item,
      step_1: ({ first }) => first.step,
      item_2: ({ second }) => second.item,
      step_2: ({ second }) => second.step,
      examinees: ({ examinees }) => examinees,
      observed: ({ observed }) => observed,
      expected: ({ expected }) => expected,
      residual: ({ observed, expected }) => observed - expected,
      z: ({ z }) => z,
      p_holm: ({ p }) => p,
    });
  return { 'diagnosis-items.csv': { table: itemTable }, ...(pairTable && { 'item-pairs.csv': { table: pairTable } }) };
}
