// Simulates tests with correlated domains, without the product's models.
import { createRandom, logistic } from '@itemwise/numerics';
import { OMITTED, type Responses } from '@itemwise/responses';

const createRange = (start: number, end: number): number[] => Array.from({ length: end - start }, (_, k) => start + k);

interface DomainDesign {
  domainCount?: number;
  itemCount?: number;
  correlation?: number;
  loadings?: number[];
  /** Items follow the graded model, with the lower asymptote `guess`. */
  categoryCount?: number;
  guess?: number;
  groups?: { means?: number[]; includes?: (itemIndex: number) => boolean }[];
  blankRate?: number;
  /** Windows with the same `itemSeed` have the same items. */
  itemSeed?: number;
}

export interface SimulatedDomains {
  responses: Responses;
  domainByItem: Map<string, string>;
  trueItems: { name: string; domain: number; a: number; intercepts: number[] }[];
  thetas: Float64Array[];
}

/**
 * Item j measures domain j mod `domainCount`. Domain d loads `loadings[d]` on a general factor, so two domains correlate
 * by the product of their loadings. A group has its `means`, and takes the items that its `includes` accepts.
 */
export function simulateDomains(
  seed: number,
  examineeCount: number,
  {
    domainCount = 3,
    itemCount = 10 * domainCount,
    correlation = 0.7,
    loadings = new Array<number>(domainCount).fill(Math.sqrt(correlation)),
    categoryCount = 2,
    guess = 0,
    groups = [{}],
    blankRate = 0,
    itemSeed = seed,
  }: DomainDesign = {},
): SimulatedDomains {
  const itemRandom = createRandom(itemSeed, 1);
  const trueItems = createRange(0, itemCount).map((j) => {
    const a = Math.exp(0.25 + 0.25 * itemRandom.normal());
    const centre = 0.8 * a * itemRandom.normal();
    const intercepts = createRange(1, categoryCount).map((c) => centre + 1.2 * (categoryCount / 2 - c));
    return { name: `q${j}`, domain: j % domainCount, a, intercepts };
  });
  const random = createRandom(seed);
  const forms = groups.map(({ includes = () => true }) => Uint16Array.from(createRange(0, itemCount).filter(includes)));
  const examineeForms = new Uint32Array(examineeCount).map((_, i) => i % groups.length);
  const offsets = new Uint32Array(examineeCount + 1);
  examineeForms.forEach((g, i) => (offsets[i + 1] = offsets[i] + forms[g].length));
  const cells = new Uint16Array(offsets[examineeCount]);
  const thetas = loadings.map(() => new Float64Array(examineeCount));
  examineeForms.forEach((g, i) => {
    const general = random.normal();
    loadings.forEach((loading, d) => {
      thetas[d][i] = (groups[g].means?.[d] ?? 0) + loading * general + Math.sqrt(1 - loading ** 2) * random.normal();
    });
    forms[g].forEach((j, k) => {
      const { a, intercepts, domain } = trueItems[j];
      const draw = random.uniform();
      let category = 0;
      for (const d of intercepts) category += Number(draw < guess + (1 - guess) * logistic(a * thetas[domain][i] + d));
      cells[offsets[i] + k] = blankRate > 0 && random.uniform() < blankRate ? OMITTED : category;
    });
  });
  const hasForms = groups.length > 1;
  const responses: Responses = {
    items: trueItems.map(({ name }) => ({
      name,
      status: 'scored',
      format: 'scored',
      scores: createRange(0, categoryCount),
    })),
    ids: Array.from(examineeForms, (_, i) => String(i)),
    forms,
    examineeForms,
    offsets,
    cells,
    carried: new Map(hasForms ? [['form', Array.from(examineeForms, (g) => `G${g}`)]] : []),
    reading: hasForms
      ? { forms: forms.map((form, g) => ({ name: `G${g}`, items: Array.from(form, (j) => `q${j}`) })) }
      : {},
  };
  const domainByItem = new Map(trueItems.map(({ name, domain }) => [name, `D${domain}`]));
  return { responses, domainByItem, trueItems, thetas };
}
