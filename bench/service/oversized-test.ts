import { createRandom } from '@itemwise/numerics';
import type { AssessmentDefinitionInput, ResponseRecord } from '@itemwise/schemas';

/** An `ITEMWISE_TASK_MEMORY_MB` that is enough for a small run, and too little for `createOversizedTest`. */
export const OVERSIZED_LIMIT_MB = 256;
const ITEM_COUNT = 5_000;
const EXAMINEE_COUNT = 20;

/** A small input whose run needs much memory, because its review covers every pair of items. */
export function createOversizedTest(): { definition: AssessmentDefinitionInput; records: ResponseRecord[] } {
  const random = createRandom(1);
  const items = Array.from({ length: ITEM_COUNT }, (_, j) => `q${j}`);
  const records = Array.from({ length: EXAMINEE_COUNT }, (_, i) => ({
    id: `examinee-${i}`,
    ...Object.fromEntries(items.map((item) => [item, Math.floor(random.uniform() + i / EXAMINEE_COUNT)])),
  }));
  return { definition: {}, records };
}
