import type { Answers } from '@itemwise/estimation';
import type { DiagnosticTest } from '../models/diagnostic-test';
import { computeScoreDistance, type CostFunction, createSumCostFunction, toScoreIndex } from './cost-function';
import { createProfileSums } from './profile-sums';
import type { ScoreCurve } from './score-curve';

/**
 * Spacing in θ of the nodes for cubic interpolation of score probabilities. Interpolation is several times as fast as
 * direct evaluation, with an error of about 2·10⁻¹⁰·slope⁴.
 */
const NODE_SPACING = 1 / 64;

/**
 * The GDD-P distance, Equations 2 and 3 of Sun, Xin, Zhang and de la Torre (2013): Σ_j |observed − ideal|·(1 −
 * P_j(ideal | θ)). An ideal score outside the item's scores has probability 0. An item without a curve contributes 0.
 * Item j's θ is that of `abilities[dimensions[j]]`.
 */
export function createGddCostFunction(
  test: DiagnosticTest,
  { forms, examineeForms, offsets, cells }: Answers,
  curves: (ScoreCurve | undefined)[],
  abilities: readonly Float64Array[],
  dimensions: Uint8Array = new Uint8Array(curves.length),
): CostFunction {
  const sums = createProfileSums(test);
  const { terms, starts } = sums;
  let classCount = 0;
  const sizes = Int32Array.from(test.items, ({ idealScores }, j) => (curves[j] ? idealScores.length : 0));
  const firstClass = sizes.map((size) => {
    classCount += size;
    return classCount - size;
  });
  // Each (item, score) pair has a contiguous range of entries, one per class whose ideal score differs from that score.
  const firstRun = new Int32Array(test.items.length);
  const bounds = [0];
  const entries: { term: number; itemClass: number; gap: number }[] = [];
  test.items.forEach((item, j) => {
    firstRun[j] = bounds.length - 1;
    item.scores.forEach((_, s) => {
      for (let c = 0; c < sizes[j]; c++) {
        const gap = computeScoreDistance(item, s, c);
        if (gap > 0) entries.push({ term: starts[j] + c, itemClass: firstClass[j] + c, gap });
      }
      bounds.push(entries.length);
    });
  });
  const runs = Int32Array.from(bounds);
  const termByEntry = Int32Array.from(entries, ({ term }) => term);
  const cubicOffsetByEntry = Int32Array.from(entries, ({ itemClass }) => 4 * itemClass);
  const scoreDistances = Float64Array.from(entries, ({ gap }) => gap);
  const idealScoreIndices = test.items.map(({ scores, idealScores }) =>
    idealScores.map((ideal) => scores.indexOf(ideal)),
  );

  /** 1 − P(ideal | θ) for every item and class. */
  const getComplementProbabilities = memoizeByNode((node) => {
    const row = new Float64Array(classCount);
    curves.forEach((curve, j) => {
      const probabilities = curve?.(node * NODE_SPACING);
      if (probabilities)
        idealScoreIndices[j].forEach((s, c) => {
          row[firstClass[j] + c] = s < 0 ? 1 : 1 - probabilities[s];
        });
    });
    return row;
  });
  /** For every item and class, the four coefficients of the cubic from this node to the next. */
  const getCubicCoefficients = memoizeByNode((node) => {
    const [before, current, next, after] = [-1, 0, 1, 2].map((step) => getComplementProbabilities(node + step));
    const cubics = new Float64Array(4 * classCount);
    for (let e = 0; e < classCount; e++) {
      const square = (before[e] + next[e]) / 2 - current[e];
      const cube = (after[e] - before[e]) / 6 + (current[e] - next[e]) / 2;
      cubics[4 * e] = current[e];
      cubics[4 * e + 1] = next[e] - current[e] - square - cube;
      cubics[4 * e + 2] = square;
      cubics[4 * e + 3] = cube;
    }
    return cubics;
  });

  const positions = new Float64Array(abilities.length);
  const cubicsByDimension = abilities.map((): Float64Array => new Float64Array(0));
  return createSumCostFunction(test, sums, (examinee) => {
    for (let d = 0; d < abilities.length; d++) {
      // θ is NaN in a domain of which the examinee was given no item.
      const position = abilities[d][examinee] / NODE_SPACING || 0;
      const node = Math.floor(position);
      positions[d] = position - node;
      cubicsByDimension[d] = getCubicCoefficients(node);
    }
    const form = forms[examineeForms[examinee]];
    const offset = offsets[examinee];
    for (let n = 0; n < form.length; n++) {
      const x = positions[dimensions[form[n]]];
      const cubics = cubicsByDimension[dimensions[form[n]]];
      const run = firstRun[form[n]] + toScoreIndex(cells[offset + n]);
      for (let e = runs[run], end = runs[run + 1]; e < end; e++) {
        const cubicOffset = cubicOffsetByEntry[e];
        terms[termByEntry[e]] +=
          scoreDistances[e] *
          (cubics[cubicOffset] +
            x * (cubics[cubicOffset | 1] + x * (cubics[cubicOffset | 2] + x * cubics[cubicOffset | 3])));
      }
    }
  });
}

function memoizeByNode(compute: (node: number) => Float64Array): (node: number) => Float64Array {
  const cache = new Map<number, Float64Array>();
  return (node) => cache.getOrInsertComputed(node, compute);
}
