/** Breaks `label` into lines of at most `maxLength` code points, at a separator where there is one. Nothing is cut. */
export function wrapLabel(label: string, maxLength: number): string[] {
  const line = new RegExp(`.{1,${maxLength}}(?=\\s|$)|.{1,${maxLength - 1}}[\\s_/-]|.{${maxLength}}`, 'gsu');
  return (label.match(line) ?? ['']).map((text) => text.trim());
}
