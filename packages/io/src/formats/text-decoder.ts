import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { InputError, type Message } from '@itemwise/schemas';

export type ChunkDecoder = (chunk?: Uint8Array) => string;

/**
 * Returns a streaming decoder that follows the WHATWG Encoding Standard: a byte-order mark overrides `encoding`, and is
 * stripped. Call it without a chunk to flush.
 */
export function createTextDecoder(file: string, decodingError: Message, encoding: string = 'utf-8'): ChunkDecoder {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  return (chunk) => {
    try {
      decoder ??= new TextDecoder((chunk && getBOMEncoding(chunk)) ?? encoding, { fatal: true });
      const text = decoder.decode(chunk, { stream: chunk !== undefined });
      if (!text.includes('\0')) return text;
    } catch {
      // Reported below.
    }
    throw new InputError({ file, ...decodingError });
  };
}

export function decodeText(file: string, bytes: Uint8Array, encoding?: string): string {
  const decode = createTextDecoder(file, { code: 'csv-not-utf8' }, encoding);
  return decode(bytes) + decode();
}
