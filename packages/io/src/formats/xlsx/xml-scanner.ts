import { StringDecoder } from 'node:string_decoder';
import { Tokenizer, type TokenizerCallbacks } from 'htmlparser2';
import { type Archive, createArchiveError } from '../archive';

const MAX_TOKEN_CHARACTERS = 4 * 1024 ** 2;
const COLON = 58;

/** Packs the local name `text[start..end)` into an integer. Returns 0 if it is longer than 4 characters. */
export function packName(text: string, start: number = 0, end: number = text.length): number {
  let packed = 0;
  for (let offset = end - 1; offset >= start; offset--) {
    const character = text.charCodeAt(offset);
    if (character === COLON) break;
    if (end - offset > 4) return 0;
    packed = (packed << 7) | (character & 127);
  }
  return packed;
}

/** Receives the events of a large part. Names are packed by `packName`, so that no string is allocated for them. */
export interface XmlHandler {
  /** While true, character data is appended to `text`. */
  isCollecting: boolean;
  text: string;
  openElement(name: number): void;
  /** The value is `source[start..end)`. */
  setAttribute(name: number, source: string, start: number, end: number): void;
  closeElement(name: number): void;
  /** Passes `xml` to `tokenize` in order, and may skip elements whose result is already known. */
  feed(xml: string, tokenize: (xml: string) => void): void;
}

const ignoreEvent = (): void => {};

/** Streams the part at `path` through `handler`, and yields after each chunk. No declared entity is expanded. */
export async function* scanXmlPart(
  file: string,
  archive: Archive,
  path: string,
  handler: XmlHandler,
): AsyncGenerator<void, void> {
  let source = '';
  /** The offset of `source` in the part. */
  let base = 0;
  let elementName = 0;
  let attributeName = 0;
  const callbacks: TokenizerCallbacks = {
    onopentagname(start, end) {
      elementName = packName(source, start - base, end - base);
      handler.openElement(elementName);
    },
    onattribname(start, end) {
      attributeName = end - start === 1 ? source.charCodeAt(start - base) : 0;
    },
    onattribdata: (start, end) => handler.setAttribute(attributeName, source, start - base, end - base),
    onselfclosingtag: () => handler.closeElement(elementName),
    onclosetag: (start, end) => handler.closeElement(packName(source, start - base, end - base)),
    ontext(start, end) {
      if (handler.isCollecting) handler.text += source.slice(start - base, end - base);
    },
    ontextentity(codePoint) {
      if (handler.isCollecting) handler.text += String.fromCodePoint(codePoint);
    },
    oncdata(start, end, endOffset) {
      if (start < base) throw createArchiveError(file);
      callbacks.ontext(start, end - endOffset);
    },
    onattribentity: ignoreEvent,
    onattribend: ignoreEvent,
    onopentagend: ignoreEvent,
    oncomment: ignoreEvent,
    ondeclaration: ignoreEvent,
    onprocessinginstruction: ignoreEvent,
    onend: ignoreEvent,
  };
  const tokenizer = new Tokenizer({ xmlMode: true }, callbacks);
  const tokenize = (xml: string): void => {
    base += source.length;
    source = xml;
    tokenizer.write(xml);
  };
  const decoder = new StringDecoder();
  let pending = '';
  for await (const chunk of archive.readChunks(path)) {
    // Cutting before the last tag keeps every name within one `source`. `join` produces a flat string.
    const text = [pending, decoder.write(chunk)].join('');
    const end = Math.max(0, text.lastIndexOf('<'));
    pending = text.slice(end);
    if (pending.length > MAX_TOKEN_CHARACTERS) throw createArchiveError(file);
    handler.feed(text.slice(0, end), tokenize);
    yield;
  }
  tokenize(pending + decoder.end());
}
