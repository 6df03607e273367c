/** Input that exceeds these limits is rejected. */
export const LIMITS = {
  examinees: 10_000_000,
  items: 5_000,
  singleChoiceOptions: 26,
  multiMarkOptions: 10,
  scoresPerItem: 101,
  profiles: 65_536,
  /** A row of a text file, or the cells of one record. */
  rowCharacters: 1024 ** 2,
  fileBytes: 2 * 1024 ** 3,
  unpackedXlsxBytes: 256 * 1024 ** 2,
  /** An export that is not a table: a Winsteps or XML file. */
  documentBytes: 64 * 1024 ** 2,
  exportCells: 20_000_000,
  /** One examinee's id and carried cells together. It is the most that a workbook's cell holds. */
  carriedCharacters: 32_767,
} as const;
