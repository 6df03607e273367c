import { createRandom, logistic } from '@itemwise/numerics';
import type { MarkedItem } from '@itemwise/schemas';

export const DOMAIN_NAMES = ['Algebra', 'Geometry', 'Data'];
const OPTIONS = ['A', 'B', 'C', 'D'];

interface DomainDesign {
  seed: number;
  examinees: number;
  /** Between any two domains, within a school. */
  correlation: number;
  itemsPerDomain?: number;
  /** How much higher the school `North` is than `South` in the first domain. */
  schoolGap?: number;
}

interface DomainRecords {
  items: MarkedItem[];
  records: Record<string, string>[];
  /** Each examinee's true ability in each domain. */
  abilities: number[][];
}

/** Single-choice answers with the key A, which follow the 2PL in three correlated domains. The items are the same for every seed. */
export function simulateDomainRecords(design: DomainDesign): DomainRecords {
  const { seed, examinees, correlation, itemsPerDomain = 15, schoolGap = 0 } = design;
  const random = createRandom(seed);
  const items = Array.from({ length: DOMAIN_NAMES.length * itemsPerDomain }, (_, j): MarkedItem => {
    const domain = DOMAIN_NAMES[j % DOMAIN_NAMES.length];
    return { name: `q${j + 1}`, format: 'single', options: OPTIONS, key: ['A'], status: 'scored', domain };
  });
  const abilities = Array.from({ length: examinees }, (_, i) => {
    const common = Math.sqrt(correlation) * random.normal();
    const shift = schoolGap * (i % 2 ? -0.5 : 0.5);
    return DOMAIN_NAMES.map((_, d) => common + Math.sqrt(1 - correlation) * random.normal() + (d === 0 ? shift : 0));
  });
  const drawAnswer = (theta: number[], j: number): string => {
    const logit = (1.2 + 0.2 * (j % 5)) * (theta[j % DOMAIN_NAMES.length] - 0.4 * ((j % 7) - 3));
    return random.uniform() < logistic(logit) ? 'A' : OPTIONS[1 + random.integer(3)];
  };
  const records = abilities.map((theta, i) => ({
    id: `s${seed}-${i}`,
    school: i % 2 ? 'South' : 'North',
    ...Object.fromEntries(items.map(({ name }, j) => [name, drawAnswer(theta, j)])),
  }));
  return { items, records, abilities };
}
