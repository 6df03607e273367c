import type { MessageCatalogue } from './types';

/** Errors that only the command raises, so they name its options directly. */
export const COMMAND_MESSAGES = {
  'diagnose-needs-q-matrix-option': () => 'A diagnosis needs --q-matrix, or a saved one with --diagnosis.',
  'items-option-with-calibration': () => 'A calibration already defines the items, so leave out --items.',
  'hierarchy-option-needs-q-matrix': () => '--hierarchy needs --q-matrix. With --attributes, use --structure.',
  'invalid-server-url': ({ server }: { server: string }) =>
    `--server must be an address such as http://127.0.0.1:3000, and "${server}" is not.`,
  'server-token-missing': () => '--server needs a token in ITEMWISE_TOKEN. "itemwise token create" makes one.',
  'server-token-organisation-differs': ({ organisation }: { organisation: string }) =>
    `ITEMWISE_TOKEN belongs to "${organisation}", and makes tokens for it alone.`,
  'output-overwrites-input': ({ name }: { name: string }) =>
    `The output ${name} would replace an input file. Choose another directory with --out.`,
} satisfies MessageCatalogue;
