import { type Calibration, createTable, formatCount, formatDecimal, type OutputTable } from '@itemwise/schemas';

/** `populations.csv`. A calibration with one population has the single row `all`. */
export function createPopulationsTable({ populations, population, examinees, link }: Calibration): OutputTable {
  return createTable(populations ?? [{ name: 'all', examinees, ...population, meanSe: link?.meanSe }], {
    population: (row) => row.name,
    examinees: (row) => row.examinees,
    mean: (row) => row.mean,
    mean_se: (row) => row.meanSe,
    sd: (row) => row.sd,
  });
}

export function describePopulations(populations: NonNullable<Calibration['populations']>): string {
  const means = populations.map(({ mean }) => mean);
  const [minMean, maxMean] = [Math.min(...means), Math.max(...means)].map((mean) => formatDecimal(mean, 2));
  return `Estimated ${formatCount(populations.length, 'population')}, with means from ${minMean} to ${maxMean}.`;
}
