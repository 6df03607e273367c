import { join } from 'node:path';
import { timeNode } from './measure';
import type { Comparison } from './record';

/** Times the command of the built checkout in `BASELINE_CHECKOUT`. Returns undefined if that is not set. */
export async function timeBaselineCommand(args: string[], target?: number): Promise<Comparison | undefined> {
  const checkout = process.env.BASELINE_CHECKOUT;
  if (!checkout) return undefined;
  return { name: 'the baseline', target, ...(await timeNode([join(checkout, 'dist/cli.js'), ...args])) };
}
