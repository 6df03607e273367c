import { formatInteger } from '../format';
import type { MessageCatalogue } from './types';

export const SIMULATION_MESSAGES = {
  'simulation-too-large': ({ responseCount, limit }: { responseCount: number; limit: number }) =>
    `At most ${formatInteger(limit)} responses can be simulated; the settings ask for ${formatInteger(responseCount)}.`,
  'too-few-items-for-forms': (counts: { itemCount: number; formCount: number; commonItemCount: number }) =>
    `${counts.itemCount} items are too few for ${counts.formCount} forms with ${counts.commonItemCount} items in common.`,
  'too-many-items-per-examinee': ({ itemsPerExaminee, itemCount }: { itemsPerExaminee: number; itemCount: number }) =>
    `Examinees cannot be given ${itemsPerExaminee} items out of ${itemCount}.`,
  'too-few-items-for-attributes': ({ minimum }: { minimum: number }) =>
    `These attributes need at least ${minimum} items, to tell the profiles apart.`,
  'simulated-dif-on-unknown-item': ({ group, item }: { group: string; item: string }) =>
    `Group "${group}" has DIF on "${item}", which is not an item.`,
  'too-few-items-to-split': () => 'A split-half study needs at least 2 items; the test has 1.',
  'simulated-true-parameters': () => 'These are the true parameters of a simulation, not estimates.',
} satisfies MessageCatalogue;
