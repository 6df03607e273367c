export * from './formats/in-memory';
export type { Cell } from './layouts/cells';
export * from './layouts/responses/responses-parser';
export type { TableHeader, TableParser } from './layouts/table-reader';
export * from './read';
export * from './source';
export * from './writers/outputs';
export * from './writers/write-csv';
export * from './writers/write-outputs';
