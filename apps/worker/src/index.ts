export * from './probes';
export * from './worker';
