// The two fits that the README quotes, beside the fastest peer.
import { compareFit, FIVE_CATEGORIES } from '../fitting';

export default async function runSuite(): Promise<void> {
  await compareFit('Graded, 100,000 × 40', 'graded', FIVE_CATEGORIES, { openmx: 20 });
  await compareFit('GPCM, 100,000 × 40', 'gpcm', FIVE_CATEGORIES, { openmx: 20 });
}
