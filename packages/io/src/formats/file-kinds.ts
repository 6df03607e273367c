import { InputError, type UnsupportedFileKind } from '@itemwise/schemas';

/** Matched against the first bytes, as Latin-1. */
const SIGNATURES: [kind: UnsupportedFileKind, pattern: RegExp][] = [
  ['pdf', /^%PDF-/],
  ['xls', /^\xd0\xcf.\xe0/],
  ['gzip', /^.(?<=[^\x20-\xff])\x8b/s],
  ['image', /^(\x89PNG|\xff\xd8\xff|GIF8[79]a)/],
  ['statistics', /^(\$FL[23]@|<stata_dta>|RD[AX][23]\n|ARROW1|HEADER RECORD\*)/],
  ['html', /^(\xef\xbb\xbf)?\s*<(!doctype html|html|table|head|meta)[\s>]/i],
  ['xml', /^(\xef\xbb\xbf)?\s*<\?xml\s/],
  ['json-lines', /^(\xef\xbb\xbf)?\{\s*"[^\n]*\}\r?\n\{/],
  ['json', /^(\xef\xbb\xbf)?\s*(\[\s*)?(\{\s*"[^"\n]*"\s*:|\[\s*\[)/],
];

/** Throws an `InputError` that names the kind of file, if `prefix` starts a known format that is not a table. */
export function rejectUnsupportedFile(file: string, prefix: Buffer): void {
  const text = prefix.toString('latin1');
  const kind = SIGNATURES.find(([, pattern]) => pattern.test(text))?.[0];
  if (kind) throw new InputError({ file, code: 'file-kind-unsupported', parameters: { kind } });
}
