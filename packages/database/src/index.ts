export * from './artefacts';
export { createBackup } from './backup/create-backup';
export { restoreBackup } from './backup/restore-backup';
export * from './codecs/json-columns';
export * from './codecs/packing';
export * from './codecs/responses-codec';
export * from './codecs/results-codec';
export * from './codecs/stored-values';
export type { DatabaseLocation } from './connection';
export {
  type Assessment,
  type Batch,
  Prisma,
  type Release,
  type Run,
  type Task,
  type TaskKind,
  type Token,
  type User,
  type Version,
  type Window,
} from './generated/client';
export * from './result-parts';
export * from './result-rows';
export * from './roster';
export { DEFAULT_SCHEMA, isBehindPooler } from './server-connection';
export * from './store';
export * from './transaction';
